// This file reads the values of pointers. A list is read after the structs around it, so that those of a
// recursive type do not interleave in their pool. Addresses come last, since they may pass through any other pointer.

package data

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"cgramap/frontend/interp"
	"cgramap/frontend/ir"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// pointerValue is a list or an address that has been passed over.
type pointerValue struct {
	holder   *member
	instance int // which of the holder's words it decides, or -1 for a pointer parameter
	name     *valueName
	first    string // its first token
	read     int    // the bytes of the text up to there
}

// valueName is how C would name a value: what follows the name of the pointer that leads to it.
type valueName struct {
	outer *valueName
	text  string
}

func (n *valueName) String() string {
	var parts []string
	for ; n != nil; n = n.outer {
		parts = append(parts, n.text)
	}
	slices.Reverse(parts)
	return strings.TrimPrefix(strings.Join(parts, ""), ".")
}

// unnamed is the value of a pointer to an object that data cannot name, such as a string literal.
const unnamed = "&?"

func isAddress(token string) bool {
	return token[0] == '"' && strings.HasPrefix(strings.TrimSpace(unquoted(token)), "&")
}

// parameter takes the value of a whole variable if that is an address, or null for a pointer parameter.
func (r *jsonReader) parameter(m *member, first string) bool {
	switch {
	case len(m.dims) == 0 && m.leaf.Name == m.leaf.Root() && m.leaf.HoldsAddresses():
	case isAddress(first):
		m.isPointer, r.addresses = true, append(r.addresses, pointerValue{m, -1, r.name(), first, r.read})
	case first == "null" && m.leaf.IsPointer():
		m.isPointer = true
		r.setNull(m.leaf.Root())
	}
	return m.isPointer
}

// pointer reads one element of a leaf that holds addresses.
func (r *jsonReader) pointer(m *member, first string) error {
	if err := r.add(m, 0); err != nil {
		return err
	}
	value, in := pointerValue{m, m.read.Len() - 1, r.name(), first, r.read}, m.leaf.Input
	r.skip(first)
	switch {
	case first == "null" || unquoted(first) == unnamed:
		if in != nil && in.Bounds == "" && value.instance == 0 {
			r.setNull(in.Pointee)
		}
	case in != nil && in.Bounds == "" && value.instance > 0:
		r.note("the kernel follows only the first %s, so the others are taken as null", m.leaf.Name)
	case isAddress(first):
		m.read.Set(value.instance, unresolved)
		r.addresses = append(r.addresses, value)
	case first[0] == '"' && in != nil && leafIn(r.Leaves, in.Pointee).Scalar.Bits() == 8:
		return r.errorf(m, " should be a list, null or an address").WithHint("a string is the list of its characters' codes, with a 0 at its end")
	case in != nil:
		r.lists = append(r.lists, value)
	case m.leaf.Use.Read:
		return r.errorf(m, " points where the source says, so it cannot have an array of its own").WithHint("leave it out, and give values to what it points to")
	default:
		r.note("the kernel does not follow the pointer %s, so it is taken as null", m.leaf.Name)
	}
	return nil
}

// skipsUnused passes over a value if its key may name a pointer that the kernel does not mention, and which therefore has no leaf.
func (r *jsonReader) skipsUnused(m *member, key string) bool {
	const pointerBytes = 8
	fields, before := len(m.path), r.read
	if fields == 0 || fields > len(m.leaf.Members) {
		return false
	}
	free := m.leaf.Members[fields-1].Of
	for i := range r.Leaves {
		if leaf := &r.Leaves[i]; strings.HasPrefix(leaf.Name, m.path.String()+".") {
			count, _ := ir.IntValue(leaf.Stride(countDims(leaf, 0, fields-1) - 1))
			free -= int(count) * leaf.Scalar.Bits() / 8
		}
	}
	first := r.token()
	if free < pointerBytes || leafIn(r.Leaves, m.path.Join(key).String()) != nil || first != "null" && first != "[" && first != "{" && !isAddress(first) {
		r.read = before
		return false
	}
	r.skip(first)
	if first != "null" {
		r.note("the kernel uses no field %s in %s, so its value is ignored", key, r.Shown(m.path.String()))
	}
	return true
}

