// This file gives what a driver needs in order to stand in a kernel's place.

package frontend

import (
	"slices"

	"cgramap/frontend/internal/cfront"
	"cgramap/frontend/ir"
	"cgramap/frontend/ir/cdecl"
	"cgramap/frontend/ir/fieldpath"
)

// globalSource is where a global came from. Linking may give it another name.
type globalSource struct {
	symbol string
	unit   *cfront.Unit // nil for IR
}

// noteGlobals takes the modules before they are linked: first one for each unit, and then those that were IR.
func (k *Kernel) noteGlobals(modules []*ir.Program) {
	k.globals = map[*ir.Array]globalSource{}
	for i, module := range modules {
		for _, a := range module.Globals {
			from := globalSource{symbol: fieldpath.Of(a.Name).Root()}
			if i < len(k.units) {
				from.unit = k.units[i]
			}
			k.globals[a] = from
		}
	}
}

// Interface returns the kernel's declarations in C, or nil if it came from IR.
func (k *Kernel) Interface() *cdecl.Interface {
	var globals []cdecl.Global
	var homes []*cfront.Unit
	for _, a := range k.lineage().written.Globals {
		name := fieldpath.Of(a.Name).Root()
		if from, isKnown := k.globals[a]; isKnown && a.Storage != ir.Local && !slices.ContainsFunc(globals, func(g cdecl.Global) bool { return g.Name == name }) {
			globals, homes = append(globals, cdecl.Global{Name: name, Symbol: from.symbol}), append(homes, from.unit)
		}
	}
	return cfront.Interface(k.units, k.Name(), globals, homes, k.lineage().written.Kernel().Pointers.Inputs)
}

// Program returns the host program's IR, which must not be changed.
func (h *Host) Program() *ir.Program { return h.program }
