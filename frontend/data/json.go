// This file reads JSON in one pass, straight into elements: decoded into Go's values first, a file takes many times its size.

package data

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cgramap/frontend/interp"
	"cgramap/frontend/ir"
	"cgramap/frontend/ir/fieldpath"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// ignoredKeys lets one run's output be another's input. The version is for the caller to check.
var ignoredKeys = []string{"return", "cgramap_version"}

// JSON reads a data file.
func (g *Given) JSON(file, text string) error {
	if err := checkSyntax(file, text); err != nil {
		return err
	}
	interp.MakeRoom(len(text))
	r := &jsonReader{Given: g, file: file, text: text, joined: map[string]joined{}, ends: map[int]int{}}
	r.token()
	all := &member{}
	if err := r.object(all); err != nil {
		return err
	}
	if err := r.pointees(all); err != nil {
		return err
	}
	r.keep(all, nil)
	return r.resolve()
}

// checkSyntax returns an error unless text is one JSON object.
func checkSyntax(file, text string) error {
	fault := diag.Errorf(diag.Pos{File: file, Line: 1}, "this is not a JSON object").WithHint(`the data is one JSON object, such as {"n": 3, "a": [1, 2, 3]}`)
	interp.MakeRoom(len(text))
	contents := []byte(text)
	if json.Valid(contents) && strings.HasPrefix(strings.TrimSpace(text), "{") {
		return nil
	}
	err := json.Unmarshal(contents, &struct{}{})
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		at := min(max(int(syntax.Offset)-1, 0), len(text))
		fault.Pos.Line, fault.Cause = 1+strings.Count(text[:at], "\n"), syntax.Error()
		switch before, rest := strings.TrimSpace(text[:at]), text[at:]; {
		case strings.HasSuffix(fault.Cause, "exceeded max depth"):
			fault.Cause = "this is nested deeper than the limit of 10000"
		case strings.IndexAny(rest, "/#") == 0:
			fault.Hint = "JSON has no comments"
		case strings.HasPrefix(rest, "NaN") || strings.HasPrefix(rest, "Infinity"):
			fault.Hint = `JSON has no such number; write "nan", "inf" or "-inf", in quotes`
		case strings.HasSuffix(before, ",") && strings.IndexAny(rest, "]}") == 0:
			fault.Hint = "JSON allows no comma after the last item"
		}
	}
	return fault.WithSource(text)
}

// member is a variable or a field that the file gives, with what has been read of it.
type member struct {
	path    fieldpath.Path
	leaf    *Leaf    // itself, or one that it holds
	dims    []ir.Dim // those that follow its name
	extents []int    // of the first list at each of them
	values  int      // how often its name has come
	objects int      // how many of its structs have started
	fields  []*member
	byName  map[string]*member
	read    opgraph.Elements

	storages []*readStorage
	overlaid map[string]*overlaidKey

	isPointer bool // into other data or null, so it has no values
}

// step leads from a JSON value into an object's member, or if that is nil, to a list's item.
type step struct {
	member *member
	index  int
}

type jsonReader struct {
	*Given
	bytes      int // of the elements so far
	file, text string
	read       int        // bytes of the text
	trail      []step     // to the value that is being read
	outer      *valueName // of the pointer at which the trail starts

	lists, addresses []pointerValue
	joined           map[string]joined // by pool
	ends             map[int]int       // of the long values that have been skipped, by the end of their opening bracket
}

// token returns the next bracket or value as it is written. The syntax has been checked, so commas and colons
// say nothing. json.Decoder's Token would take most of the time.
func (r *jsonReader) token() string {
	rest, length := strings.TrimLeft(r.text[r.read:], " \t\r\n,:"), 1
	switch rest[0] {
	case '{', '}', '[', ']':
	case '"':
		for ; rest[length] != '"'; length++ {
			if rest[length] == '\\' {
				length++
			}
		}
		length++
	default:
		length = strings.IndexAny(rest, " \t\r\n,]}")
	}
	r.read = len(r.text) - len(rest) + length
	return rest[:length]
}

