// The IR keeps no declarations, so the order of the text tells apart the variables of one name: the one
// that appeared last hides the others. Where it has no use from here on, its block may have ended, and
// the name is refused, not guessed.

package edit

import (
	"slices"

	"cgramap/frontend/ir"
)

// Symbol is what a name stands for: either Var or Array is set.
type Symbol struct {
	Var   *Var
	Array *Array
}

func (s Symbol) name() string {
	if s.Var != nil {
		return s.Var.Name
	}
	return s.Array.Name
}

// Lookup returns the local, parameter or global that a name or field path, such as p.pos.x, means at the statement.
// A global that the kernel never uses is not part of the program.
func (c *Cursor) Lookup(name string) (Symbol, error) {
	declared := c.declared(name)
	var later []Symbol
	reached := false
	for s := range c.function.Body.All() {
		reached = reached || s == c.stmt
		for _, symbol := range symbolsOf(s) {
			switch {
			case symbol.name() != name:
			case reached:
				later = append(later, symbol)
			case !slices.Contains(declared, symbol):
				declared = append(declared, symbol)
			}
		}
	}
	if len(declared) == 0 { // a local may have been declared above without a value
		for s := range (Block{c.stmt}).All() {
			if i := slices.IndexFunc(symbolsOf(s), func(s Symbol) bool { return s.name() == name }); i >= 0 {
				return symbolsOf(s)[i], nil
			}
		}
		return Symbol{}, c.Errorf("there is no variable or array named %s here", name)
	}
	latest := declared[len(declared)-1]
	if len(declared) == 1 || slices.Contains(later, latest) {
		return latest, nil
	}
	// Whichever the statement itself uses is visible in it, so those that appeared after that one are not.
	for _, symbol := range slices.Backward(declared) {
		for s := range (Block{c.stmt}).All() {
			if slices.Contains(symbolsOf(s), symbol) {
				return symbol, nil
			}
		}
	}
	return Symbol{}, c.Errorf("several variables are named %s, and it is not clear which is meant here; rename one", name)
}

// declared returns the parameter of a name or, without one, the global.
func (c *Cursor) declared(name string) []Symbol {
	for _, param := range c.function.Params {
		if param.Name() == name {
			return []Symbol{{param.Var, param.Array}}
		}
	}
	for _, global := range c.program.Globals {
		if global.Name == name && global.Storage != ir.Local {
			return []Symbol{{Array: global}}
		}
	}
	return nil
}

// symbolsOf returns what s itself names.
func symbolsOf(s Stmt) []Symbol {
	var symbols []Symbol
	for _, e := range ir.Exprs(s) {
		ir.Inspect(*e, func(e Expr) {
			switch e := e.(type) {
			case *Var:
				symbols = append(symbols, Symbol{Var: e})
			case *Load:
				symbols = append(symbols, Symbol{Array: e.Array})
			}
		})
	}
	for _, v := range ir.Targets(s) {
		symbols = append(symbols, Symbol{Var: *v})
	}
	for _, a := range ir.ArrayPlaces(s) {
		symbols = append(symbols, Symbol{Array: *a})
	}
	return symbols
}
