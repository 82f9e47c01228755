package data

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cgramap/frontend/ir/fieldpath"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// Value is what the user gives for one leaf.
type Value struct {
	From    string // the file or setting
	Extents []int
	Words   []opgraph.Word
}

// Given collects the values that the user gives, by the names of their leaves. A later one replaces an earlier one.
type Given struct {
	Leaves []Leaf
	Values map[string]Value
}

// input returns the leaf of this name, or an error that suggests another.
func (g *Given) input(from, name string) (*Leaf, *diag.Error) {
	if _, err := fieldpath.Parse(name); err != nil {
		return nil, diag.Errorf(diag.Pos{File: from}, "%v", err)
	}
	var names []string
	for i := range g.Leaves {
		switch leaf := &g.Leaves[i]; {
		case leaf.Role == Result:
		case leaf.Name != name:
			names = append(names, leaf.Name)
		case leaf.ReadOnly:
			return nil, diag.Errorf(diag.Pos{File: from}, "%s is const and has its value from the source", name)
		default:
			return leaf, nil
		}
	}
	return nil, diag.Errorf(diag.Pos{File: from}, "the kernel has no parameter, global or leaf field named %s", name).WithHint("%s", diag.Suggest(name, names))
}

// Argument reads NAME=VALUE for a scalar.
func (g *Given) Argument(setting string) error {
	from := string(diag.Args) + " " + setting
	name, text, ok := strings.Cut(setting, "=")
	if !ok {
		return diag.Errorf(diag.Pos{File: from}, "expected NAME=VALUE, such as n=32")
	}
	name, text = strings.TrimSpace(name), strings.TrimSpace(text)
	leaf, fault := g.input(from, name)
	if fault != nil {
		return fault
	}
	var extents []int
	if len(leaf.Dims) == 1 && leaf.IsOpen() && leaf.Root() != name { // a field of the one struct behind a pointer
		extents = []int{1}
	}
	if len(leaf.Dims) > len(extents) {
		return diag.Errorf(diag.Pos{File: from}, "%s is an array", name).WithHint("give it with %s", diag.Data)
	}
	word, err := parseNumber(leaf, text)
	if err != nil {
		return diag.Errorf(diag.Pos{File: from}, "%v", err)
	}
	g.Values[name] = Value{From: from, Extents: extents, Words: []opgraph.Word{word}}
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