// unquoted returns what a string holds, and any other token as it is.
func unquoted(token string) string {
	if token[0] != '"' {
		return token
	}
	var text string
	_ = json.Unmarshal([]byte(token), &text) // the syntax has been checked
	return text
}

// skip passes over the rest of a value. It remembers where long ones end, since each node of a linked list is skipped with all that follow.
func (r *jsonReader) skip(first string) {
	const long = 1 << 10
	if first != "{" && first != "[" {
		return
	}
	start := r.read
	if end, isKnown := r.ends[start]; isKnown {
		r.read = end
		return
	}
	for token := r.token(); token != "}" && token != "]"; token = r.token() {
		r.skip(token)
	}
	if r.read-start > long {
		r.ends[start] = r.read
	}
}

func (r *jsonReader) pos() diag.Pos {
	return diag.Pos{File: r.file, Line: 1 + strings.Count(r.text[:r.read], "\n")}
}

// name returns that of the value that is being read.
func (r *jsonReader) name() *valueName {
	where := ""
	for _, s := range r.trail {
		if s.member == nil {
			where += fmt.Sprintf("[%d]", s.index)
		} else {
			where += "." + s.member.path[len(s.member.path)-1]
		}
	}
	return &valueName{r.outer, where}
}

// errorf returns a fault of the value that is being read, which is a part of m. The format follows the value's name.
func (r *jsonReader) errorf(m *member, format string, args ...any) *diag.Error {
	declaration := r.Shown(m.leaf.Root()) + strings.TrimPrefix(m.leaf.Declaration(), m.leaf.Root())
	return diag.Errorf(r.pos(), "%s"+format, append([]any{r.name()}, args...)...).WithHint("the kernel declares %s %s", m.leaf.Elem, declaration)
}

// field returns the member that a key in m names, and makes it when it first comes.
func (r *jsonReader) field(m *member, key string) (*member, error) {
	if known := m.byName[key]; known != nil {
		return known, nil
	}
	field := &member{path: m.path.Join(key)}
	name := field.path.String()
	if strings.Contains(key, ".") {
		return nil, diag.Errorf(r.pos(), "the key %q is a path", key).WithHint(`a struct is an object, as in {"p": {"x": 1}}`)
	}
	if i := slices.IndexFunc(r.Leaves, func(l Leaf) bool { return strings.HasPrefix(l.Name, name+".") }); i >= 0 {
		field.leaf = &r.Leaves[i]
	}
	if field.leaf == nil || field.leaf.ReadOnly {
		if field.leaf != nil {
			name = field.leaf.Name
		}
		var fault *diag.Error
		field.leaf, fault = r.input(r.file, name)
		if fault != nil {
			fault.Pos = r.pos()
			return nil, fault
		}
	}
	field.dims = slices.DeleteFunc(slices.Clone(field.leaf.Dims), func(d ir.Dim) bool { return d.Fields != len(m.path) })
	if m.byName == nil {
		m.byName = map[string]*member{}
	}
	m.byName[key], m.fields = field, append(m.fields, field)
	return field, nil
}

// object reads what follows an opening brace. The structs of an array must all have the same fields.
func (r *jsonReader) object(m *member) error {
	for m.objects++; ; {
		token := r.token()
		if token == "}" {
			break
		}
		key := unquoted(token)
		if len(m.path) == 0 && slices.Contains(ignoredKeys, key) {
			r.skip(r.token())
			continue
		}
		if m.byName[key] == nil {
			if isOverlaid, err := r.overlaid(m, key); err != nil {
				return err
			} else if isOverlaid || r.skipsUnused(m, key) {
				continue
			}
		}
		field, err := r.field(m, key)
		if err != nil {
			return err
		}
		r.trail = append(r.trail, step{member: field})
		field.values++
		if field.values > m.objects {
			return r.errorf(field, " is given twice").WithHint("keep one of the two")
		} else if field.values < m.objects {
			return r.errorf(field, " is given, but the objects before it lack the field %s", key)
		}
		if first := r.token(); len(m.path) > 0 || !r.parameter(field, first) {
			if err := r.value(field, first, 0); err != nil {
				return err
			}
		}
		r.trail = r.trail[:len(r.trail)-1]
	}
	for _, field := range m.fields {
		if field.values < m.objects {
			return r.errorf(field, " should be an object with the field %s", field.path[len(m.path)])
		}
	}
	return nil
}

