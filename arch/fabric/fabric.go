// Package fabric is a machine as the search sees it: a graph whose nodes each carry one value
// in a cycle, with tables of least delays and costs. It is derived from the netlist alone.
//
// Operand muxes are not nodes, since an operation owns those of its unit: a route ends at one
// of their inputs. A unit that can copy is a way through, from those inputs to its result.
//
// This package may change in any release.
package fabric

import (
	"slices"

	"cgramap/arch"
	"cgramap/opgraph"
)

// Node is an index into Fabric.Nodes.
type Node int32

// SiteID is an index into Fabric.Sites.
type SiteID int32

// Absent stands for a node or site that the fabric leaves out.
const Absent = -1

// A unit's ports are its operands and then its offset.
const (
	OffsetPort = arch.MaxOperands
	NumPorts   = OffsetPort + 1
)

// What a cycle of a node costs a route. Waiting in a register is the cheapest way to spend a cycle.
const (
	WaitCost     = 4
	linkCost     = 8
	muxCost      = 3
	wireCost     = 1 // a mux with one input is as scarce as that input, which has been paid for
	copyCost     = 20
	constantCost = 2
)

// Arc leads to or from Node, over Delay cycles.
type Arc struct {
	Node  Node
	Delay int32
}

// NodeInfo describes a node.
type NodeInfo struct {
	Resource   arch.ResourceID // NoResource for a unit's issue slot
	Site       SiteID          // the unit whose result or issue slot it is, or Absent
	Tile       int32           // row * cols + col
	Cost       int32
	OneReader  bool
	IsRegister bool
	Holds      bool
	Out, In    []Arc
}

// Site is a unit.
type Site struct {
	Unit arch.UnitID
	Tile int32
	// An operation takes Issue while it keeps the unit busy, and Result when it ends.
	// They are one node, taken once, if all of the unit's functions have the same timing.
	Issue, Result Node
	Ports         [NumPorts]*Target // nil for a port that the unit lacks
	Copies        []Copy
}

// Fabric is a machine, or the part of it in some tiles.
type Fabric struct {
	Machine *arch.Machine
	Nodes   []NodeInfo
	Sites   []Site
	NodeOf  []Node   // by ResourceID
	SiteOf  []SiteID // by UnitID
	Tables

	part            Part
	spreader        *spreader
	constantsTravel bool // some constant feeds more than units' ports
}

// Part is some of a machine. The zero value is all of it.
type Part struct {
	Tiles []bool // by TileIndex; nil stands for all
	Spare int    // of each tile's registers that hold, so many are left out, but never the last, a link or an operand's latch, which may be the only way
}

// Corner returns the tiles in the first rows and columns. On a mesh its fabric is that of a machine of this size.
func Corner(m *arch.Machine, rows, cols int) []bool {
	keep := make([]bool, m.Rows*m.Cols)
	for tile := range keep {
		keep[tile] = tile/m.Cols < rows && tile%m.Cols < cols
	}
	return keep
}

// Within returns the fabric of some tiles, with as many registers left out as in f.
func (f *Fabric) Within(keep []bool) *Fabric { return Of(f.Machine, Part{keep, f.part.Spare}) }

// Tiles returns how many tiles f has.
func (f *Fabric) Tiles() int {
	if f.part.Tiles == nil {
		return f.Machine.Rows * f.Machine.Cols
	}
	return len(slices.DeleteFunc(slices.Clone(f.part.Tiles), func(kept bool) bool { return !kept }))
}

// New returns the fabric of the tiles for which keep is true, or of all if keep is nil. It has no tables yet.
func New(m *arch.Machine, keep []bool) *Fabric { return Of(m, Part{Tiles: keep}) }

