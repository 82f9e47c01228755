package nest

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strconv"

	"cgramap/frontend/ir"
)

// function is a dimension of a schedule, as the user wrote it. Its arithmetic is written alike in C and Go.
type function struct {
	text string
	tree ast.Expr
}

func parseFunction(text string) (function, error) {
	tree, err := parser.ParseExpr(text)
	if err != nil {
		return function{}, fmt.Errorf("cannot read %q as an affine function of the counters", text)
	}
	return function{text, tree}, nil
}

func (f function) mentions(name string) bool {
	return slices.ContainsFunc(slices.Collect(ast.Preorder(f.tree)), func(n ast.Node) bool {
		word, ok := n.(*ast.Ident)
		return ok && word.Name == name
	})
}

// row takes a division of the whole function as one that rounds down.
func (f function) row(m *model, p *piece) (r row, err error) {
	tree := ast.Unparen(f.tree)
	if division, ok := tree.(*ast.BinaryExpr); ok && division.Op == token.QUO {
		if divisor, err := f.form(m, p, division.Y); err == nil && len(divisor.terms) == 0 && divisor.constant > 0 {
			tree, r.tile = division.X, divisor.constant
		}
	}
	if r.form, err = f.form(m, p, tree); err != nil {
		return r, err
	}
	for _, l := range p.levels {
		if f.mentions(l.counter.Name) {
			r.source = l
		}
	}
	return r, nil
}

func (f function) form(m *model, p *piece, tree ast.Expr) (linear, error) {
	notAffine := fmt.Errorf("%s is not affine: it may add counters and their multiples, and divide the whole by a positive number", f.text)
	switch tree := ast.Unparen(tree).(type) {
	case *ast.BasicLit:
		if n, err := strconv.ParseInt(tree.Value, 0, 24); err == nil {
			return number(n), nil
		}
	case *ast.Ident:
		for _, l := range slices.Backward(p.levels) {
			if l.counter.Name == tree.Name {
				return l.position, requireAffine([]*level{l})
			}
		}
		if i := slices.IndexFunc(m.parameters, func(e ir.Expr) bool { v, ok := e.(*ir.Var); return ok && v.Name == tree.Name }); i >= 0 {
			return atom(m.parameters[i]), nil
		}
		return linear{}, fmt.Errorf("%s is not a counter or a bound of the loops that stand alone in each other here, which count %s", tree.Name, list(counterNames(p.levels)))
	case *ast.UnaryExpr:
		return f.form(m, p, &ast.BinaryExpr{X: &ast.BasicLit{Value: "0"}, Op: tree.Op, Y: tree.X})
	case *ast.BinaryExpr:
		x, err := f.form(m, p, tree.X)
		if err != nil {
			return x, err
		}
		y, err := f.form(m, p, tree.Y)
		switch {
		case err != nil:
			return y, err
		case !x.isSmall() || !y.isSmall():
		case tree.Op == token.ADD:
			return x.plus(y, 1), nil
		case tree.Op == token.SUB:
			return x.plus(y, -1), nil
		case tree.Op == token.MUL && len(x.terms) == 0:
			return y.times(x.constant), nil
		case tree.Op == token.MUL && len(y.terms) == 0:
			return x.times(y.constant), nil
		}
	}
	return linear{}, notAffine
}
