// This file is the data format for graphs: a flat list for each array, and a number for each live-in or output.

package cgramap

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"cgramap/internal/diag"
	"cgramap/internal/files/jsonfile"
	"cgramap/opgraph"
)

// maxGraphNumbers bounds what a data file gives. A run and its verification hold several copies.
const maxGraphNumbers = 1 << 22

// readGraphData replaces the arrays and live-ins of l that a data file gives. An array takes its list's length.
func readGraphData(path, text string, g *opgraph.Graph, l *opgraph.Launch) (err error) {
	if strings.Count(text, ",") >= maxGraphNumbers {
		return diag.Errorf(diag.Pos{File: path}, "the data has more than the limit of %d numbers for a graph", maxGraphNumbers).WithHint("shorten its arrays: addresses wrap around them")
	}
	var given map[string]json.RawMessage
	if err := json.Unmarshal([]byte(text), &given); err != nil {
		return jsonfile.Fault(path, text, err).WithHint(`the data is one JSON object, such as {"x": [1, 2, 3], "k": 5}`)
	}
	if key, repeats := repeatedKey(text); repeats {
		return diag.Errorf(diag.Pos{File: path}, "%s is given twice", key).WithHint("remove one of the two")
	}
	delete(given, jsonfile.VersionKey)
	fault := func(name string, err error) *diag.Error {
		return diag.Errorf(diag.Pos{File: path}, "%s: %v", name, err)
	}
	seeded, known := l.Memory, slices.Sorted(maps.Keys(l.LiveIns))
	l.Memory = &opgraph.Memory{}
	for _, array := range seeded.Arrays {
		elements := seeded.Elements(array)
		if list, found := given[array.Name]; found {
			if elements, err = parseElements(list, array.Type); err != nil {
				return fault(array.Name, err)
			}
		}
		copy(l.Memory.Elements(l.Memory.Add(array.Name, array.Type, len(elements))), elements)
		known = append(known, array.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		_, isLiveIn := l.LiveIns[name]
		_, isArray := seeded.Find(name)
		switch {
		case isLiveIn && !isArray:
			if l.LiveIns[name], err = parseNumber(given[name], liveInType(g, name)); err != nil {
				return fault(name, err)
			}
		case !isArray && !slices.ContainsFunc(g.Nodes, func(n opgraph.Node) bool { return n.Op == opgraph.Output && n.Name == name }):
			return fault(name, errors.New("the graph has no array or live-in of this name")).WithHint("%s", diag.Suggest(name, known))
		}
	}
	return nil
}

// repeatedKey finds a key that a well-formed object has twice, of which the decoder would keep only the last value.
func repeatedKey(text string) (key string, repeats bool) {
	decoder, seen := json.NewDecoder(strings.NewReader(text)), map[string]bool{}
	for _, err := decoder.Token(); err == nil && decoder.More(); err = decoder.Decode(new(json.RawMessage)) {
		token, _ := decoder.Token()
		key, _ := token.(string)
		if seen[key] {
			return key, true
		}
		seen[key] = true
	}
	return "", false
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

func parseElements(list json.RawMessage, t opgraph.Type) ([]opgraph.Word, error) {
	var items []json.RawMessage
	if json.Unmarshal(list, &items) != nil || items == nil {
		return nil, errors.New("expected a list of numbers")
	}
	elements := make([]opgraph.Word, len(items))
	for i, item := range items {
		var err error
		if elements[i], err = parseNumber(item, t); err != nil {
			return nil, fmt.Errorf("element %d: %w", i, err)
		}
	}
	return elements, nil
}

func parseNumber(item json.RawMessage, t opgraph.Type) (opgraph.Word, error) {
	return t.Parse(strings.Trim(string(item), `"`))
}

// graphValues is what a run of a graph leaves.
type graphValues struct {
	graph   *opgraph.Graph
	memory  *opgraph.Memory
	outcome opgraph.Outcome
}

func (v *graphValues) JSON() []byte {
	entries := map[string]string{}
	for _, array := range v.memory.Arrays {
		items := make([]string, array.Len)
		for i, w := range v.memory.Elements(array) {
			items[i] = formatNumber(w, array.Type)
		}
		entries[array.Name] = "[" + strings.Join(items, ", ") + "]"
	}
	for _, n := range v.graph.Nodes {
		if w, delivered := v.outcome.Outputs[n.Name]; delivered {
			entries[n.Name] = formatNumber(w, n.Type)
		}
	}
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		quoted, _ := json.Marshal(name) // a string cannot fail
		lines = append(lines, fmt.Sprintf("\n  %s: %s", quoted, entries[name]))
	}
	return []byte("{" + strings.Join(lines, ",") + "\n}\n")
}

func formatNumber(w opgraph.Word, t opgraph.Type) string {
	switch {
	case t.IsFloat() && math.IsNaN(t.Float(w)):
		return `"nan"` // whatever its sign, as for C kernels
	case t.IsFloat() && math.IsInf(t.Float(w), 0):
		return `"` + t.Format(w) + `"`
	}
	return t.Format(w)
}
