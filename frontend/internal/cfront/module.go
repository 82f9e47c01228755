// This file finds the functions that the kernel reaches, across units, and has each translated.

package cfront

import (
	"errors"
	"slices"
	"strings"
	"sync"

	"modernc.org/cc/v4"

	"cgramap/frontend/ir"
	"cgramap/internal/diag"
)

// Function describes a definition, for choosing the kernel before anything is translated.
type Function struct {
	Name     string
	Static   bool
	Callees  []string
	InHeader bool
}

// Functions lists the functions that the unit defines.
func (u *Unit) Functions() []Function {
	var all []Function
	for _, definition := range u.definitions {
		f := Function{Name: definition.Declarator.Name(), Static: isInternal(definition.Declarator)}
		f.InHeader = strings.HasSuffix(u.position(definition.Declarator).File, ".h")
		if body := u.skipped[f.Name]; body != nil {
			f.Callees = body.callees()
		}
		for _, name := range descendants[*cc.PrimaryExpression](definition.CompoundStatement) {
			if name.Case == cc.PrimaryExpressionIdent && u.isFunction(name) {
				f.Callees = append(f.Callees, name.Token.SrcStr())
			}
		}
		all = append(all, f)
	}
	for _, s := range u.dropped {
		if s.function != "" && s.body != "" {
			all = append(all, Function{Name: s.function, Callees: s.callees(), InHeader: strings.HasSuffix(s.fault.Pos.File, ".h")})
		}
	}
	return all
}

func (u *Unit) isFunction(name *cc.PrimaryExpression) bool {
	d, ok := name.ResolvedTo().(*cc.Declarator)
	return ok && (d.Type().Kind() == cc.Function || d.IsSynthetic())
}

func isInternal(d *cc.Declarator) bool { return d.IsStatic() || d.IsInline() && !d.IsExtern() }

func (u *Unit) definition(name string) *cc.FunctionDefinition { return u.defined[name] }

// module is the translation of one unit.
type module struct {
	*Unit
	*linkage
	all         []*module
	program     *ir.Program
	objects     map[string]*object // globals
	initialized int                // elements
}

// linkage is what the modules of one program share.
type linkage struct {
	outside        *outside        // nil for a module on its own
	arrival        func() *arrival // at the kernel, from main
	summaries      map[*cc.FunctionDefinition]*summary
	alwaysExpanded map[*cc.FunctionDefinition]bool
	outlineNames   ir.Names
}

type request struct {
	in         *module
	definition *cc.FunctionDefinition
}

// Translate returns a module for each unit, with the kernel, the other roots, and all that they call.
// The kernel's name may be empty. Calls of functions that no unit defines are left for the linker.
func Translate(units []*Unit, stored []*ir.Program, kernel string, roots []string) (_ []*ir.Program, warnings []string, _ error) {
	yieldWeak(units)
	defer supply(units, stored)()
	o := around(units, symbol{name: kernel}, len(roots) > 0 || len(stored) > 0)
	for _, u := range units {
		if u.definition(kernel) != nil {
			o.kernel = u.symbolNamed(kernel)
		}
	}
	link := &linkage{outside: o, arrival: sync.OnceValue(o.followMain), alwaysExpanded: map[*cc.FunctionDefinition]bool{}}
	for {
		programs, err := link.translate(units, kernel, roots)
		if shared, ok := errors.AsType[sharedStatic](err); ok {
			link.alwaysExpanded[shared.function] = true
			continue
		}
		for _, u := range units {
			warnings = append(warnings, u.warnings...)
		}
		return programs, warnings, err
	}
}

func (l *linkage) translate(units []*Unit, kernel string, roots []string) ([]*ir.Program, error) {
	l.summaries, l.outlineNames = map[*cc.FunctionDefinition]*summary{}, ir.Names{}
	modules := make([]*module, len(units))
	programs := make([]*ir.Program, len(units))
	for i, u := range units {
		programs[i] = &ir.Program{}
		modules[i] = &module{Unit: u, linkage: l, all: modules, program: programs[i], objects: map[string]*object{}}
	}
	shareAddresses(modules, kernel, len(roots) > 0)
	var pending []request
	for _, m := range modules {
		if fault := m.faultOfFunction(kernel); fault != nil && m.definition(kernel) == nil {
			return nil, fault
		}
		for _, definition := range m.definitions {
			if d := definition.Declarator; d.Name() == kernel || !isInternal(d) && slices.Contains(roots, d.Name()) {
				pending = append(pending, request{m, definition})
			}
		}
	}
	for done := map[request]bool{}; len(pending) > 0; pending = pending[1:] {
		m, name := pending[0].in, pending[0].definition.Declarator.Name()
		if done[pending[0]] {
			continue
		}
		done[pending[0]] = true
		funcs, err := m.translateFunction(pending[0].definition, name == kernel)
		if err != nil {
			return nil, err
		}
		m.program.Funcs = append(m.program.Funcs, funcs...)
		for _, f := range funcs {
			for call := range ir.Find[*ir.Call](f.Body) {
				if callee, found := m.resolve(call.Callee); found {
					pending = append(pending, callee)
				}
			}
		}
	}
	return programs, nil
}

// definerOf returns the module that gives a global its storage, or nil.
func (m *module) definerOf(name string) *module {
	if m.outside == nil {
		return nil
	}
	definer := m.outside.definer(m.symbolNamed(name))
	if i := slices.IndexFunc(m.all, func(other *module) bool { return other.Unit == definer }); i >= 0 {
		return m.all[i]
	}
	return nil
}

// resolve finds the definition that a call in m means.
func (m *module) resolve(name string) (request, bool) {
	if definition := m.definition(name); definition != nil {
		return request{m, definition}, true
	}
	if static, isExported := m.book.exported[name]; isExported {
		return static, true
	}
	for _, other := range m.all {
		if definition := other.definition(name); definition != nil && !isInternal(definition.Declarator) {
			return request{other, definition}, true
		}
	}
	return request{}, false
}

// faultOfAny returns why a function's definition was blanked out in one of the units, or nil.
func (m *module) faultOfAny(name string) *diag.Error {
	for _, other := range m.all {
		if fault := other.faultOfFunction(name); fault != nil {
			return fault
		}
	}
	return nil
}
