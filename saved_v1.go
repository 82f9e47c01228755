// This file brings a saved program of version 1 up to date. That had a list of loops, each with its own bits in an older layout.

package cgramap

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"cgramap/arch"
	"cgramap/frontend"
	"cgramap/internal/backend"
	"cgramap/internal/files/jsonfile"
	"cgramap/opgraph"
)

// migrate fills in what f has not got from the text.
func (f *savedProgram) migrate(text []byte, m *arch.Machine) error {
	var old struct {
		Loops []struct {
			savedBlock
			Program struct {
				arch.Program
				Bits []uint32 `json:"bits"`
			} `json:"program"`
		} `json:"loops"`
	}
	err := json.Unmarshal(text, &old)
	if err != nil {
		return errors.New(jsonfile.Fault("", string(text), err).Cause)
	}
	var graphs []*opgraph.Graph
	f.Blocks, f.Routines = nil, nil
	for _, loop := range old.Loops {
		region := loop.Program.Program
		if region.Bits, err = m.MigrateBits(loop.Program.Bits); err != nil {
			return fmt.Errorf("loop %s: %w", loop.Name, err)
		}
		f.Blocks, f.Routines = append(f.Blocks, loop.savedBlock), append(f.Routines, backend.Routine{Name: loop.Name, Regions: []arch.Program{region}})
		graphs = append(graphs, cmp.Or(loop.Graph.Graph, &opgraph.Graph{}))
	}
	if f.Kernel.DOT != "" {
		return nil
	}
	kernel, err := frontend.ParseIR("its kernel", f.Kernel.IR)
	if err != nil {
		return err
	}
	host, err := kernel.MigrateHost("its host program", f.Host, graphs)
	if err != nil {
		return err
	}
	f.Host, f.Unguarded = host.IR(), true
	return nil
}
