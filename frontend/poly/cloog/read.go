// Package cloog reads the input format of the CLooG code generator, and prints the loops that scan it as C.
package cloog

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"cgramap/frontend/poly"
	"cgramap/frontend/poly/scan"
	"cgramap/internal/diag"
)

// The limits of a file.
const (
	mostBytes      = 8 << 20
	mostStatements = 5000
	mostParts      = 64 // of a union
	mostRows       = 256
	mostColumns    = 66
	largest        = 1 << 62
	mostSideWork   = 100_000_000 // of a poly.Prover, for the context and for the warnings
)

// File is a problem with the names of its variables.
type File struct {
	scan.Problem
	names      []string   // by variable; each is a C identifier of its own
	statements []diag.Pos // where each domain starts
	functions  []diag.Pos // where each scattering function starts
	ignored    diag.Pos   // where text follows the problem, if any does
	text       string
}

// union is polyhedra as a file has them: each row is its kind, the coefficients, and the constant.
type union struct {
	at      diag.Pos
	columns int
	parts   [][][]int64
}

// Read parses the text of a file.
func Read(name, text string) (*File, error) {
	if len(text) > mostBytes {
		return nil, diag.Errorf(diag.Pos{File: name}, "the file is larger than the limit of %d MB for CLooG's format", mostBytes>>20)
	}
	l := &lines{at: diag.Pos{File: name}, rest: text}
	f := &File{text: text}
	if words := l.words("the language"); words != nil && !slices.Contains([]string{"c", "f"}, strings.ToLower(words[0])) {
		l.fail("a CLooG file starts with a line that holds c", "expected the language, and found %.40q", words[0])
	}
	context := l.union("the context", 2, mostColumns)
	f.Parameters = context.columns - 2
	parameters := l.names("parameter", f.Parameters)

	domains := make([]union, l.count(l.exactly(1, "the count of statements")[0], 0, mostStatements, "the count of statements"))
	deepest := 0
	for i := range domains {
		domains[i] = l.union(fmt.Sprintf("the domain of S%d", i+1), context.columns, mostColumns)
		l.exactly(3, fmt.Sprintf("the options of S%d (0 0 0)", i+1))
		deepest = max(deepest, domains[i].columns-context.columns)
	}
	var levels []string
	var functions []union
	iterators := l.names("iterator", deepest)
	functions, f.Levels = l.scattering(domains)
	if functions != nil && !l.atEnd() {
		levels = l.names("scattering dimension", f.Levels)
	}
	if l.next() != nil { // CLooG's users keep other scattering functions there
		f.ignored = l.at
	}
	if l.fault != nil {
		return nil, l.fault.WithSource(text)
	}

	for i, domain := range domains {
		s := scan.Statement{Iterators: domain.columns - context.columns, Domain: domain.set(f.Parameters, f.Levels)}
		if functions != nil {
			s.Scattering, f.functions = functions[i].set(f.Parameters, 0), append(f.functions, functions[i].at)
		}
		f.Statements, f.statements = append(f.Statements, s), append(f.statements, domain.at)
	}
	f.names = identifiers([]nameList{{parameters, f.Parameters, parameterName}, {levels, f.Levels, levelName}, {iterators, deepest, iteratorName}})
	if err := f.setContext(context); err != nil {
		return nil, err
	}
	return f, nil
}

// union reads polyhedra with the same number of columns. The count before them may be left out if it is 1.
func (l *lines) union(what string, leastColumns, mostColumns int) union {
	size := l.numbers(what)
	u, parts := union{at: l.at, columns: leastColumns}, 1
	if len(size) == 1 {
		parts, size = l.count(size[0], 0, mostParts, "the count of polyhedra in "+what), nil
	}
	for range parts {
		if size == nil {
			size = l.numbers("the rows and columns of " + what)
		}
		// The longer header adds the counts of output, input and local dimensions, and of parameters.
		if len(size) == 6 && size[4] != 0 {
			l.fail("make them iterators, and leave them unused in the statement's macro", "%s has local dimensions, which are not supported", what)
		}
		if len(size) != 2 && len(size) != 6 {
			l.fail("check this line, and the counts above it", "expected 2 numbers for the rows and columns of %s, and found %d", what, len(size))
			break
		}
		rows := make([][]int64, l.count(size[0], 0, mostRows, "the count of rows in "+what))
		if leastColumns == mostColumns && size[1] != int64(mostColumns) {
			l.fail("the polyhedra of a union have the same variables, and all scattering functions have the same dimensions",
				"%s has %d columns, and needs %d", what, size[1], mostColumns)
		}
		u.columns = l.count(size[1], leastColumns, mostColumns, "the count of columns in "+what)
		for i := range rows {
			if rows[i] = l.exactly(u.columns, fmt.Sprintf("row %d of %s", i+1, what)); rows[i][0] != 0 && rows[i][0] != 1 {
				l.fail("write 0 for an equality or 1 for an inequality", "a row starts with %d", rows[i][0])
			}
		}
		u.parts, size = append(u.parts, rows), nil
		leastColumns, mostColumns = u.columns, u.columns
	}
	return u
}