// pointees reads the lists that pointers have, into the members of all that stand for their pointees.
func (r *jsonReader) pointees(all *member) error {
	bounds := map[string][]opgraph.Word{}
	for ; len(r.lists) > 0; r.lists = r.lists[1:] {
		value := r.lists[0]
		in := value.holder.leaf.Input
		r.read, r.outer, r.trail = value.read, value.name, nil
		m, err := r.field(all, in.Pointee)
		if err != nil {
			return err
		}
		if m.values > 0 {
			return r.errorf(m, " is a list, but the data also gives its array by the name %s", in.Pointee).WithHint(`keep one of the two, or write "&%s[0]"`, in.Pointee)
		}
		if len(m.extents) == 0 {
			m.extents = []int{0}
		}
		rows, err := r.items(m, value.first, 0)
		if err != nil {
			return err
		}
		address := ir.Address{Target: r.Pointers.TargetOf(in.Pointee), Piece: len(bounds[in.Bounds]) / 2, Offset: m.extents[0] * ItemsInRow(m.leaf)}
		if address.Piece+1 >= ir.MostPieces {
			return r.errorf(m, " passes the limit of %d arrays behind the pointers of one kind", ir.MostPieces-1).WithHint("use one array, and indices into it")
		}
		m.extents[0] += rows
		value.holder.read.Set(value.instance, address.Word())
		if in.Bounds != "" {
			bounds[in.Bounds] = append(bounds[in.Bounds], opgraph.Word(address.Offset), opgraph.Word(m.extents[0]*ItemsInRow(m.leaf)))
		}
	}
	for name, words := range bounds {
		r.Values[name] = Value{From: r.file, Extents: []int{len(words)}, Elements: opgraph.ElementsOf(opgraph.I32, words...)}
	}
	return nil
}

// resolve reads the addresses, each after those that it passes through.
func (r *jsonReader) resolve() error {
	for pending := r.addresses; len(pending) > 0; {
		var later []pointerValue
		for _, value := range pending {
			r.read = value.read
			err := r.resolveOne(value)
			if errors.Is(err, errUnresolved) && len(later) < len(pending)-1 {
				later = append(later, value)
			} else if err != nil {
				fault, hasHint := errors.AsType[*diag.Error](err)
				if !hasHint {
					fault = diag.Errorf(diag.Pos{}, "%v", err)
				}
				fault.Pos, fault.Cause = r.pos(), fmt.Sprintf("%s is %q: %s", value.name, strings.TrimSpace(unquoted(value.first)), fault.Cause)
				return fault
			}
		}
		pending = later
	}
	return r.joinPools()
}

func (r *jsonReader) resolveOne(value pointerValue) error {
	at, err := r.locate(unquoted(value.first))
	if err != nil {
		return err
	}
	leaf, path := value.holder.leaf, at.path.String()
	if value.instance < 0 {
		return r.point(r.pos(), leaf.Root(), at)
	}
	address, in := ir.Address{}, leaf.Input
	if in != nil && in.Bounds == "" && path != in.Pointee {
		value.holder.read.Set(value.instance, ir.Address{Target: r.Pointers.TargetOf(in.Pointee)}.Word())
		return r.point(r.pos(), in.Pointee, at)
	}
	if address.Offset, err = r.itemAt(at); err != nil {
		return err
	}
	switch {
	case in == nil:
		if r.Pointers.TargetOf(path) == 0 && len(r.Pointers.Targets) < ir.MostTargets {
			r.Pointers.Targets = append(slices.Clip(r.Pointers.Targets), path)
		}
		address.Target = r.Pointers.TargetOf(path)
		if leaf.Use.Read && !slices.ContainsFunc(leaf.Init, func(w opgraph.Word) bool { return ir.AddressOf(w).Target == address.Target }) {
			err = diag.Errorf(diag.Pos{}, "it must start in the object that the source gives it").WithHint("leave it out")
		}
	case in.Bounds != "":
		address.Target = r.Pointers.TargetOf(in.Pointee)
		err = r.intoPool(in, at, &address)
	case address.Offset != 0 && !leaf.Use.Changes():
		err = diag.Errorf(diag.Pos{}, "its own array starts where it points").WithHint("give it a list")
	default:
		address.Target = r.Pointers.TargetOf(in.Pointee)
	}
	value.holder.read.Set(value.instance, address.Word())
	return err
}

