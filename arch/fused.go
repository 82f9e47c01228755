// This file defines fused operations. Each has a body, a small graph, from which the mapper, the simulator,
// the Verilog and the area all follow. A machine's file gives it as a pattern or as a function in C.

package arch

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"cgramap/opgraph"
)

// Fused is an operation that does the work of several opcodes.
type Fused struct {
	Name     string
	Function Function
	Arity    int
	Pattern  Pattern // its first body, as a tree
	// IsTyped is true of a function in C, whose nodes each have a type of their own. A configuration gives it that of its result.
	// A pattern works wholly in the type that the configuration gives it.
	IsTyped bool
	bodies  map[opgraph.Type]*opgraph.Graph
}

// Pattern is a tree of opcodes. A leaf has no Args. It is Literal if its Op is Const, and else the unit's operand of that number.
type Pattern struct {
	Op      opgraph.Opcode
	Args    []Pattern
	Operand int
	Literal opgraph.Word
}

// Body returns what f computes in a type, or nil if it has no such type. The graph must not be changed.
// Its first nodes are an input for each operand, its last gives the result, and each reads only those before it.
// The bodies of one operation differ only in their types and the words of their literals.
func (f *Fused) Body(t opgraph.Type) *opgraph.Graph { return f.bodies[t] }

// Types returns those in which f has a body.
func (f *Fused) Types() []opgraph.Type {
	return slices.DeleteFunc(opgraph.Types(), func(t opgraph.Type) bool { return f.bodies[t] == nil })
}

// Nodes returns those of f's first body.
func (f *Fused) Nodes() []opgraph.Node { return f.bodies[f.Types()[0]].Nodes }

// LeastBits returns the width of the narrowest unit that can run f. A function may be wider inside than its operands and result are.
func (f *Fused) LeastBits() int {
	types := f.Types()
	bits := slices.MinFunc(types, func(a, b opgraph.Type) int { return a.Bits() - b.Bits() }).Bits()
	for i := 0; f.IsTyped && i < f.Arity; i++ {
		bits = max(bits, f.bodies[types[0]].Nodes[i].Type.Bits())
	}
	return bits
}

// IsWiring reports whether a node of f's body only rearranges bits, in a way that nothing changes, and so takes no logic.
func (f *Fused) IsWiring(nodes []opgraph.Node, id int) bool {
	n := &nodes[id]
	return len(n.Args) == 0 || f.IsTyped && (n.Op == opgraph.Mov || n.Op == opgraph.Cast || n.Op.IsShift() && nodes[n.Args[1].Node].Op == opgraph.Const)
}

// Trace appends to values, which must be empty, the value of each of the first nodes of a body.
func Trace(values []opgraph.Word, nodes []opgraph.Node, operands [MaxOperands]opgraph.Word) []opgraph.Word {
	for id := range nodes {
		switch n := &nodes[id]; n.Op {
		case opgraph.Input:
			values = append(values, n.Type.Wrap(operands[id]))
		case opgraph.Const:
			values = append(values, n.Value.Word)
		default:
			var args [MaxOperands]opgraph.Word
			for i := range n.Args {
				args[i] = values[n.Args[i].Node]
			}
			values = append(values, n.Op.Evaluator()(n.Form, args[0], args[1], args[2]))
		}
	}
	return values
}

// Evaluator returns the function that gives a node's value from the unit's operands, in a type that f has.
func (f *Fused) Evaluator(id opgraph.NodeID) opgraph.EvalFunc {
	nodes := make([][]opgraph.Node, len(opgraph.Types()))
	for _, t := range f.Types() {
		nodes[t] = f.bodies[t].Nodes[:id+1]
	}
	return func(form opgraph.Form, a, b, c opgraph.Word) opgraph.Word {
		return Trace(make([]opgraph.Word, 0, 16), nodes[form.Type], [...]opgraph.Word{a, b, c})[id]
	}
}

// Runs reports whether a unit has a function in the given types.
func (m *Machine) Runs(u *Unit, f Function, form opgraph.Form) bool {
	if fused := m.FusedOf(f); fused != nil {
		return u.Has(f) && fused.Body(form.Type) != nil && max(form.Type.Bits(), fused.LeastBits()) <= u.Bits
	}
	return u.Has(f) && u.Fits(f.Opcode(), form)
}

// defineFused reads the value of a key of [fused].
func (r Reader) defineFused(m *Machine, name, text string) (f Fused, err error) {
	f = Fused{Name: name, Function: Function(firstFused + len(m.Fused)), IsTyped: strings.Contains(text, "{")}
	if f.IsTyped {
		f.bodies, err = r.compileFunction(name, text)
	} else {
		f.bodies, err = parsePattern(text, m.WordType())
	}
	if err != nil {
		return f, err
	}
	var trees []Pattern
	for id, n := range f.Nodes() {
		tree := Pattern{Op: n.Op, Literal: n.Value.Word}
		if n.Op == opgraph.Input {
			tree = Pattern{Operand: id}
			f.Arity++
		}
		for _, arg := range n.Args {
			tree.Args = append(tree.Args, trees[arg.Node])
		}
		f.Pattern, trees = tree, append(trees, tree)
	}
	switch {
	case f.Arity > MaxOperands:
		return f, fmt.Errorf("it has %d operands, and a unit has at most %d", f.Arity, MaxOperands)
	case f.Arity == 0 || len(f.Pattern.Args) == 0:
		return f, errors.New("it computes nothing from an operand")
	case f.IsTyped && f.LeastBits() > m.Bits:
		return f, fmt.Errorf("a parameter or the result has %d bits, and a word has %d; give it a narrower type, as only the values inside a function may be wider", f.LeastBits(), m.Bits)
	}
	return f, nil
}

func (r Reader) compileFunction(name, text string) (map[opgraph.Type]*opgraph.Graph, error) {
	switch {
	case r.CompileC == nil:
		return nil, errors.New("it is C, which this reader cannot compile; use cgramap.ParseMachine")
	case len(text) > maxFunction:
		return nil, fmt.Errorf("the function is longer than the limit of %d letters", maxFunction)
	}
	body, err := r.CompileC(name, text)
	if err != nil {
		return nil, err
	}
	if len(body.Nodes) > maxBody {
		return nil, fmt.Errorf("the function has %d operands, constants and operations, and the limit is %d", len(body.Nodes), maxBody)
	}
	return map[opgraph.Type]*opgraph.Graph{body.Nodes[len(body.Nodes)-1].ResultType(): body}, nil
}
