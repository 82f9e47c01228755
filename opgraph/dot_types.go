// The types of a DOT file's nodes: stated, taken from floating-point neighbours, or i32.

package opgraph

import (
	"math"
	"strconv"
	"strings"

	"cgramap/internal/diag"
)

func (r *dotReader) parseType(id NodeID, name string) (Type, *diag.Error) {
	if t, ok := ParseType(name); ok {
		return t, nil
	}
	if t, ok := foreignTypes[strings.ToLower(name)]; ok {
		return t, nil
	}
	return 0, r.nodeErrorf(id, "unknown type %q", name).WithHint("choose from %s", strings.Join(namesOf(Types()), ", "))
}

func (r *dotReader) readType(id NodeID) *diag.Error {
	n, node := &r.graph.Nodes[id], &r.nodes[id]
	name := node.attributes["type"]
	if _, isRole := genMapRoles[strings.ToLower(name)]; isRole {
		name = node.attributes["datatype"]
	}
	if name != "" {
		var err *diag.Error
		n.Type, err = r.parseType(id, name)
		node.typed = true
		return err
	}
	bits := 32
	// A comparison's bitwidth is that of its result, which says nothing of its operands.
	if text, given := node.attributes.First("bitwidth"); given && !n.Op.IsComparison() {
		var err error
		bits, err = strconv.Atoi(text)
		if err != nil || bits < 1 || bits > 64 {
			return r.nodeErrorf(id, "bitwidth %q is not a number from 1 to 64", text).WithHint("no type is wider than 64 bits")
		}
	}
	n.Type = IntType(bits, !node.unsigned || n.Op == Cast)
	if opcodeTable[n.Op].types == floats || (n.IsInvariant() && node.holdsFraction()) {
		n.Type = F32
		if bits > 32 {
			n.Type = F64
		}
	}
	return nil
}

func (node *dotNode) holdsFraction() bool {
	text, _ := node.attributes.First(valueKeys...)
	_, isInteger := parseInteger(text)
	w, err := F64.Parse(text)
	isLarge := math.Abs(F64.Float(w)) > 1<<53 // and so meant as a float, if it is written as 1e18
	return (!isInteger || isLarge) && err == nil && strings.Trim(text, "+-0123456789") != ""
}

// inferFloatTypes spreads floating-point types along the edges that carry them, into
// nodes of no stated type: a load that feeds an fadd loads floats. The wider type goes first.
func (r *dotReader) inferFloatTypes() {
	sameType := make([][]NodeID, len(r.nodes))
	for id := range NodeID(len(r.nodes)) {
		n := &r.graph.Nodes[id]
		for i, e := range r.nodes[id].inputs {
			if e != nil && n.Role(i) == RoleValue && !r.graph.Nodes[e.from].Op.IsComparison() {
				sameType[id], sameType[e.from] = append(sameType[id], e.from), append(sameType[e.from], id)
			}
		}
	}
	for _, t := range [...]Type{F64, F32} {
		var pending []NodeID
		settle := func(id NodeID) {
			if n := &r.graph.Nodes[id]; !r.nodes[id].typed && opcodeTable[n.Op].types.has(t) {
				n.Type, r.nodes[id].typed = t, true
				pending = append(pending, id)
			}
		}
		for id := range NodeID(len(r.nodes)) {
			n, node := &r.graph.Nodes[id], &r.nodes[id]
			if n.Type == t {
				node.typed = true
				pending = append(pending, id)
			}
			if t == F32 && opcodeTable[n.Op].from == floats && node.inputs[0] != nil {
				settle(node.inputs[0].from)
			}
		}
		for len(pending) > 0 {
			id := pending[0]
			pending = pending[1:]
			for _, neighbour := range sameType[id] {
				settle(neighbour)
			}
		}
	}
}

// readSourceType sets what a conversion converts from: by default its producer's type.
func (r *dotReader) readSourceType(id NodeID) *diag.Error {
	n, node := &r.graph.Nodes[id], &r.nodes[id]
	if !n.Op.IsConversion() {
		return nil
	}
	if name, given := node.attributes.First("from"); given {
		var err *diag.Error
		n.From, err = r.parseType(id, name)
		return err
	}
	if e := node.inputs[0]; e != nil {
		n.From = r.graph.Nodes[e.from].ResultType()
	}
	switch accepted := opcodeTable[n.Op].from; {
	case accepted == floats && !n.From.IsFloat():
		n.From = F32
	case accepted == ints && (n.From.IsFloat() || node.signed || node.unsigned):
		n.From = IntType(n.From.Bits(), !node.unsigned)
	}
	return nil
}
