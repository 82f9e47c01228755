// This file leads from a kernel back to its C files, so that another compiler can build them.

package frontend

import "slices"

// Origin returns what [Compile] was given. There are no sources if any was IR.
func (k *Kernel) Origin() ([]Source, Options) {
	if len(k.units) != len(k.sources) {
		return nil, Options{}
	}
	return slices.Clone(k.sources), k.options
}

// Declaration is a global or a function that one C file has at file scope.
type Declaration struct {
	Source  int // an index into the sources of [Kernel.Origin]
	Static  bool
	Defined bool
}

// Declarations returns the files that declare a global, or define a function, of this name.
func (k *Kernel) Declarations(name string) (all []Declaration) {
	for i, unit := range k.units {
		if declared, static, defined := unit.Declares(name); declared {
			all = append(all, Declaration{i, static, defined})
		}
	}
	return all
}
