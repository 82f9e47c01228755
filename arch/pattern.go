// This file reads a fused operation that is written as a pattern, such as add(mul(a, b), 1).

package arch

import (
	"errors"
	"fmt"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// parsePattern returns a body for each type in which all of the pattern's opcodes and constants work.
func parsePattern(text string, word opgraph.Type) (map[opgraph.Type]*opgraph.Graph, error) {
	if len(text) > maxPattern {
		return nil, fmt.Errorf("the pattern is longer than the limit of %d letters", maxPattern)
	}
	tree, err := parser.ParseExpr(strings.ReplaceAll(strings.ToLower(text), "select", "Select")) // select is a keyword of Go
	if err != nil || strings.HasSuffix(text, ".c") {
		return nil, fmt.Errorf("%q is not a pattern such as \"add(mul(a, b), c)\", nor the whole text of a function in C", text)
	}
	p := &patternReader{ids: map[string]opgraph.NodeID{}, reals: map[opgraph.NodeID]float64{}}
	p.addOperands(tree)
	if _, err := p.add(tree); err != nil {
		return nil, err
	}
	if p.opcodes < 2 {
		return nil, fmt.Errorf("%q fuses nothing: a pattern has two opcodes or more", text)
	}
	bodies := map[opgraph.Type]*opgraph.Graph{}
	for _, t := range opgraph.Types() {
		accepts := !slices.ContainsFunc(p.Nodes, func(n opgraph.Node) bool { return !n.Op.Accepts(opgraph.Form{Type: t}) })
		if accepts && (t.IsFloat() || !p.hasFraction) {
			bodies[t] = p.in(t, word)
		}
	}
	if len(bodies) == 0 {
		return nil, fmt.Errorf("%q mixes integer and floating-point opcodes or constants, and a pattern works in one type; write it as a function in C", text)
	}
	return bodies, nil
}

// patternReader builds a body without types. Parts that are written alike become one node.
type patternReader struct {
	opgraph.Graph
	ids         map[string]opgraph.NodeID
	reals       map[opgraph.NodeID]float64 // each constant, for floating-point types
	hasFraction bool
	opcodes     int
}

func (p *patternReader) intern(tree ast.Expr, n opgraph.Node) opgraph.NodeID {
	text := types.ExprString(tree)
	if _, isKnown := p.ids[text]; !isKnown {
		n.Name = fmt.Sprint(n.Op, len(p.Nodes))
		p.ids[text] = p.Add(n)
	}
	return p.ids[text]
}

// addOperands numbers the names in order of first use.
func (p *patternReader) addOperands(tree ast.Expr) {
	switch tree := tree.(type) {
	case *ast.Ident:
		p.intern(tree, opgraph.Node{Op: opgraph.Input})
	case *ast.CallExpr:
		for _, arg := range tree.Args {
			p.addOperands(arg)
		}
	}
}

func (p *patternReader) add(tree ast.Expr) (opgraph.NodeID, error) {
	switch tree := tree.(type) {
	case *ast.Ident:
		return p.ids[tree.Name], nil
	case *ast.BasicLit:
		return p.addConstant(tree, tree, 1)
	case *ast.UnaryExpr:
		if literal, ok := tree.X.(*ast.BasicLit); ok && tree.Op == token.SUB {
			return p.addConstant(tree, literal, -1)
		}
	case *ast.CallExpr:
		if callee, ok := tree.Fun.(*ast.Ident); ok {
			return p.addOperation(tree, callee.Name)
		}
	}
	return 0, errors.New(`a pattern holds only opcodes and names of operands or numbers, as in "add(mul(a, 3), b)"; a function in C needs its name, parameters and braces`)
}

func (p *patternReader) addConstant(tree ast.Expr, literal *ast.BasicLit, sign int) (opgraph.NodeID, error) {
	value, whole, ok := constant.MakeFromLiteral(literal.Value, literal.Kind, 0), uint64(0), literal.Kind == token.FLOAT
	if literal.Kind == token.INT {
		whole, ok = constant.Uint64Val(value)
	}
	if !ok || value.Kind() == constant.Unknown {
		return 0, fmt.Errorf("%s is not a number of up to 64 bits", literal.Value)
	}
	id := p.intern(tree, opgraph.Node{Op: opgraph.Const, Value: opgraph.Immediate{Word: opgraph.Word(sign) * opgraph.Word(whole)}})
	size, _ := constant.Float64Val(value)
	p.reals[id], p.hasFraction = float64(sign)*size, p.hasFraction || literal.Kind == token.FLOAT
	return id, nil
}

func (p *patternReader) addOperation(call *ast.CallExpr, name string) (opgraph.NodeID, error) {
	op, known := opgraph.ParseOpcode(name)
	if !known || !isArithmetic(op) {
		return 0, fmt.Errorf("%q is not an arithmetic opcode; %s", name, suggestArithmetic(name, known))
	}
	if least, _ := op.Arity(); len(call.Args) != least {
		return 0, fmt.Errorf("%s takes %d operands, not %d", op, least, len(call.Args))
	}
	n := opgraph.Node{Op: op}
	for i, arg := range call.Args {
		id, err := p.add(arg)
		if err != nil {
			return 0, err
		}
		if op.Role(i) == opgraph.RoleCondition && p.Nodes[id].Op == opgraph.Const {
			return 0, fmt.Errorf("the condition of %s is a constant; write only the side that it picks", op)
		}
		n.Args = append(n.Args, opgraph.Operand{Node: id})
	}
	p.opcodes++
	return p.intern(call, n), nil
}

func isArithmetic(op opgraph.Opcode) bool {
	return op.Evaluator() != nil && !op.HasEffect() && !op.IsConversion()
}

// suggestArithmetic offers opcodes for a name that a pattern cannot have. Where opcodes only add a letter
// for the sign or type, as ashr and lshr do to shr, it offers them all, since the nearest would be a guess.
func suggestArithmetic(name string, isOpcode bool) string {
	var all, variants []string
	for _, op := range opgraph.Opcodes() {
		if word := op.String(); isArithmetic(op) {
			all = append(all, word)
			if word[1:] == name {
				variants = append(variants, strconv.Quote(word))
			}
		}
	}
	switch {
	case isOpcode:
		return "a pattern has no memory, effects or conversions, though a function in C may convert"
	case variants != nil:
		return "did you mean " + strings.Join(variants, " or ") + "?"
	}
	return diag.Suggest(name, all)
}

// in returns the body in a type. An operand that is a condition is a whole word.
func (p *patternReader) in(t, word opgraph.Type) *opgraph.Graph {
	body := p.Clone()
	for id := range body.Nodes {
		n := &body.Nodes[id]
		n.Type, n.Value.Word = t, t.Wrap(n.Value.Word)
		if n.Op == opgraph.Const && t.IsFloat() {
			n.Value.Word = t.FromFloat(p.reals[opgraph.NodeID(id)])
		}
		if i, ok := n.ConditionOperand(); ok && body.Nodes[n.Args[i].Node].Op == opgraph.Input {
			body.Nodes[n.Args[i].Node].Type = word
		}
	}
	return body
}
