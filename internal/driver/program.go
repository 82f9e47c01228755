package driver

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"cgramap/arch"
	"cgramap/arch/openedge"
	"cgramap/frontend"
	"cgramap/frontend/lower"
	"cgramap/frontend/region"
	"cgramap/frontend/tiling"
	"cgramap/internal/backend"
	"cgramap/internal/diag"
	"cgramap/opgraph"
	"cgramap/sim/trace"
)

// Program is a kernel mapped onto a machine: the configuration of each routine, and a host program that launches them.
type Program struct {
	Kernel    Kernel // before any pass
	Target    backend.Target
	Host      *frontend.Host   // nil for a graph
	Regrouped *frontend.Kernel // with FastMath, what the array is compared with
	// IsUnguarded marks a host program of version 1, which is only right for arrays that are apart.
	IsUnguarded bool
	Routines    []backend.Routine
	Blocks      []Block // as a device numbers them

	// Only Map sets the rest: a saved program has none of it.
	Kept, Unpipelined []lower.Loop
	Left              []region.Left
	Tiling            tiling.Report
	Unrolled          []diag.Pos // the tiny loops that were unrolled without a pragma
	Auto              *Auto
	MapTime           time.Duration
	routines          []region.ID      // of those that are more than one loop
	from              Kernel           // what was compiled
	rolled            *Program         // what Unrolled has beaten
	beforeLoops       *frontend.Kernel // as in Lowered
	cached            cachedSimulation
	lowerAgain        func(visit func(Stage) error) error
}

// Block is a loop or a straight block on the array.
type Block struct {
	backend.Block                // of which a saved program has neither the Mapping nor the Placement
	Name          string         // a straight block's is file:line/bN, where N is its index in Program.Blocks
	IsCold        bool           // ordinary data never reaches it
	Graph         *opgraph.Graph // as legalised
	Nodes         []Node

	// A saved program has none of the rest.
	Variables []opgraph.Variable // of its routine
	// IsVerified says that tuning has run this very mapping, in the program without pragmas, with the right result.
	IsVerified bool
	plain      *opgraph.Graph // before legalisation
	inStage    int            // an index into Stage.Graphs
}

// Node is the place of one of a graph's operations.
type Node struct {
	Slot         arch.Slot
	Name, Opcode string
	Line         int // in the source, which a saved graph does not keep
}

// add encodes a routine, whose graphs stand in a Stage from firstGraph on.
func (p *Program) add(r *opgraph.Routine, placed backend.Mapped, firstGraph int) error {
	routine, blocks, err := placed.Encode()
	if err != nil {
		return err
	}
	routine.Name = r.Blocks[0].Graph.Name
	p.Routines = append(p.Routines, routine)
	for i, encoded := range blocks {
		source := &r.Blocks[encoded.Part.Block]
		b := Block{
			Block: encoded, Name: source.Graph.Name, IsCold: source.IsCold, Graph: new(*source.Graph),
			Variables: r.Variables, plain: source.Graph, inStage: firstGraph + int(encoded.Part.Block),
		}
		if !b.IsLoop {
			place, _, _ := strings.Cut(b.Name, "/")
			b.Name = fmt.Sprint(place, "/b", len(p.Blocks))
		}
		if b.Mapping != nil {
			b.Graph, b.Nodes = new(*b.Mapping.Graph), b.mappedNodes()
		} else {
			b.Nodes = LabelledNodes(routine.Kernel, i)
		}
		b.Graph.Name = b.Name // equal loops share a mapping
		p.Blocks = append(p.Blocks, b)
	}
	return nil
}

func (b *Block) mappedNodes() (nodes []Node) {
	m := b.Mapping
	for _, placed := range m.Placement {
		if n, context := &m.Graph.Nodes[placed.Node], placed.Cycle%m.II-b.Part.First; context >= 0 && context < b.Part.Cycles {
			nodes = append(nodes, Node{arch.Slot{Unit: placed.Unit, Context: context}, n.Name, m.Machine.FunctionName(placed.Function), n.Line})
		}
	}
	return nodes
}

// LabelledNodes returns the operations of one of a kernel's blocks. A context is an index into the block's instructions.
func LabelledNodes(k *openedge.Kernel, block int) (nodes []Node) {
	for context, pc := range k.Blocks[block].Instructions {
		for cell, label := range k.Labels[pc] {
			if opcode := openedge.Decode(k.Words[pc][cell]).Opcode; opcode != openedge.NOP {
				nodes = append(nodes, Node{arch.Slot{Unit: arch.UnitID(cell), Context: context}, label.Name, opcode.String(), label.Line})
			}
		}
	}
	return nodes
}

// GraphIn returns a block's graph in one of [Program.GraphStages].
func (b *Block) GraphIn(s Stage) *opgraph.Graph { return s.Graphs[b.inStage] }

// GraphStages returns the blocks after lowering and after each graph pass. It runs those again, which is cheap beside mapping.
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

// File returns the base name of the file that a C kernel's block is in. A saved program keeps a loop's id only as its name.
func (b *Block) File() string { return fileOf(b.Name) }

func fileOf(block string) string { return block[:max(strings.LastIndex(block, ":"), 0)] }

// regions lists those of all routines.
func (p *Program) regions() (regions []arch.Program) {
	for _, r := range p.Routines {
		regions = append(regions, r.Regions...)
	}
	return regions
}

// Traced returns the blocks as a trace names their operations. An access gets the array that its configuration names, whatever its graph says.
func (p *Program) Traced() (blocks []trace.Block) {
	regions := p.regions()
	device, err := p.Target.Load(p.Routines)
	if err != nil { // a simulation then fails before its first cycle
		return nil
	}
	firstFree := make([]int, len(regions)) // context
	for i, work := range device.Work() {
		arrays, traced := map[arch.Slot]string{}, trace.Block{Name: p.Blocks[i].Name}
		for _, patch := range regions[work.Region].Arrays {
			arrays[arch.Slot{Unit: patch.Unit, Context: patch.Context - firstFree[work.Region]}] = patch.Name
		}
		for _, n := range p.Blocks[i].Nodes {
			traced.Nodes = append(traced.Nodes, trace.Node{Slot: n.Slot, Name: n.Name, Line: n.Line, Array: arrays[n.Slot]})
		}
		firstFree[work.Region] += work.Contexts
		blocks = append(blocks, traced)
	}
	return blocks
}
