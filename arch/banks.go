package arch

import "cgramap/opgraph"

// BankLayout returns how the machine's words lie in its banks, whether those are a scratchpad's or not.
func (m *Machine) BankLayout() opgraph.Banks {
	if p := m.Scratchpad; p != nil {
		return opgraph.Banks{Count: p.Banks, WordBytes: p.WordBytes, IsScratchpad: true}
	}
	return opgraph.Banks{Count: m.Banks, WordBytes: opgraph.PackedBits / 8}
}