// scattering reads a function for each domain, or none.
func (l *lines) scattering(domains []union) (functions []union, levels int) {
	n := l.exactly(1, "the count of scattering functions")[0]
	if n == 0 {
		return nil, 0
	}
	if n != int64(len(domains)) {
		l.fail("give one for each statement, or 0", "the count of scattering functions is %d, and that of statements is %d", n, len(domains))
	}
	known := false
	for i, domain := range domains {
		least, most := domain.columns+levels, domain.columns+levels
		if len(domain.parts) == 0 { // it says nothing of its iterators
			functions = append(functions, union{at: l.union(fmt.Sprintf("the scattering function of S%d", i+1), least, mostColumns).at})
			continue
		}
		if !known {
			most = mostColumns
		}
		function := l.union(fmt.Sprintf("the scattering function of S%d", i+1), least, most)
		if functions = append(functions, function); len(function.parts) > 0 {
			levels, known = function.columns-domain.columns, true
		}
	}
	return functions, levels
}

// names reads a 0, or another number and a line of names.
func (l *lines) names(kind string, n int) []string {
	what := "the 0 or 1 that says whether " + kind + " names follow"
	if l.exactly(1, what)[0] == 0 || n == 0 {
		return nil
	}
	names := l.words("the " + kind + " names")
	if len(names) < n {
		l.fail("name them all on one line, or write 0 for automatic names", "expected %s, and found %d", diag.Count(n, kind+" name"), len(names))
		return nil
	}
	return names[:n]
}

// set renumbers the columns: the parameters come first, and a number of variables is skipped after them.
func (u union) set(parameters, skipped int) poly.Set {
	set := make(poly.Set, len(u.parts))
	for i, rows := range u.parts {
		for _, row := range rows {
			constant := len(row) - 1
			a := slices.Concat(row[constant:], row[constant-parameters:constant], make([]int64, skipped), row[1:constant-parameters])
			if row[0] == 0 {
				set[i].Zero = append(set[i].Zero, a)
			} else {
				set[i].NonNegative = append(set[i].NonNegative, a)
			}
		}
	}
	return set
}

// setContext keeps the constraints that hold in all parts of the context.
func (f *File) setContext(context union) error {
	var parts poly.Set
	prover := &poly.Prover{Limit: mostSideWork}
	err := poly.Try(func() {
		parts = prover.SimplifySet(context.set(f.Parameters, 0), poly.Polyhedron{})
		for _, p := range parts {
			for _, a := range p.Inequalities() {
				if !slices.ContainsFunc(parts, func(q poly.Polyhedron) bool { return !prover.Implies(q, a) }) {
					f.Context = f.Context.And(poly.Where(a)).Tidy()
				}
			}
		}
	})
	if err != nil {
		return f.errorf(context.at, "in the context, %v", err).WithHint("use fewer constraints or smaller numbers")
	}
	if len(parts) == 0 {
		return f.errorf(context.at, "no values of the parameters satisfy the context").WithHint("a context without rows allows all values")
	}
	return nil
}

func (f *File) errorf(at diag.Pos, format string, args ...any) *diag.Error {
	return diag.Errorf(at, format, args...).WithSource(f.text)
}

// Generate returns the loops for a file.
func (f *File) Generate() ([]scan.Node, error) {
	const simpler = "use fewer constraints, smaller numbers, or a union whose polyhedra do not overlap"
	code, err := scan.Generate(f.Problem)
	if open, is := errors.AsType[*scan.UnboundedError](err); is {
		at, side := f.statements[open.Statement], "lower"
		if open.Above {
			side = "upper"
		}
		return nil, f.errorf(at, "%s has no %s bound in S%d, so its loop would not end", f.names[open.Var], side, open.Statement+1).
			WithHint("bound each iterator by constants or parameters, and give each scattering dimension a value")
	}
	if hard, is := errors.AsType[*scan.StatementError](err); is {
		return nil, f.errorf(f.statements[hard.Statement], "in S%d, %v", hard.Statement+1, hard.Err).WithHint(simpler)
	}
	if err != nil {
		return nil, f.errorf(diag.Pos{File: f.statements[0].File}, "%v", err).WithHint(simpler)
	}
	if f.largestParameter(code) == 0 {
		return nil, f.errorf(diag.Pos{File: f.statements[0].File}, "the loops' arithmetic could overflow 64 bits, however small the parameters are").WithHint("use smaller numbers")
	}
	return code, nil
}

// Warnings names text that was not read, and the statements that lose points to an equality such as 2*c1 = i,
// which users may take for a rounded division.
func (f *File) Warnings() []string {
	var warnings []string
	if f.ignored.Line > 0 {
		warnings = append(warnings, fmt.Sprintf("%s: the problem ends before this line, so the rest is ignored", f.ignored))
	}
	prover := &poly.Prover{Limit: mostSideWork}
	for i, at := range f.functions {
		s := f.Statements[i]
		skips := func(a poly.Affine) bool {
			g := a[f.Parameters : 1+f.Parameters+f.Levels].Content()
			remainder := a.With(len(a), g)
			holes := poly.Where(remainder.Minus(poly.Constant(1)), poly.Constant(g-1).Minus(remainder)).And(f.Context)
			return g > 1 && slices.ContainsFunc(s.Domain, func(p poly.Polyhedron) bool {
				_, hasPoint := prover.Least(p.And(holes), poly.Constant(0))
				return hasPoint
			})
		}
		_ = poly.Try(func() { // no warning where it is too hard to tell
			if len(s.Scattering) == 1 && slices.ContainsFunc(s.Scattering[0].Zero, skips) {
				warnings = append(warnings, fmt.Sprintf("%s: S%d does not run where its scattering function is not an integer; "+
					"to round down, write 2*c <= i <= 2*c+1 for 2*c = i", at, i+1))
			}
		})
	}
	return warnings
}
