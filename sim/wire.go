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
	contexts []wiring
	cells    []cell      // those that a launch clears
	ports    []arch.Slot // the loads and stores
	outputs  map[arch.Slot]*output
	deciding []*step // those with decisions

	registers []cell                         // by ResourceID; nil until one is used
	finishes  []map[arch.ResourceID]*started // by context and result
}

// wiring is one context's work in a cycle.
type wiring struct {
	steps []*step // each after those whose value it reads in the same cycle
	moves []move  // the clock edge

	cycles  int64  // since Load, without stalls
	drivers []cell // by ResourceID; nil until a probe asks for a word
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
	live, skipped int64 // the times since Load that it was live, and that its predicate was false then
	warmUp        int   // the iterations in which some operand reads its initial word
	operands      [arch.MaxOperands]cell
	offset        cell
	value         cell
	form          opgraph.Form
	predicate     int8 // the operand that is one, or noPredicate
	isWatched     bool // some decision has not yet gone both ways
	at            arch.Slot
	config        *arch.Operation
	output        *output
	decisions     []decision
}

const noPredicate = -1

// started is an operation on its way through its unit.
type started struct {
	at            arch.Slot
	value, result cell // the first and last cells of its pipeline: the same one if it is combinational
}

type wirer struct {
	circuit
	machine *arch.Machine
	config  *arch.Config
	zero    cell // never written
	starts  map[arch.Slot]*started

	// The state of the walk through one context.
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

func wire(m *arch.Machine, config *arch.Config) (circuit, error) {
	ii, resources := len(config.Contexts), len(m.Resources)
	w := &wirer{
		circuit: circuit{
			contexts: make([]wiring, ii), outputs: map[arch.Slot]*output{},
			registers: make([]cell, resources), finishes: make([]map[arch.ResourceID]*started, ii),
		},
		machine: m, config: config, zero: new(opgraph.Word), starts: map[arch.Slot]*started{},
		visits: make([]visit, resources), drivers: make([]cell, resources),
	}
	for number := range w.finishes {
		w.finishes[number] = map[arch.ResourceID]*started{}
	}
	for number, context := range config.Contexts {
		for unit, op := range context.Operations {
			if op.Function == arch.Idle {
				continue
			}
			if err := w.addPipeline(arch.Slot{Unit: arch.UnitID(unit), Context: number}, op.Function); err != nil {
				return circuit{}, err
			}
		}
	}
	for w.number = range ii {
		if err := w.wireContext(); err != nil {
			return circuit{}, fmt.Errorf("context %d: %w", w.number, err)
		}
	}
	return w.circuit, nil
}

func (w *wirer) newCell() cell {
	w.cells = append(w.cells, new(opgraph.Word))
	return w.cells[len(w.cells)-1]
}

// addPipeline carries an operation's value, one cell a cycle, to the context in which it is the unit's result.
func (w *wirer) addPipeline(at arch.Slot, f arch.Function) error {
	unit, ii := &w.machine.Units[at.Unit], len(w.contexts)
	timing := unit.Timing(f)
	for later := 1; later < int(timing.Busy); later++ {
		if number := (at.Context + later) % ii; w.config.Contexts[number].Operations[at.Unit].Function != arch.Idle {
			return fmt.Errorf("context %d: %s starts an operation while it is busy with the %s of context %d", number, unit.Name, w.machine.FunctionName(f), at.Context)
		}
	}
	op := &started{at: at, value: w.newCell()}
	op.result = op.value
	for elapsed := range int(timing.Delay) {
		context, next := &w.contexts[(at.Context+elapsed)%ii], w.newCell()
		context.moves, op.result = append(context.moves, move{to: next, from: op.result}), next
	}
	end := (at.Context + int(timing.Delay)) % ii
	if rival := w.finishes[end][unit.Result]; rival != nil {
		return fmt.Errorf("context %d: %s finishes the operations of contexts %d and %d at once", end, unit.Name, rival.at.Context, at.Context)
	}
	w.starts[at], w.finishes[end][unit.Result] = op, op
	return nil
}

func (w *wirer) wireContext() error {
	clear(w.visits)
	for id := range w.machine.Units {
		var err error
		switch op := w.starts[arch.Slot{Unit: arch.UnitID(id), Context: w.number}]; {
		case op == nil:
		case op.value == op.result:
			_, err = w.driver(w.machine.Units[id].Result) // adds the step, unless a reader has already
		default:
			err = w.addStep(op)
		}
		if err != nil {
			return err
		}
	}
	context, ii := &w.contexts[w.number], len(w.contexts)
	before := w.config.Contexts[(w.number+ii-1)%ii].Selects
	for i, selected := range w.config.Contexts[w.number].Selects {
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
			context.moves = append(context.moves, move{to: w.register(id), from: from})
		}
	}
	context.moves = inSequence(context.moves)
	return nil
}

func (w *wirer) register(id arch.ResourceID) cell {
	if w.registers[id] == nil {
		w.registers[id] = w.newCell()
	}
	return w.registers[id]
}

// selected returns the cell that drives the input that a mux or register selects.
func (w *wirer) selected(id arch.ResourceID) (cell, error) {
	choice := w.config.Contexts[w.number].Selects[id]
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
		driver = w.register(id)
	case arch.Constant:
		driver = &w.config.Contexts[w.number].Constants[id] // where the host may change it
	case arch.Result:
		driver = w.zero
		if op := w.finishes[w.number][id]; op != nil {
			if driver = op.result; op.value == op.result {
				err = w.addStep(op)
			}
		}
	}
	w.visits[id], w.drivers[id] = visited, driver
	return driver, err
}

func (w *wirer) addStep(op *started) (err error) {
	context, unit := &w.config.Contexts[w.number], &w.machine.Units[op.at.Unit]
	config := &context.Operations[op.at.Unit]
	s := &step{stage: int(config.Stage), value: op.value, form: config.Form, predicate: noPredicate, at: op.at, config: config}
	s.operands, s.offset = [...]cell{w.zero, w.zero, w.zero}, w.zero
	for i, mux := range unit.Operands {
		if s.operands[i], err = w.driver(mux); err != nil {
			return err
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
			w.outputs[op.at] = s.output
		} else {
			w.ports = append(w.ports, op.at)
		}
	case opgraph.Input, opgraph.Exit:
	default:
		s.evaluate = w.machine.Evaluator(config.Function)
	}
	s.findDecisions(w.machine)
	if s.isWatched {
		w.deciding = append(w.deciding, s)
	}
	w.contexts[w.number].steps = append(w.contexts[w.number].steps, s)
	return nil
}
