package edit

import (
	"slices"

	"cgramap/frontend/ir"
	"cgramap/internal/diag"
)

// Cursor is a statement with its surroundings. It is valid only during the visit that gets it.
type Cursor struct {
	program     *Program
	function    *Func
	stmt        Stmt
	pragmas     Block // those above stmt that nothing has claimed
	replacement Block
}

// Walk visits every statement of every function, each after those inside it. It does not visit
// the statements that a visit adds. The first error ends it.
func Walk(p *Program, visit func(*Cursor) error) error {
	for _, f := range p.Funcs {
		if err := walk(p, f, &f.Body, visit); err != nil {
			return err
		}
	}
	return nil
}

func walk(p *Program, f *Func, b *Block, visit func(*Cursor) error) error {
	var done, pragmas Block
	for _, s := range *b {
		if _, isPragma := s.(*ir.Pragma); isPragma {
			pragmas = append(pragmas, s)
			continue
		}
		for _, inner := range ir.Blocks(s) {
			if err := walk(p, f, inner, visit); err != nil {
				return err
			}
		}
		c := &Cursor{program: p, function: f, stmt: s, pragmas: pragmas, replacement: Block{s}}
		if err := visit(c); err != nil {
			return err
		}
		done, pragmas = append(done, c.statements()...), nil
	}
	*b = append(done, pragmas...)
	return nil
}

// statements returns what stands in the statement's place. Its pragmas stay above it if it is still there,
// and otherwise go to the first that replaces it.
func (c *Cursor) statements() Block {
	for _, s := range c.replacement {
		for added := range (Block{s}).All() {
			ir.PlaceAt(added, c.stmt.Position())
		}
	}
	if len(c.replacement) == 0 {
		return nil
	}
	return slices.Insert(c.replacement, max(slices.Index(c.replacement, c.stmt), 0), c.pragmas...)
}

// Func returns the function that the statement is in.
func (c *Cursor) Func() *Func { return c.function }

// Stmt returns the statement.
func (c *Cursor) Stmt() Stmt { return c.stmt }

// Replace puts statements, or none, in the statement's place. It may be among them. New ones get its position.
func (c *Cursor) Replace(with ...Stmt) { c.replacement = slices.Clone(with) }

// Errorf returns an error that shows the statement's line of source.
func (c *Cursor) Errorf(format string, args ...any) error {
	return diag.Errorf(c.stmt.Position(), format, args...)
}
