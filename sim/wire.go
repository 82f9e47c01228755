// This file turns a configuration into flat steps, so that a cycle costs only what is in use.
//
// Every word that outlasts an instant has a cell: each register, each context's constant, each operation's
// value, and each stage of a unit's pipeline. Within a context a chain of muxes is a wire,
// so it is followed once, here, to the cell that drives it.

package sim

import (
	"fmt"

	"cgramap/arch"
	"cgramap/opgraph"
)

// cell is a pointer, and not an index, to spare each cycle some hundred bounds checks.
type cell = *opgraph.Word

// circuit is what a configuration makes of a machine.
type circuit struct {
	blocks  []*block
	blockAt []*block // by context
	ports   []port   // the loads and stores
	outputs map[arch.Slot]*output
}

// block is wired as a ring of its contexts. Those of a straight block never come round again.
type block struct {
	Tally
	number       int
	last, stages int // the context that ends it, and its Stages
	contexts     []wiring
	pipelines    []cell  // empty when the block starts
	deciding     []*step // those with decisions
}

// wiring is one context's work in a cycle.
type wiring struct {
	config *arch.Context
	steps  []*step // each after those whose value it reads in the same cycle

	// The clock edge: what the controller takes, the registers' moves, those that need a live result, and the units' pipelines.
	condition, count, highCount cell
	moves                       []move
	gated                       []gatedMove
	shifts                      []move

	links    []arch.ResourceID            // the registers that it fills and that cannot hold
	finishes map[arch.ResourceID]*started // by result
	cycles   int64                        // since Load, without stalls
	drivers  []cell                       // by ResourceID; nil until a probe asks for a word
}

type gatedMove struct {
	move
	isLive cell
}

// output is the latch from which the host reads an output operation's last word.
type output struct {
	word      opgraph.Word
	delivered bool
}

// step is an operation with its operands found.
type step struct {
	evaluate      opgraph.EvalFunc // nil for an operation that reaches memory, the host or the controller
	stage         int
	live, skipped int64           // the times since Load that it was live, and that its predicate was false then
	edges         [2]opgraph.Word // the bits of the first two operands that have ever differed from the bit below
	warmUp        int             // the iterations in which some operand reads its initial word
	operands      [arch.MaxOperands]cell
	initial       [arch.MaxOperands]cell
	isLive        opgraph.Word // 1 or 0, in this cycle
	offset        cell
	value         cell
	form          opgraph.Form
	predicate     int8      // the operand that is one, or noPredicate
	isWatched     bool      // some decision has not yet gone both ways
	at            arch.Slot // whose context counts from its block's first
	config        *arch.Operation
	output        *output
	decisions     []decision
	stores        bool
	isPacked      bool
	isAway        bool             // it is a load that waits for main memory in this cycle
	isShort       bool             // its address has 16 bits
	window        opgraph.Elements // the words of memory that an access can reach in this launch
}

// port is a load or store, with its place in the region.
type port struct {
	arch.Slot
	step *step
}

const noPredicate = -1

// started is an operation on its way through its unit.
type started struct {
	*step
	result, isLive cell // the ends of its pipeline: the step's own cells if it is combinational
}

type wirer struct {
	circuit
	*Array
	zero cell // never written

	// The state of the walk through one context of one block.
	block   *block
	starts  map[arch.Slot]*started
	number  int
	visits  []visit // by ResourceID
	drivers []cell
}

type visit uint8

const (
	unvisited visit = iota
	visiting
	visited
)

func wire(a *Array, config *arch.Config) (circuit, error) {
	resources := len(a.machine.Resources)
	w := &wirer{
		circuit: circuit{outputs: map[arch.Slot]*output{}}, Array: a, zero: new(opgraph.Word),
		visits: make([]visit, resources), drivers: make([]cell, resources),
	}
	blocks, err := config.Blocks()
	for i := 0; i < len(blocks) && err == nil; i++ {
		b := blocks[i]
		w.block = &block{Tally: Tally{Block: b}, number: i, last: b.Last(), stages: int(config.Contexts[b.Last()].Stages)}
		for number := range b.Contexts {
			w.block.contexts = append(w.block.contexts, wiring{config: &config.Contexts[b.First+number], finishes: map[arch.ResourceID]*started{}})
			w.blockAt = append(w.blockAt, w.block)
		}
		w.blocks = append(w.blocks, w.block)
		err = w.wireBlock()
	}
	return w.circuit, err
}

