// This file is the data of a kernel that is given as a graph: a flat list for each array, and a number for each live-in or output.
// Its names are any text, where those of a C kernel are paths into structs.

package data

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"cgramap/internal/diag"
	"cgramap/internal/files/jsonfile"
	"cgramap/opgraph"
)

// MaxGraphNumbers bounds what a graph's data file gives. A run and its verification hold several copies.
const MaxGraphNumbers = 1 << 22

// ReadGraphJSON replaces the arrays and live-ins of l that a data file gives. An array takes its list's length.
func ReadGraphJSON(file, text string, g *opgraph.Graph, l *opgraph.Launch) error {
	if strings.Count(text, ",") >= MaxGraphNumbers {
		return diag.Errorf(diag.Pos{File: file}, "the data has more than the limit of %d numbers for a graph", MaxGraphNumbers).WithHint("shorten its arrays: addresses wrap around them")
	}
	if err := checkSyntax(file, text); err != nil {
		return err
	}
	r, lists, seen := &jsonReader{file: file, text: text, ends: map[int]int{}}, map[string][]opgraph.Word{}, map[string]bool{}
	r.token()
	for token := r.token(); token != "}"; token = r.token() {
		name := unquoted(token)
		array, isArray := l.Memory.Find(name)
		_, isLiveIn := l.LiveIns[name]
		var err error
		switch {
		case seen[name]:
			err = diag.Errorf(r.pos(), "%s is given twice", name).WithHint("keep one of the two")
		case name == jsonfile.VersionKey:
			r.skip(r.token())
		case isArray:
			lists[name], err = r.flatList(name, array.Type)
		case isLiveIn:
			l.LiveIns[name], err = liveInType(g, name).Parse(unquoted(r.token()))
			if err != nil {
				err = diag.Errorf(r.pos(), "%s: %v", name, err)
			}
		case slices.ContainsFunc(g.Nodes, func(n opgraph.Node) bool { return n.Op == opgraph.Output && n.Name == name }):
			r.skip(r.token()) // so that one run's output can be another's input
		default:
			known := slices.Sorted(maps.Keys(l.LiveIns))
			for _, array := range l.Memory.Arrays {
				known = append(known, array.Name)
			}
			err = diag.Errorf(r.pos(), "%s: the graph has no array or live-in of this name", name).WithHint("%s", diag.Suggest(name, known))
		}
		if err != nil {
			return err
		}
		seen[name] = true
	}
	before := l.Memory
	l.Memory = &opgraph.Memory{}
	for _, array := range before.Arrays {
		elements := before.Elements(array)
		if list, isGiven := lists[array.Name]; isGiven {
			elements = opgraph.ElementsOf(elements.Type, list...)
		}
		l.Memory.Elements(l.Memory.AddHeldAs(array.Name, array.Type, elements.Type, elements.Len())).Copy(elements)
	}
	return nil
}

func (r *jsonReader) flatList(name string, t opgraph.Type) (elements []opgraph.Word, _ error) {
	if r.token() != "[" {
		return nil, diag.Errorf(r.pos(), "%s: expected a list of numbers", name)
	}
	for token := r.token(); token != "]"; token = r.token() {
		word, err := t.Parse(unquoted(token))
		if err != nil {
			return nil, diag.Errorf(r.pos(), "%s: element %d: %v", name, len(elements), err)
		}
		elements = append(elements, word)
	}
	return elements, nil
}

// liveInType returns the widest type in which g holds a live-in.
func liveInType(g *opgraph.Graph, name string) opgraph.Type {
	types := []opgraph.Type{}
	for _, n := range g.Nodes {
		if n.Value.LiveIn == name {
			types = append(types, n.Type)
		}
		if n.Offset.LiveIn == name {
			types = append(types, opgraph.I32)
		}
		for _, arg := range n.Args {
			if slices.ContainsFunc(arg.Init, func(m opgraph.Immediate) bool { return m.LiveIn == name }) {
				types = append(types, g.Nodes[arg.Node].ResultType())
			}
		}
	}
	return slices.MaxFunc(types, func(a, b opgraph.Type) int { return a.Bits() - b.Bits() })
}

// GraphValues is what a run of a graph leaves.
type GraphValues struct {
	Graph  *opgraph.Graph
	Memory *opgraph.Memory
	opgraph.Outcome
}

// JSON returns the arrays and the outputs that were delivered, in the order of their names.
func (v *GraphValues) JSON() []byte {
	entries := map[string]*output{}
	for _, array := range v.Memory.Arrays {
		list := &output{text: []byte("[")}
		for i, w := range v.Memory.Elements(array).All() {
			if i > 0 {
				list.add(", ")
			}
			list.number(array.Type, w)
		}
		list.add("]")
		entries[array.Name] = list
	}
	for _, n := range v.Graph.Nodes {
		if w, isDelivered := v.Outputs[n.Name]; isDelivered {
			entries[n.Name] = &output{}
			entries[n.Name].number(n.Type, w)
		}
	}
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		quoted, _ := json.Marshal(name) // a string cannot fail
		lines = append(lines, "\n  "+string(quoted)+": "+string(entries[name].text))
	}
	return []byte("{" + strings.Join(lines, ",") + "\n}\n")
}
