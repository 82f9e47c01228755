// This file is the stored form of a program. docs/guide/commands.md describes it.

package cgramap

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"cgramap/arch"
	"cgramap/frontend"
	"cgramap/frontend/ir/cdecl"
	"cgramap/internal/backend"
	"cgramap/internal/diag"
	"cgramap/internal/driver"
	"cgramap/internal/files/jsonfile"
	"cgramap/internal/files/textfile"
	"cgramap/opgraph"
)

const (
	savedFormat  = "cgramap program"
	savedVersion = 2
)

// savedHeader keeps its keys in every version.
type savedHeader struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

type savedProgram struct {
	savedHeader
	Machine     machineFile       `json:"machine"`
	Kernel      savedKernel       `json:"kernel"`
	Seed        uint64            `json:"seed"`
	Trips       int               `json:"trips,omitempty"`
	Regrouped   string            `json:"regrouped,omitempty"`
	Host        string            `json:"host,omitempty"`
	Unguarded   bool              `json:"unguarded,omitempty"`
	Routines    []backend.Routine `json:"routines"`
	Blocks      []savedBlock      `json:"blocks"` // in the order of their contexts
	Unrolled    []string          `json:"unrolled,omitempty"`
	Tiling      *Tiling           `json:"tiling,omitempty"`
	Unpipelined []HostLoop        `json:"unpipelined,omitempty"`
	HostCode    []HostLoop        `json:"host_code,omitempty"`
	HostLoops   []HostLoop        `json:"host_loops"`
}

// savedKernel holds either IR or DOT.
type savedKernel struct {
	Name string `json:"name"`
	IR   string `json:"ir,omitempty"`
	DOT  string `json:"dot,omitempty"`
	// Declarations are kept beside the IR, for a machine that has drivers.
	Declarations *cdecl.Interface `json:"declarations,omitempty"`
}

type savedBlock struct {
	Loop
	Graph  opgraph.Stored `json:"graph"` // as legalised
	IsCold bool           `json:"cold,omitempty"`
	First  int            `json:"first,omitempty"` // of a later part of a straight block, its first cycle in the whole
}

// Encode returns the program as a file that LoadProgram reads. It needs neither the kernel's file nor the machine's.
func (p *Program) Encode() ([]byte, error) {
	compiled := p.compiled
	file := savedProgram{
		savedHeader: savedHeader{savedFormat, savedVersion}, Machine: p.machine.file, Kernel: savedKernel{Name: p.kernel.Name, Declarations: p.declarations()},
		Seed: p.inputs.Seed, Trips: p.inputs.Trips, HostLoops: p.hostLoops, Unguarded: compiled.IsUnguarded,
		Routines: compiled.Routines, Unrolled: p.unrolled, Tiling: p.tiling, Unpipelined: p.unpipelined, HostCode: p.hostCode,
	}
	switch k := compiled.Kernel.(type) {
	case *driver.C:
		file.Kernel.IR, file.Host = k.Written.IR(), compiled.Host.IR()
	case *driver.Graph:
		file.Kernel.DOT = k.Graph.DOT()
	}
	if compiled.Regrouped != nil {
		file.Regrouped = compiled.Regrouped.IR()
	}
	for i, b := range compiled.Blocks {
		file.Blocks = append(file.Blocks, savedBlock{p.blocks[i], opgraph.Stored{Graph: b.Graph}, b.IsCold, b.Part.First})
	}
	text, err := json.Marshal(file)
	return append(text, '\n'), err
}

func isSavedProgram(text string) bool {
	var header struct{ Format string }
	return strings.HasPrefix(strings.TrimSpace(text), "{") && json.Unmarshal([]byte(text), &header) == nil && header.Format == savedFormat
}

// LoadProgram reads a file that holds what Encode returned.
func LoadProgram(path string) (*Program, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	return parseProgram(path, text)
}

// ParseProgram is LoadProgram for text in memory. name stands for it in messages.
func ParseProgram(name, text string) (*Program, error) { return parseProgram(name, textfile.Of(text)) }

func parseProgram(path, text string) (*Program, error) {
	var header savedHeader
	switch err := json.Unmarshal([]byte(text), &header); {
	case err != nil:
		fault := jsonfile.Fault(path, text, err)
		fault.Cause = "this is not a whole saved program: " + fault.Cause
		return nil, fault.WithHint("%s saves one", diag.Save)
	case header.Format != savedFormat:
		return nil, diag.Errorf(diag.Pos{File: path}, "this is not a saved program").WithHint("%s saves one", diag.Save)
	case header.Version < 1 || header.Version > savedVersion:
		return nil, diag.Errorf(diag.Pos{File: path}, "this is a program of version %d, and this cgramap reads up to version %d", header.Version, savedVersion).
			WithHint("map the kernel again, or install the cgramap that wrote it")
	}
	if err := jsonfile.CheckItems(path, text); err != nil {
		return nil, err
	}
	p, err := decodeProgram([]byte(text))
	if err != nil {
		return nil, diag.Errorf(diag.Pos{File: path}, "the saved program is damaged: %v", err).WithHint("map the kernel again")
	}
	return p, nil
}