// Of returns the fabric of a part. It leaves out the links that come from other tiles alone.
func Of(m *arch.Machine, part Part) *Fabric {
	keep, spared, holding := part.Tiles, map[arch.Tile]int{}, map[arch.Tile]int{}
	for id := range m.Resources {
		if r := &m.Resources[id]; r.Holds {
			holding[r.Tile]++
		}
	}
	f := &Fabric{Machine: m, part: part, NodeOf: make([]Node, len(m.Resources)), SiteOf: make([]SiteID, len(m.Units))}
	kept := func(t arch.Tile) bool { return keep == nil || keep[TileIndex(m, t)] }
	isPort := make([]bool, len(m.Resources))
	for id := range m.Units {
		for port := range NumPorts {
			if mux := PortMux(&m.Units[id], port); mux != arch.NoResource {
				isPort[mux] = true
			}
		}
	}
	f.Nodes = make([]NodeInfo, 0, len(m.Resources))
	for id := range m.Resources {
		r := &m.Resources[id]
		f.NodeOf[id] = Absent
		if r.Kind == arch.Constant && slices.ContainsFunc(r.Readers, func(reader arch.ResourceID) bool { return !isPort[reader] }) {
			f.constantsTravel = true
		}
		isOwn := func(reader arch.ResourceID) bool { return m.Resources[reader].Tile == r.Tile }
		isLatched := func(reader arch.ResourceID) bool { return isPort[reader] && len(m.Resources[reader].Inputs) == 1 }
		if r.Holds && spared[r.Tile] < min(part.Spare, holding[r.Tile]-1) && slices.ContainsFunc(r.Readers, isOwn) && !slices.ContainsFunc(r.Readers, isLatched) {
			spared[r.Tile]++
			continue
		}
		isCutOff := keep != nil && IsRegisteredLink(m, r) && !slices.ContainsFunc(r.Inputs, func(input arch.ResourceID) bool { return kept(m.Resources[input].Tile) })
		if kept(r.Tile) && !isPort[id] && !isCutOff {
			f.NodeOf[id] = f.addNode(NodeInfo{
				Resource: arch.ResourceID(id), Site: Absent, Tile: TileIndex(m, r.Tile),
				Cost: baseCost(r), OneReader: r.OneReader, IsRegister: r.Kind == arch.Register, Holds: r.Holds,
			})
		}
	}
	for id := range m.Units {
		f.SiteOf[id] = Absent
		if kept(m.Units[id].Tile) {
			f.addSite(arch.UnitID(id))
		}
	}
	f.connect()
	f.spreader = f.newSpreader()
	return f
}

// TileIndex numbers the tiles row by row.
func TileIndex(m *arch.Machine, t arch.Tile) int32 { return int32(t.Row*m.Cols + t.Col) }

// IsRegisteredLink reports whether r is a register that only passes on what other tiles send.
func IsRegisteredLink(m *arch.Machine, r *arch.Resource) bool {
	return r.Kind == arch.Register && !r.Holds && !slices.ContainsFunc(r.Inputs, func(input arch.ResourceID) bool { return m.Resources[input].Tile == r.Tile })
}

// PortMux returns the mux of a unit's port, or NoResource.
func PortMux(u *arch.Unit, port int) arch.ResourceID {
	switch {
	case port == OffsetPort:
		return u.Offset
	case port < len(u.Operands):
		return u.Operands[port]
	}
	return arch.NoResource
}

func baseCost(r *arch.Resource) int32 {
	switch {
	case r.Kind == arch.Result:
		return copyCost
	case r.Kind == arch.Constant:
		return constantCost
	case r.Holds:
		return WaitCost
	case r.Kind == arch.Register:
		return linkCost
	case len(r.Inputs) == 1:
		return wireCost
	}
	return muxCost
}

func (f *Fabric) addNode(info NodeInfo) Node {
	f.Nodes = append(f.Nodes, info)
	return Node(len(f.Nodes) - 1)
}

func (f *Fabric) addSite(id arch.UnitID) {
	unit, siteID := &f.Machine.Units[id], SiteID(len(f.Sites))
	site := Site{Unit: id, Tile: TileIndex(f.Machine, unit.Tile), Result: f.NodeOf[unit.Result], Copies: copies(f.Machine, unit)}
	site.Issue, f.Nodes[site.Result].Site = site.Result, siteID
	if !hasOneTiming(unit) {
		site.Issue = f.addNode(NodeInfo{Resource: arch.NoResource, Site: siteID, Tile: site.Tile, Cost: copyCost})
		f.Nodes[site.Result].Cost = WaitCost
	}
	for port := range NumPorts {
		if mux := PortMux(unit, port); mux != arch.NoResource {
			site.Ports[port] = f.target(&site, mux)
		}
	}
	f.SiteOf[id] = siteID
	f.Sites = append(f.Sites, site)
}

func hasOneTiming(u *arch.Unit) bool {
	var first arch.Timing
	for f := range arch.Function(arch.NumFunctions) {
		if timing := u.Timing(f); u.Has(f) && first.Busy == 0 {
			first = timing
		} else if u.Has(f) && timing != first {
			return false
		}
	}
	return first.Busy == 1
}