func (w *wirer) wireBlock() error {
	b := w.block
	w.starts = map[arch.Slot]*started{}
	for number, context := range b.contexts {
		for unit, op := range context.config.Operations {
			if op.Function == arch.Idle {
				continue
			}
			if err := w.addPipeline(arch.Slot{Unit: arch.UnitID(unit), Context: number}, op.Function); err != nil {
				return err
			}
		}
	}
	for w.number = range b.contexts {
		if err := w.wireContext(); err != nil {
			return fmt.Errorf("context %d: %w", b.First+w.number, err)
		}
	}
	return nil
}

// addPipeline carries an operation's value, one cell a cycle, to the context in which it is the unit's result.
func (w *wirer) addPipeline(at arch.Slot, f arch.Function) error {
	b, unit := w.block, &w.machine.Units[at.Unit]
	timing, ii := unit.Timing(f), len(b.contexts)
	if !b.IsLoop && at.Context+max(int(timing.Delay), int(timing.Busy)-1) >= ii {
		return fmt.Errorf("context %d: the %s on %s outlasts its block", b.First+at.Context, w.machine.FunctionName(f), unit.Name)
	}
	for later := 1; later < int(timing.Busy); later++ {
		if number := (at.Context + later) % ii; b.contexts[number].config.Operations[at.Unit].Function != arch.Idle {
			return fmt.Errorf("context %d: %s starts an operation while it is busy with the %s of context %d", b.First+number, unit.Name, w.machine.FunctionName(f), b.First+at.Context)
		}
	}
	s := &step{at: at, value: new(opgraph.Word)}
	op := &started{s, s.value, &s.isLive}
	for elapsed := range int(timing.Delay) {
		context, result, isLive := &b.contexts[(at.Context+elapsed)%ii], new(opgraph.Word), new(opgraph.Word)
		context.shifts, b.pipelines = append(context.shifts, move{result, op.result}, move{isLive, op.isLive}), append(b.pipelines, result, isLive)
		op.result, op.isLive = result, isLive
	}
	end := (at.Context + int(timing.Delay)) % ii
	if rival := b.contexts[end].finishes[unit.Result]; rival != nil {
		return fmt.Errorf("context %d: %s finishes the operations of contexts %d and %d at once", b.First+end, unit.Name, b.First+rival.at.Context, b.First+at.Context)
	}
	w.starts[at], b.contexts[end].finishes[unit.Result] = op, op
	return nil
}

func (w *wirer) context() *wiring { return &w.block.contexts[w.number] }

func (w *wirer) wireContext() (err error) {
	clear(w.visits)
	for id := range w.machine.Units {
		switch op := w.starts[arch.Slot{Unit: arch.UnitID(id), Context: w.number}]; {
		case op == nil:
		case op.value == op.result:
			_, err = w.driver(w.machine.Units[id].Result) // adds the step, unless a reader has already
		default:
			err = w.addStep(op.step)
		}
		if err != nil {
			return err
		}
	}
	context, ii := w.context(), len(w.block.contexts)
	before := w.block.contexts[(w.number+ii-1)%ii].config.Selects
	for i, selected := range context.config.Selects {
		id, r := arch.ResourceID(i), &w.machine.Resources[i]
		// A register that cannot hold, and that took nothing in the cycle before, is 0 already.
		if selected == 0 && (r.Holds || before[id] == 0) {
			continue
		}
		from, err := w.selected(id) // for a mux that nothing reads, this still finds a loop
		if err != nil {
			return err
		}
		if r.Kind == arch.Register {
			w.addMove(id, from)
		}
	}
	context.moves, context.shifts = inSequence(context.moves), inSequence(context.shifts)
	context.condition, context.count, context.highCount = w.tap(context.config.Condition), w.tap(context.config.Count), w.tap(context.config.HighCount)
	return nil
}

