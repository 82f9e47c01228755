package data

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cgramap/frontend/ir"
	"cgramap/frontend/ir/fieldpath"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// Value is what the user gives for one leaf.
type Value struct {
	From    string // the file or setting
	Extents []int
	opgraph.Elements
}

// Given collects the values that the user gives, by the names of their leaves. A later one replaces an earlier one.
type Given struct {
	Leaves   []Leaf
	Pointers ir.Pointers
	Values   map[string]Value
	Notes    []string // about values that have no effect
}

// NewGiven returns one without values.
func NewGiven(p *ir.Program) *Given {
	return &Given{Leaves: Interface(p), Pointers: p.Kernel().Pointers, Values: map[string]Value{}}
}

func (g *Given) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(g.Notes, note) {
		g.Notes = append(g.Notes, note)
	}
}

func (g *Given) isGiven(root string) bool {
	return slices.ContainsFunc(g.Leaves, func(l Leaf) bool { _, given := g.Values[l.Name]; return given && l.Root() == root })
}

// Shown returns a path as C writes it, with each pointee in it named by a pointer that leads there.
func (g *Given) Shown(path string) string {
	for _, in := range slices.Backward(g.Pointers.Inputs) {
		if strings.HasPrefix(path+".", in.Pointee+".") && !strings.HasPrefix(in.Leaf, in.Pointee+".") {
			path = in.Leaf + strings.TrimPrefix(path, in.Pointee)
		}
	}
	return path
}

// behind is the inverse of Shown, for the pointers that have one array each.
func (g *Given) behind(path string) string {
	for _, in := range g.Pointers.Inputs {
		if in.Bounds == "" && strings.HasPrefix(path+".", in.Leaf+".") {
			path = in.Pointee + strings.TrimPrefix(path, in.Leaf)
		}
	}
	return path
}

// unknown returns the error for a name that no leaf has.
func (g *Given) unknown(at diag.Pos, name string) *diag.Error {
	if shared, _ := g.storageAt(name); shared != nil {
		return diag.Errorf(at, "%s shares its bytes with other members, so it has no array of its own", g.Shown(name)).
			WithHint("give its numbers in a JSON file, or name the storage, %s", g.Shown(shared.first.Name))
	}
	var names []string
	for _, leaf := range g.Leaves {
		if leaf.Role != Result && (!leaf.Hidden || g.Shown(leaf.Name) != leaf.Name) && !slices.Contains(names, g.Shown(leaf.Name)) {
			names = append(names, g.Shown(leaf.Name))
			for _, o := range leaf.Overlays[min(1, len(leaf.Overlays)):] {
				names = append(names, g.Shown(o.Below(leaf.Overlays.Holder(leaf.Name))))
			}
		}
	}
	return diag.Errorf(at, "the kernel has no parameter, global or leaf field named %s", g.Shown(name)).WithHint("%s", diag.Suggest(g.Shown(name), names))
}

// numbers returns the leaf that a path of C names, through any pointers on its way.
func (g *Given) numbers(from, path string) (*Leaf, *diag.Error) {
	leaf, fault := g.input(from, g.behind(path))
	if fault == nil && (leaf.HoldsAddresses() || leaf.Hidden && path != g.Shown(leaf.Name)) {
		return nil, diag.Errorf(diag.Pos{File: from}, "%s holds pointers", path).WithHint("give it in a JSON file, with %s", diag.Data)
	}
	return leaf, fault
}

// input returns the leaf of this name, or an error that suggests another.
func (g *Given) input(from, name string) (*Leaf, *diag.Error) {
	if _, err := fieldpath.Parse(name); err != nil {
		return nil, diag.Errorf(diag.Pos{File: from}, "%v", err)
	}
	switch leaf := g.leaf(name); {
	case leaf == nil || leaf.Hidden && g.Shown(name) == name:
		return nil, g.unknown(diag.Pos{File: from}, name)
	case leaf.ReadOnly:
		return nil, diag.Errorf(diag.Pos{File: from}, "%s is const and has its value from the source", name)
	default:
		return leaf, nil
	}
}

// Argument reads NAME=VALUE for a scalar.
func (g *Given) Argument(setting string) error {
	from := string(diag.Args) + " " + setting
	name, text, ok := strings.Cut(setting, "=")
	if !ok {
		return diag.Errorf(diag.Pos{File: from}, "expected NAME=VALUE, such as n=32")
	}
	name, text = strings.TrimSpace(name), strings.TrimSpace(text)
	leaf, fault := g.numbers(from, name)
	shared, inside := g.storageAt(g.behind(name))
	isOverlay := shared != nil && inside[0].Below(shared.holder) == g.behind(name)
	if isOverlay {
		leaf = shared.leafFor(inside[0])
	} else if fault != nil {
		return fault
	}
	var extents []int
	if len(leaf.Dims) == 1 && leaf.IsOpen() && leaf.Root() != leaf.Name { // a field of the one struct behind a pointer
		extents = []int{1}
	}
	if len(leaf.Dims) > len(extents) {
		return diag.Errorf(diag.Pos{File: from}, "%s is an array", name).WithHint("give it with %s", diag.Data)
	}
	if isOverlay {
		return g.setOverlay(shared, inside[0], from, text, extents)
	}
	word, err := parseNumber(leaf, text)
	if err != nil {
		return diag.Errorf(diag.Pos{File: from}, "%v", err)
	}
	g.Values[leaf.Name] = Value{From: from, Extents: extents, Elements: opgraph.ElementsOf(leaf.Scalar, word)}
	return nil
}

// parseNumber also takes true and false.
func parseNumber(leaf *Leaf, text string) (opgraph.Word, error) {
	if leaf.Function.Signature != "" {
		return parseCallee(leaf.Function, text)
	}
	word, err := leaf.Scalar.Parse(text)
	if err != nil {
		if digit := slices.Index([]string{"false", "true"}, strings.ToLower(text)); digit >= 0 {
			return leaf.Scalar.Parse(strconv.Itoa(digit))
		}
	}
	if err == nil && leaf.Bool && word > 1 {
		err = fmt.Errorf("%q is not a value of type bool", text)
	}
	return word, err
}
