package driver

import (
	"errors"
	"strings"
	"time"

	"cgramap/sim/trace"

	"cgramap/arch"
	"cgramap/frontend"
	"cgramap/frontend/lower"
	"cgramap/internal/backend"
	"cgramap/mapper"
	"cgramap/opgraph"
)

// Program is a kernel mapped onto a machine: a configuration for each loop, and a host program that launches them.
type Program struct {
	Kernel    Kernel // before any pass
	Target    backend.Target
	Host      *frontend.Host   // nil for a graph
	Regrouped *frontend.Kernel // with FastMath, what the array is compared with
	// IsUnguarded marks a host program of version 1, which is only right for arrays that are apart.
	IsUnguarded bool
	Loops       []Loop

	// Only Map sets the rest: a saved program has none of it.
	Kept       []lower.Loop
	Auto       *Auto
	MapTime    time.Duration
	cached     cachedSimulation
	lowerAgain func(visit func(Stage) error) error
}

// Loop is a loop on the array.
type Loop struct {
	Name    string
	Graph   *opgraph.Graph // as legalised
	Config  arch.Program
	Nodes   []Node
	Mapping *mapper.Mapping // nil for a saved program
	// IsVerified says that tuning has run these very bits, in the program without pragmas, with the right result.
	IsVerified bool
}

// Node is the place of one of a graph's operations.
type Node struct {
	Slot         arch.Slot
	Name, Opcode string
	Line         int // in the source, which a saved graph does not keep
}

func newLoop(name string, m *mapper.Mapping, t backend.Target) (Loop, error) {
	config, err := t.Encode(m)
	if err != nil {
		return Loop{}, err
	}
	loop := Loop{Name: name, Graph: new(*m.Graph), Config: *config, Mapping: m}
	loop.Graph.Name = name // equal loops share a mapping
	for _, p := range m.Placement {
		n := &m.Graph.Nodes[p.Node]
		loop.Nodes = append(loop.Nodes, Node{arch.Slot{Unit: p.Unit, Context: p.Cycle % m.II}, n.Name, m.Machine.FunctionName(p.Function), n.Line})
	}
	return loop, nil
}

// Configs returns the loops as a chip gets them.
func (p *Program) Configs() []backend.Loop {
	loops := make([]backend.Loop, len(p.Loops))
	for i := range p.Loops {
		loops[i] = backend.Loop{Name: p.Loops[i].Name, Config: &p.Loops[i].Config}
	}
	return loops
}

// GraphStages returns the loops after lowering and after each graph pass. It runs those again, which is cheap beside mapping.
func (p *Program) GraphStages() (stages []Stage, err error) {
	if p.lowerAgain == nil {
		return nil, errors.New("a saved program keeps neither its source nor its whole routes; map the kernel again")
	}
	if given, isGraph := p.Kernel.(*Graph); isGraph {
		stages = []Stage{{Pass: Lowering, Graphs: []*opgraph.Graph{given.Graph}}}
	}
	err = p.lowerAgain(func(stage Stage) error {
		stages = append(stages, stage)
		return nil
	})
	return stages, err
}

// File returns the base name of the file that a C kernel's loop is in. A saved program keeps a loop's id only as its name.
func (l *Loop) File() string { return l.Name[:max(strings.LastIndex(l.Name, ":"), 0)] }

// Traced returns the loops as a trace names their operations.
func (p *Program) Traced() (loops []trace.Loop) {
	for _, loop := range p.Loops {
		arrays, traced := map[arch.Slot]string{}, trace.Loop{Name: loop.Name}
		for _, patch := range loop.Config.Arrays {
			arrays[patch.Slot] = patch.Name
		}
		for _, n := range loop.Nodes {
			traced.Nodes = append(traced.Nodes, trace.Node{Slot: n.Slot, Name: n.Name, Line: n.Line, Array: arrays[n.Slot]})
		}
		loops = append(loops, traced)
	}
	return loops
}