// connect fills In and Out, each from one block of memory so that a search reads them in order.
func (f *Fabric) connect() {
	var arcs []Arc
	ends := make([]int, len(f.Nodes))
	for n := range Node(len(f.Nodes)) {
		arcs = f.appendInputs(arcs, n)
		ends[n] = len(arcs)
	}
	fanout := make([]int, len(f.Nodes))
	for _, arc := range arcs {
		fanout[arc.Node]++
	}
	outs := make([]Arc, len(arcs))
	start := 0
	for n := range f.Nodes {
		f.Nodes[n].In, start = arcs[start:ends[n]], ends[n]
		f.Nodes[n].Out, outs = outs[:0:fanout[n]], outs[fanout[n]:]
	}
	for n := range Node(len(f.Nodes)) {
		for _, arc := range f.Nodes[n].In {
			f.Nodes[arc.Node].Out = append(f.Nodes[arc.Node].Out, Arc{n, arc.Delay})
		}
	}
}

func (f *Fabric) appendInputs(arcs []Arc, n Node) []Arc {
	info := &f.Nodes[n]
	if info.Site != Absent {
		return f.appendCopyInputs(arcs, n, &f.Sites[info.Site])
	}
	r := &f.Machine.Resources[info.Resource]
	var delay int32
	if r.Kind == arch.Register {
		delay = 1
	}
	for _, input := range r.Inputs {
		if from := f.NodeOf[input]; from != Absent {
			arcs = append(arcs, Arc{from, delay})
		}
	}
	if r.Holds {
		arcs = append(arcs, Arc{n, 1})
	}
	return arcs
}

func (f *Fabric) appendCopyInputs(arcs []Arc, n Node, site *Site) []Arc {
	if len(site.Copies) == 0 {
		return arcs
	}
	delay := int32(f.Machine.Units[site.Unit].Timing(site.Copies[0].Function).Delay)
	if n != site.Issue {
		return append(arcs, Arc{site.Issue, delay})
	}
	if site.Issue != site.Result {
		delay = 0
	}
	start := len(arcs)
	for _, c := range site.Copies {
		for _, from := range site.Ports[c.Port].Inputs {
			if arc := (Arc{from, delay}); !f.IsConstant(from) && !slices.Contains(arcs[start:], arc) {
				arcs = append(arcs, arc)
			}
		}
	}
	return arcs
}

// ResourceOf returns the resource by which users know a node. For a unit's issue slot that is its result.
func (f *Fabric) ResourceOf(n Node) arch.ResourceID {
	if site := f.Nodes[n].Site; site != Absent {
		n = f.Sites[site].Result
	}
	return f.Nodes[n].Resource
}

// IsConstant reports whether n is one of the machine's constants.
func (f *Fabric) IsConstant(n Node) bool {
	id := f.Nodes[n].Resource
	return id != arch.NoResource && f.Machine.Resources[id].Kind == arch.Constant
}

// Copy is a way for a unit to pass on the word at one of its ports.
type Copy struct {
	Port     int
	Function arch.Function
	// A unit without mov combines the word with a constant of 0, which arrives at the other of its first two ports.
	Zero arch.ResourceID
}

// copies returns the ways in which a unit can pass a word on.
func copies(m *arch.Machine, u *arch.Unit) []Copy {
	if u.Bits < m.IntegerBits() {
		return nil
	}
	if mov := arch.FunctionOf(opgraph.Mov); u.Timing(mov).Busy == 1 {
		return []Copy{{Port: 0, Function: mov, Zero: arch.NoResource}}
	}
	for _, op := range []opgraph.Opcode{opgraph.Or, opgraph.Xor, opgraph.Add} {
		if u.Timing(arch.FunctionOf(op)).Busy != 1 {
			continue
		}
		var found []Copy
		for port := range 2 {
			if zeros := ownConstants(m, u, u.Operands[1-port]); len(zeros) > 0 {
				found = append(found, Copy{Port: port, Function: arch.FunctionOf(op), Zero: zeros[0]})
			}
		}
		return found
	}
	return nil
}

// ownConstants returns the constants at a mux that nothing but u can read.
func ownConstants(m *arch.Machine, u *arch.Unit, mux arch.ResourceID) []arch.ResourceID {
	var own []arch.ResourceID
	for _, input := range m.Resources[mux].Inputs {
		r := &m.Resources[input]
		if r.Kind == arch.Constant && !slices.ContainsFunc(r.Readers, func(reader arch.ResourceID) bool {
			return reader != u.Offset && !slices.Contains(u.Operands, reader)
		}) {
			own = append(own, input)
		}
	}
	return own
}