func decodeProgram(text []byte) (p *Program, err error) {
	var file savedProgram
	if err := json.Unmarshal(text, &file); err != nil {
		return nil, errors.New(jsonfile.Fault("", string(text), err).Cause)
	}
	compiled := &driver.Program{}
	p = &Program{compiled: compiled, inputs: Inputs{Seed: file.Seed, Trips: file.Trips}, hostLoops: file.HostLoops, unrolled: file.Unrolled, tiling: file.Tiling, unpipelined: file.Unpipelined, hostCode: file.HostCode}
	if p.machine, err = file.Machine.parse(); err != nil {
		return nil, err
	}
	if file.Version == 1 {
		if err := file.migrate(text, p.machine.Machine); err != nil {
			return nil, err
		}
	}
	if compiled.Kernel, compiled.Host, err = file.decodeKernel(); err != nil {
		return nil, err
	}
	if p.declared = file.Kernel.Declarations; p.declared != nil {
		if err := p.declared.Validate(); err != nil {
			return nil, err
		}
	}
	p.kernel = &Kernel{Name: file.Kernel.Name, source: compiled.Kernel}
	compiled.Target, compiled.IsUnguarded = driver.TargetOf(p.machine.Machine), file.Unguarded
	if file.Regrouped != "" {
		if compiled.Regrouped, err = frontend.ParseIR("its regrouped kernel", file.Regrouped); err != nil {
			return nil, err
		}
	}
	compiled.Routines = file.Routines
	device, err := compiled.Target.Load(compiled.Routines)
	if err != nil {
		return nil, err
	}
	loaded := device.Work()
	if len(loaded) != len(file.Blocks) {
		return nil, fmt.Errorf("it describes %d blocks, and its configurations have %d", len(file.Blocks), len(loaded))
	}
	for i, b := range file.Blocks {
		nodes, err := b.nodes(p.machine.Machine, loaded[i].Contexts)
		if err != nil {
			return nil, fmt.Errorf("loop %s: %w", b.Name, err)
		}
		p.blocks = append(p.blocks, b.Loop)
		compiled.Blocks = append(compiled.Blocks, driver.Block{
			Block: backend.Block{IsLoop: loaded[i].IsLoop, Part: backend.Part{First: b.First, Cycles: b.II}}, Name: b.Name, IsCold: b.IsCold, Graph: b.Graph.Graph, Nodes: nodes,
		})
	}
	blocks := compiled.Blocks
	for _, r := range compiled.Routines {
		for i := 0; p.machine.OpenEdge != nil && i < len(r.Kernel.Blocks); i++ {
			blocks[0].Nodes, blocks = driver.LabelledNodes(r.Kernel, i), blocks[1:]
		}
	}
	return p, nil
}

func (f *savedProgram) decodeKernel() (driver.Kernel, *frontend.Host, error) {
	if f.Kernel.DOT != "" {
		if f.Kernel.IR+f.Host+f.Regrouped != "" {
			return nil, nil, errors.New("its kernel is both a graph and IR")
		}
		source, err := readGraph("its graph", f.Kernel.DOT, 0)
		source.File = f.Kernel.Name
		return source, nil, err
	}
	kernel, err := frontend.ParseIR("its kernel", f.Kernel.IR)
	if err != nil {
		return nil, nil, err
	}
	host, err := frontend.ParseHost("its host program", f.Host)
	return &driver.C{Written: kernel}, host, err
}

// nodes returns the slots of a loop's operations. It refuses a description that contradicts the machine, or the contexts of the loop's own bits.
func (l *savedBlock) nodes(m *arch.Machine, contexts int) (nodes []driver.Node, _ error) {
	if l.Graph.Graph == nil {
		return nil, errors.New("it has no graph")
	}
	if l.II != contexts || contexts < 1 {
		return nil, fmt.Errorf("its II is %d, and its configuration has %d contexts", l.II, contexts)
	}
	units := map[string]arch.UnitID{}
	for id := range m.Units {
		units[m.Units[id].Name] = arch.UnitID(id)
	}
	for _, p := range l.Placement {
		unit, exists := units[p.Unit]
		if !exists || p.Row < 0 || p.Row >= m.Rows || p.Col < 0 || p.Col >= m.Cols || p.Cycle < 0 {
			return nil, fmt.Errorf("%q lies outside the array", p.Name)
		}
		nodes = append(nodes, driver.Node{Slot: arch.Slot{Unit: unit, Context: p.Cycle % l.II}, Name: p.Name, Opcode: p.Opcode, Line: p.Line})
	}
	return nodes, nil
}