func (w *wirer) addMove(id arch.ResourceID, from cell) {
	context, r, m := w.context(), &w.machine.Resources[id], move{&w.registers[id], from}
	selected := context.config.Selects[id]
	if !r.Holds && selected != 0 {
		context.links = append(context.links, id)
	}
	if !r.Holds || w.machine.Control != arch.ArrayControl || w.machine.Resources[r.Inputs[selected-1]].Kind != arch.Result {
		context.moves = append(context.moves, m)
	} else if op := context.finishes[r.Inputs[selected-1]]; op != nil {
		context.gated = append(context.gated, gatedMove{m, op.isLive})
	}
}

// tap returns the cell of a result that the controller takes, or nil.
func (w *wirer) tap(t arch.Tap) cell {
	if t == 0 {
		return nil
	}
	if op := w.context().finishes[w.machine.Units[t-1].Result]; op != nil {
		return op.result
	}
	return w.zero
}

// selected returns the cell that drives the input that a mux or register selects.
func (w *wirer) selected(id arch.ResourceID) (cell, error) {
	choice := w.context().config.Selects[id]
	if choice == 0 {
		return w.zero, nil
	}
	return w.driver(w.machine.Resources[id].Inputs[choice-1])
}

// driver returns the cell whose word a resource holds in this context.
func (w *wirer) driver(id arch.ResourceID) (driver cell, err error) {
	r := &w.machine.Resources[id]
	switch w.visits[id] {
	case visited:
		return w.drivers[id], nil
	case visiting:
		return nil, fmt.Errorf("%s lies on a loop that has no register in it", r.Name)
	}
	w.visits[id] = visiting
	switch r.Kind {
	case arch.Mux:
		driver, err = w.selected(id)
	case arch.Register:
		driver = &w.registers[id]
	case arch.Constant:
		driver = &w.context().config.Constants[id] // where the host may change it
	case arch.Result:
		driver = w.zero
		if op := w.context().finishes[id]; op != nil {
			driver = op.result
			if op.value == op.result {
				err = w.addStep(op.step)
			}
		}
	}
	w.visits[id], w.drivers[id] = visited, driver
	return driver, err
}

func (w *wirer) addStep(s *step) (err error) {
	context, unit := w.context().config, &w.machine.Units[s.at.Unit]
	config, inRegion := &context.Operations[s.at.Unit], arch.Slot{Unit: s.at.Unit, Context: w.block.First + s.at.Context}
	s.stage, s.form, s.predicate, s.config = int(config.Stage), config.Form, noPredicate, config
	s.operands, s.offset, s.isShort = [...]cell{w.zero, w.zero, w.zero}, w.zero, w.machine.HasShortWords()
	for i, mux := range unit.Operands {
		if s.operands[i], err = w.driver(mux); err != nil {
			return err
		}
		s.initial[i] = &config.Init[i].Word // where the host may change it
		if selected := config.Init[i].Select; selected != 0 {
			s.initial[i], _ = w.driver(w.machine.Resources[mux].Inputs[selected-1]) // a register or a constant closes no loop
		}
		s.warmUp = max(s.warmUp, int(config.Init[i].Count))
	}
	if unit.Offset != arch.NoResource {
		if s.offset, err = w.driver(unit.Offset); err != nil {
			return err
		}
	}
	switch opcode := w.machine.Opcode(config.Function); opcode {
	case opgraph.Load, opgraph.Store, opgraph.Output:
		if _, most := opcode.Arity(); most <= len(unit.Operands) && context.Selects[unit.Operands[most-1]] != 0 {
			s.predicate = int8(most - 1)
		}
		if opcode == opgraph.Output {
			s.output = &output{}
			w.outputs[inRegion] = s.output
		} else {
			s.stores, w.ports = opcode == opgraph.Store, append(w.ports, port{inRegion, s})
		}
	case opgraph.PackedLoad, opgraph.PackedStore:
		s.stores, s.isPacked, w.ports = opcode.Stores(), true, append(w.ports, port{inRegion, s})
	case opgraph.Input, opgraph.Exit:
	default:
		s.evaluate = w.machine.Evaluator(config.Function)
	}
	s.findDecisions(w.machine)
	if s.isWatched {
		w.block.deciding = append(w.block.deciding, s)
	}
	w.context().steps = append(w.context().steps, s)
	return nil
}
