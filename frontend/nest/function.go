// This file reads the affine functions of a schedule.

package nest

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strconv"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// Function is a dimension of a schedule, as the user wrote it. Its arithmetic is written alike in C and Go.
type Function struct {
	text string
	tree ast.Expr
}

func (f Function) String() string { return f.text }

// ParseFunction reads a sum of multiples of counters, which may be divided by a positive number.
func ParseFunction(text string) (Function, error) {
	tree, err := parser.ParseExpr(text)
	if err != nil {
		return Function{}, fmt.Errorf("cannot read %q as an affine function of the counters", text)
	}
	return Function{text, tree}, nil
}

func (f Function) mentions(name string) bool {
	return slices.ContainsFunc(slices.Collect(ast.Preorder(f.tree)), func(n ast.Node) bool {
		word, ok := n.(*ast.Ident)
		return ok && word.Name == name
	})
}

// row takes a division of the whole function as one that rounds down.
func (f Function) row(m *model, p *statement) (r row, err error) {
	tree := ast.Unparen(f.tree)
	if division, ok := tree.(*ast.BinaryExpr); ok && division.Op == token.QUO {
		if divisor, err := f.form(m, p, division.Y); err == nil && len(divisor.Terms) == 0 && divisor.Constant > 0 {
			tree, r.Tile = division.X, divisor.Constant
		}
	}
	if r.Form, err = f.form(m, p, tree); err != nil {
		return r, err
	}
	for _, l := range p.dimensions {
		if f.mentions(l.Counter.Name) {
			r.source = l
		}
	}
	return r, nil
}

var arithmetic = map[token.Token]opgraph.Opcode{token.ADD: opgraph.Add, token.SUB: opgraph.Sub, token.MUL: opgraph.Mul}

func (f Function) form(m *model, p *statement, tree ast.Expr) (analysis.Form, error) {
	notAffine := fmt.Errorf("%s is not affine: it may add counters and their multiples, and divide the whole by a positive number", f.text)
	switch tree := ast.Unparen(tree).(type) {
	case *ast.BasicLit:
		if n, err := strconv.ParseInt(tree.Value, 0, 24); err == nil {
			return analysis.Form{Constant: n}, nil
		}
	case *ast.Ident:
		for _, l := range slices.Backward(p.dimensions) {
			if l.Counter.Name == tree.Name {
				return l.position, requireAffine([]*dimension{l})
			}
		}
		if i := slices.IndexFunc(m.Parameters, func(e ir.Expr) bool { v, ok := e.(*ir.Var); return ok && v.Name == tree.Name }); i >= 0 {
			return analysis.Whole(m.Parameters[i]), nil
		}
		return analysis.Form{}, fmt.Errorf("%s is not a counter or a bound of the loops that stand alone in each other here, which count %s", tree.Name, list(counterNames(p.dimensions)))
	case *ast.UnaryExpr:
		return f.form(m, p, &ast.BinaryExpr{X: &ast.BasicLit{Value: "0"}, Op: tree.Op, Y: tree.X})
	case *ast.BinaryExpr:
		x, err := f.form(m, p, tree.X)
		if err != nil {
			return x, err
		}
		y, err := f.form(m, p, tree.Y)
		if err != nil {
			return y, err
		}
		code, isArithmetic := arithmetic[tree.Op]
		if form, isLinear := analysis.Combine(code, x, y); isArithmetic && isLinear && x.IsSmall() && y.IsSmall() {
			return form, nil
		}
	}
	return analysis.Form{}, notAffine
}
