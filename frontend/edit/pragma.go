package edit

import (
	"slices"
	"strings"

	"cgramap/frontend/internal/cfront"
	"cgramap/frontend/ir"
	"cgramap/internal/diag"
)

// Pragma is a claimed #pragma line.
type Pragma struct {
	// Args is what follows its name, with macros expanded. In "tile(4, N / 2)" commas separate them; in "tile 4 n" spaces do.
	Args []string
	name string
	pos  diag.Pos
}

// Claim removes and returns the first pragma above the statement that starts with the words of name, such as "acme clamp".
func (c *Cursor) Claim(name string) (pragma *Pragma, found bool) {
	name = strings.Join(strings.Fields(name), " ")
	for i, s := range c.pragmas {
		rest, ok := strings.CutPrefix(s.(*ir.Pragma).Text, name)
		if ok && (rest == "" || rest[0] == ' ' || rest[0] == '(') {
			c.pragmas = slices.Delete(c.pragmas, i, i+1)
			return &Pragma{Args: ir.PragmaArguments(strings.TrimSpace(rest)), name: name, pos: s.Position()}, true
		}
	}
	return nil, false
}

// Int returns the argument of an index as a whole number. It may be arithmetic on literals, as a macro often leaves.
func (p *Pragma) Int(index int) (int64, error) {
	if index < 0 || index >= len(p.Args) {
		return 0, p.Errorf("argument %d is missing", index+1)
	}
	n, ok := cfront.Integer(p.Args[index])
	if !ok {
		return 0, p.Errorf("argument %d must be a whole number, not %s", index+1, p.Args[index])
	}
	return n, nil
}

// Errorf returns an error that shows the pragma's line of source.
func (p *Pragma) Errorf(format string, args ...any) error {
	fault := diag.Errorf(p.pos, format, args...)
	fault.Cause = "#pragma " + p.name + ": " + fault.Cause
	return fault
}
