// Package configtest helps to test configurations: it draws graphs that a machine can run, and damages bits.
//
// This package may change in any release.
package configtest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/arch"
	"cgramap/opgraph"
)

// Operation is one operation of a configuration, with what surrounds it.
type Operation struct {
	*arch.Operation
	Machine *arch.Machine
	Config  *arch.Config
	Context *arch.Context
	Unit    *arch.Unit
}

// Corrupt returns the bits after damage has changed each operation of an opcode.
func Corrupt(t testing.TB, m *arch.Machine, bits arch.Bitstream, opcode opgraph.Opcode, damage func(Operation)) arch.Bitstream {
	t.Helper()
	config, err := m.Decode(bits)
	require.NoError(t, err)
	for number := range config.Contexts {
		context := &config.Contexts[number]
		for id := range context.Operations {
			if op := &context.Operations[id]; op.Function == arch.FunctionOf(opcode) {
				damage(Operation{op, m, config, context, &m.Units[id]})
			}
		}
	}
	damaged, err := m.Encode(config)
	require.NoError(t, err)
	require.NotEqual(t, bits, damaged, "nothing was corrupted")
	return damaged
}
