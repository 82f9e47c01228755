// Package cprint writes the IR as C that needs no header.
//
// The IR has one array or variable for each leaf field of a struct. The leaves of parameters, globals and
// results are put together again (objects.go), so a function is called as its source was. Loops become for,
// while and do loops, and a jump that break and continue cannot make becomes a goto forwards (statements.go).
// A variable is declared where it is first assigned, if no use lies outside that block.
// Pointers in the kernel's data are C's own (pointers.go).
// For a driver there is a second form, which shares memory with other code and relies on no flag (firmware.go).
//
// This package may change in any release.
package cprint

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"cgramap/frontend/ir"
	"cgramap/internal/diag"
)

const preamble = "// Written by cgramap. For equal results, compile with -fwrapv -ffp-contract=off.\n"

// NumbersFunctions is a macro that printed C defines if one of its globals points to a function.
const NumbersFunctions = "CGRAMAP_NUMBERS_FUNCTIONS"

const keywords = `asm auto bool break case char const continue default do double else enum extern false float for goto if inline int
linux long register restrict return short signed sizeof static struct switch true typedef typeof union unix unsigned void volatile while
__func__ __FUNCTION__ __PRETTY_FUNCTION__`

type printer struct {
	program    *ir.Program
	names      scopedNames
	structs    []string          // definitions, in order of need
	tags       map[string]string // by a struct's members
	tagNames   ir.Names
	helpers    map[string]string // prototypes and small functions, by name
	signatures map[string]*signature
	places     map[*ir.Array]place
	firmware   *firmware          // nil for a whole program
	pointers   ir.Pointers        // of the kernel
	holdsWords map[*ir.Array]bool // pointers that no other code sees: some static ones, and those that only the kernel passes
	shadows    map[*ir.Array]*ir.Array
	err        error // the first thing that has no form in C
}

// Print returns a translation unit. Every function that p calls must be defined.
func Print(p *ir.Program) (string, error) {
	if err := checkPrintable(p); err != nil {
		return "", err
	}
	w := newPrinter(p, nil)
	w.findPrivate()
	var globals strings.Builder
	if err := ir.CheckNoFunctionIsPassed(p.Kernel(), nil); err != nil {
		return "", err
	}
	if slices.ContainsFunc(p.Globals, func(a *ir.Array) bool { return a.Function.Choices() != nil }) {
		globals.WriteString("#define " + NumbersFunctions + " // a pointer to a function holds a number here, and no address\n")
	}
	var pointing []object // are defined last, since they may point to any other
	for _, o := range objectsOf(p.Globals) {
		w.bind(o)
		if slices.ContainsFunc(o, func(a *ir.Array) bool { return w.isReal(a) && a.Init != nil }) {
			pointing = append(pointing, o)
			globals.WriteString(w.tentative(o) + ";\n")
		} else {
			globals.WriteString(w.definition(o) + "\n")
		}
	}
	for _, o := range pointing {
		globals.WriteString(w.definition(o) + "\n")
	}
	if text := w.unit(preamble, globals.String()); w.err == nil {
		return text, nil
	}
	return "", w.err
}

func newPrinter(p *ir.Program, around *firmware) *printer {
	w := &printer{
		program: p, tags: map[string]string{}, tagNames: ir.Names{}, helpers: map[string]string{},
		signatures: map[string]*signature{}, places: map[*ir.Array]place{}, firmware: around, holdsWords: map[*ir.Array]bool{}, shadows: map[*ir.Array]*ir.Array{},
	}
	if kernel := p.Kernel(); kernel != nil {
		w.pointers = kernel.Pointers
	}
	w.names.taken = append(strings.Fields(keywords), overlapNames...)
	if around != nil {
		w.names.suffix = "_"
	}
	for _, f := range p.Funcs {
		w.signatures[f.Name] = w.newSignature(f)
	}
	return w
}

// prefix starts each name at file scope.
func (w *printer) prefix() string {
	if w.firmware == nil {
		return ""
	}
	return w.firmware.Prefix
}

// unit returns the functions, after the globals and all else that they need.
func (w *printer) unit(preamble, globals string) string {
	p := w.program
	var prototypes, definitions strings.Builder
	w.names.taken = append(w.names.taken, helperNames(p)...)
	calledAbove := map[string]bool{}
	for _, f := range p.Funcs {
		head, body := w.function(f)
		if calledAbove[f.Name] {
			prototypes.WriteString(head + ";\n")
		}
		for call := range ir.Find[*ir.Call](f.Body) {
			calledAbove[call.Callee] = true
		}
		fmt.Fprintf(&definitions, "\n%s {\n%s}\n", head, body)
	}
	var helpers strings.Builder
	for _, name := range slices.Sorted(maps.Keys(w.helpers)) {
		helpers.WriteString(w.helpers[name] + "\n")
	}
	parts := slices.Concat([]string{preamble, helpers.String()}, w.structs, []string{globals, prototypes.String()})
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n") + definitions.String()
}

func checkPrintable(p *ir.Program) error {
	for _, f := range p.Funcs {
		if len(f.Device) > 0 {
			return diag.Errorf(f.Pos, "this is a host program, which has no form in C")
		}
		for s := range f.Body.All() {
			switch s := s.(type) {
			case *ir.Launch, *ir.Transfer, *ir.Place, *ir.Move, *ir.Await, *ir.Unchecked:
				return diag.Errorf(s.Position(), "this is a host program, which has no form in C")
			case *ir.Call:
				if p.Func(s.Callee) == nil {
					return diag.Errorf(s.Pos, "the function %s is not defined, so its C declaration is not known", s.Callee).
						WithHint("name the file that defines it too, or write IR")
				}
			}
		}
	}
	return nil
}

// scopedNames holds the identifiers that are visible, the innermost last.
type scopedNames struct {
	taken  []string
	suffix string
}

// take returns an identifier for a field path that hides no other.
func (n *scopedNames) take(path string) string {
	stem := strings.NewReplacer(".", "_", " ", "_").Replace(path)
	name := stem + n.suffix
	for i := 2; slices.Contains(n.taken, name); i++ {
		name = fmt.Sprintf("%s_%d%s", stem, i, n.suffix)
	}
	n.taken = append(n.taken, name)
	return name
}

// open starts a scope, and returns the function that ends it.
func (n *scopedNames) open() func() {
	outer := len(n.taken)
	return func() { n.taken = n.taken[:outer] }
}

// Describe returns an expression as C, for a message.
func Describe(e ir.Expr) string {
	f := &function{printer: &printer{program: &ir.Program{}, helpers: map[string]string{}, places: map[*ir.Array]place{}}, vars: map[*ir.Var]string{}}
	ir.Inspect(e, func(e ir.Expr) {
		if v, ok := e.(*ir.Var); ok {
			f.vars[v] = v.Name
		}
	})
	for _, a := range (ir.Block{&ir.If{Cond: e}}).Arrays() {
		for _, dim := range a.Dims[min(1, len(a.Dims)):] {
			if v, ok := dim.Len.(*ir.Var); ok {
				f.vars[v] = v.Name
			}
		}
		f.places[a] = place{a, object{a}}
	}
	return f.expr(e).text
}