// intoPool completes the address of a pointer that must lead into a pool. A pool that has no lists becomes a view of
// the array that the address names. One that has them takes in that array, as the first node of a list that points back to it.
func (r *jsonReader) intoPool(in *ir.InputPointer, at location, address *ir.Address) error {
	pool, path, bounds := leafIn(r.Leaves, in.Pointee), at.path.String(), r.Values[in.Bounds].Elements
	other, hasOther := r.joined[in.Pointee]
	hasLists := bounds.Len() > 0 && r.Values[in.Bounds].From == r.file
	if !hasLists {
		r.Values[in.Bounds] = Value{Extents: []int{2}, Elements: opgraph.ElementsOf(opgraph.I32, 0, ir.MaxElements)}
	}
	if path == in.Pointee {
		address.Piece = at.piece
		return nil
	}
	if hasOther && other.path != path || hasLists && (len(at.path) > 1 || !leafIn(r.Leaves, path).IsPointer() || !r.isGiven(path)) {
		return diag.Errorf(diag.Pos{}, "pointers of this kind also lead elsewhere, and the kernel keeps all that they reach in one array").
			WithHint("give each of them a list, or let all point into one array")
	}
	if hasLists {
		address.Piece, address.Offset = bounds.Len()/2, address.Offset+int(bounds.At(bounds.Len()-1))
	}
	if hasOther {
		return nil
	}
	r.joined[in.Pointee] = joined{path, in, hasLists, r.pos()}
	if hasLists {
		return r.checkLike(pool.Root(), at)
	}
	return r.point(r.pos(), in.Pointee, location{path: at.path})
}

// joined is the one other array into which a pool's pointers lead.
type joined struct {
	path    string
	pool    *ir.InputPointer
	isPiece bool // it is to follow the pool's lists
	from    diag.Pos
}

// joinPools moves each array that is to be a piece to the end of its pool, and leaves a view in its place.
func (r *jsonReader) joinPools() error {
	for _, in := range r.Pointers.Inputs {
		j := r.joined[in.Pointee]
		if delete(r.joined, in.Pointee); !j.isPiece {
			continue
		}
		var start location
		var items int
		for i := range r.Leaves {
			leaf := &r.Leaves[i]
			if leaf.Root() != in.Pointee {
				continue
			}
			own, isGiven := r.Values[leaf.Name]
			piece, isPieceGiven := r.Values[j.path+strings.TrimPrefix(leaf.Name, in.Pointee)]
			if isGiven != isPieceGiven || isGiven && !slices.Equal(own.Extents[1:], piece.Extents[1:]) {
				return diag.Errorf(j.from, "%s and the objects that point to it should have the same fields", j.path).WithHint("give %s in all of them", r.Shown(leaf.Name))
			} else if isGiven {
				start = location{path: []string{in.Pointee}, row: own.Extents[0]}
				own.Type = leaf.Scalar // an empty list gave it none
				own.Extents, own.Bytes = slices.Concat([]int{own.Extents[0] + piece.Extents[0]}, own.Extents[1:]), append(own.Bytes, piece.Bytes...)
				r.Values[leaf.Name], items = own, interp.Product(own.Extents[:countDims(leaf, 0, 0)])
			}
		}
		bounds := r.Values[j.pool.Bounds].Elements
		r.Values[j.pool.Bounds] = Value{From: r.file, Extents: []int{bounds.Len() + 2}, Elements: bounds.Append(bounds.At(bounds.Len() - 1)).Append(opgraph.Word(items))}
		if err := r.point(j.from, j.path, start); err != nil {
			return diag.Errorf(j.from, "%v", err)
		}
	}
	return nil
}