// value reads what m holds below a number of its dimensions.
func (r *jsonReader) value(m *member, first string, dim int) error {
	switch {
	case dim < len(m.dims):
		return r.list(m, first, dim)
	case strings.Count(m.leaf.Name, ".") < len(m.path) && m.leaf.HoldsAddresses():
		return r.pointer(m, first)
	case strings.Count(m.leaf.Name, ".") < len(m.path):
		return r.number(m, first)
	case first != "{":
		return diag.Errorf(r.pos(), "%s holds structs, which are JSON objects", r.Shown(m.path.String())).WithHint("one of its fields is %s", m.leaf.Declaration())
	}
	return r.object(m)
}

func (r *jsonReader) number(m *member, token string) error {
	if token == "{" || token == "[" || token == "null" && m.leaf.Function.Signature == "" {
		return r.errorf(m, " should be a number")
	}
	word, err := parseNumber(m.leaf, unquoted(token))
	if err != nil {
		return r.errorf(m, ": %v", err)
	}
	return r.add(m, word)
}

// add appends an element to those of a leaf.
func (r *jsonReader) add(m *member, word opgraph.Word) error {
	if r.bytes += m.leaf.Scalar.Size(); r.bytes > ir.MaxBytes {
		return diag.Errorf(diag.Pos{File: r.file}, "the data takes more than %s", ir.SizeLimit)
	}
	if n := len(m.read.Bytes); n == cap(m.read.Bytes) && n >= 1<<20 { // append grows by a quarter, and its garbage would be four times the elements
		interp.MakeRoom(2 * n)
		m.read.Bytes = append(make([]byte, 0, 2*n), m.read.Bytes...)
	}
	m.read.Type = m.leaf.Scalar
	m.read = m.read.Append(word)
	return nil
}

func (r *jsonReader) list(m *member, first string, dim int) error {
	isFirst := dim == len(m.extents)
	if isFirst {
		m.extents = append(m.extents, 0)
	}
	length, err := r.items(m, first, dim)
	if isFirst {
		m.extents[dim] = length
	} else if err == nil && length != m.extents[dim] {
		return r.errorf(m, " has %d elements, but the lists before it have %d", length, m.extents[dim])
	}
	return err
}

func (r *jsonReader) items(m *member, first string, dim int) (length int, _ error) {
	item := func(first string) error {
		r.trail, length = append(r.trail, step{index: length}), length+1
		err := r.value(m, first, dim+1)
		r.trail = r.trail[:len(r.trail)-1]
		return err
	}
	switch {
	case first == "[":
		for token := r.token(); token != "]"; token = r.token() {
			if err := item(token); err != nil {
				return 0, err
			}
		}
		return length, nil
	case m.dims[dim].Len != nil && !ir.IsInt(m.dims[dim].Len, 1):
		return 0, r.errorf(m, " should be a list")
	}
	return 1, item(first) // a pointer to one object
}

// keep records the leaves in m, which lies in arrays of the given extents.
func (r *jsonReader) keep(m *member, outer []int) {
	if m.isPointer {
		return
	}
	extents := slices.Concat(outer, m.extents)
	for _, field := range m.fields {
		r.keep(field, extents)
	}
	for _, s := range m.storages {
		s.grow(m.objects)
		r.give(s.storage, r.file, extents)
	}
	if name := m.path.String(); m.leaf != nil && m.leaf.Name == name {
		r.Values[name] = Value{From: r.file, Extents: extents, Elements: m.read}
	} else if slices.Contains(extents, 0) { // an empty list of structs names no field
		for _, leaf := range r.Leaves {
			if strings.HasPrefix(leaf.Name, name+".") {
				r.Values[leaf.Name] = Value{From: r.file, Extents: extents}
			}
		}
	}
}
