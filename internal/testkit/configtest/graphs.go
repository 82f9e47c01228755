package configtest

import (
	"cgramap/arch"
	"cgramap/internal/testkit/graphtest"
	"cgramap/opgraph"
)

// GraphsFor returns options for random graphs that keep to the opcodes and types that m has.
func GraphsFor(m *arch.Machine) graphtest.Options {
	if m.Bits == 64 {
		return graphtest.Options{}
	}
	o := graphtest.Options{Opcodes: []opgraph.Opcode{opgraph.Select, opgraph.Phi, opgraph.Cast}}
	o.Masks = !m.Has(opgraph.Rem, opgraph.I32) // a remainder would take far more operations than the graph has
	for _, op := range opgraph.Opcodes() {
		for i := range m.Units {
			if m.Units[i].Has(arch.FunctionOf(op)) {
				o.Opcodes = append(o.Opcodes, op)
				break
			}
		}
	}
	for _, t := range opgraph.Types() {
		if t.Bits() <= m.Bits && !t.IsFloat() {
			o.Types = append(o.Types, t)
		}
	}
	return o
}
