package arch

import (
	"fmt"
	"math"

	"cgramap/opgraph"
)

// The limits that the fields of the full encoding set.
const (
	MaxStage     = 1<<stageBits - 1
	MaxInitCount = 1<<initCountBits - 1
)

// Config is a decoded configuration: the contexts of one region, which lie side by side in context memory and form blocks.
//
// A straight block runs each of its contexts once, and all their operations are live.
//
// A loop repeats its contexts, so their number is II, and the controller counts the rounds. An operation is live in round k
// if its iteration, k - Stage, is at least 0 and below the trip count. A live exit whose condition is true cuts the trip count
// to its iteration + 1, from the next cycle on. A loop takes (trips-1)*II + Length cycles, and more if banks conflict.
//
// Only a live operation whose predicate is true touches memory or delivers a result.
type Config struct {
	Contexts []Context
}

// Context sets the array for one cycle.
type Context struct {
	Sequencing
	Selects    []Select       // by ResourceID, for muxes and registers
	Constants  []opgraph.Word // by ResourceID, for constants
	Operations []Operation    // by UnitID
}

// Sequencing is a context's word to the controller. The context after it is the next one, unless it wraps or its block ends.
type Sequencing struct {
	Loops bool // it belongs to a loop, as all do under HostControl
	Wraps bool // it is its loop's last, so the loop's first follows, in a new round
	// Ends marks the last context of a straight block, or that of a loop in which an iteration ends.
	// The loop ends there if round + 1 >= trips + Stages, with the trip count that this cycle's exits leave.
	Ends   bool
	Stages uint16

	// The rest needs ArrayControl. When its block ends, the array goes on at Taken if the controller's flag is set, and else at Next.
	Next, Taken Target
	// In a straight block the flag takes whether the result of the unit Condition is not 0, in time for this context's own branch,
	// and the trip count takes the low 32 bits of the result of the unit Count. Both keep their values from block to block.
	// With short words, Count gives only the low 16 bits, and HighCount the others.
	Condition, Count, HighCount Tap
}

// Target is Halt, or else 1 + the number of a block's first context in the same region.
type Target uint16

// Halt stops the array. Its registers and the controller's flag and trip count stay as they are.
const Halt Target = 0

// Tap is 0 for no unit, or else 1 + a UnitID.
type Tap uint32

// Block is a straight block or a loop among a configuration's contexts.
type Block struct {
	First, Contexts int
	IsLoop          bool
	Length          int // the cycles of one iteration or, for a straight block, of the whole
}

// Last returns the context after which the block ends.
func (b Block) Last() int { return b.First + (b.Length-1)%b.Contexts }

// Select is 0 for no input, or else 1 + an index into Resource.Inputs.
type Select uint16

// Operation is what a unit starts in a context. A load, store or output has a predicate
// if the unit has the operand mux for one, and that mux selects an input.
type Operation struct {
	Function Function
	opgraph.Form
	Stage uint16
	Init  [MaxOperands]Initial
	Value opgraph.Word // what an input delivers

	// An access reaches the element opgraph.PortIndex(address + offset, Len), or none if Len is 0. [Machine.WordOf] gives its word.
	// With short words, that sum goes through opgraph.ShortAddress first.
	Base, Len uint32
	Array     EntryID // with a scratchpad, in place of those
	// If Generated, the address is Start + iteration*Stride, and the first operand is not read.
	Generated     bool
	Start, Stride uint32

	Sharing Sharing // under the compact encoding
}

// Initial makes an operand read something else in the first Count iterations: Word or, if Select
// is set, that input of its mux. That is a register, which needs ArrayControl, or the constant of a compact tile.
type Initial struct {
	Word   opgraph.Word
	Count  uint16
	Select Select
	IsOwn  bool // under the compact encoding, Word is the operation's own immediate; any other is 0

	origin Origin // only on the way to or from bits
}

// AddBlock appends a block in which the array does nothing, and then halts. A straight block's length is its number of contexts.
func (m *Machine) AddBlock(c *Config, contexts int, isLoop bool, length int) Block {
	b := Block{First: len(c.Contexts), Contexts: contexts, IsLoop: isLoop, Length: length}
	for i := range contexts {
		context := m.newContext()
		context.Loops, context.Wraps = isLoop, isLoop && i == contexts-1
		c.Contexts = append(c.Contexts, context)
	}
	last := &c.Contexts[b.Last()]
	last.Ends, last.Stages = true, uint16(min((length-1)/contexts, math.MaxUint16))
	return b
}

// NewConfig returns a configuration of one loop in which the array does nothing.
func (m *Machine) NewConfig(ii, length int) *Config {
	c := &Config{}
	m.AddBlock(c, ii, true, length)
	return c
}

func (m *Machine) newContext() Context {
	return Context{
		Selects:    make([]Select, len(m.Resources)),
		Constants:  make([]opgraph.Word, len(m.Resources)),
		Operations: make([]Operation, len(m.Units)),
	}
}

// Blocks returns c's blocks in order, or an error if its contexts do not form whole blocks that lead only to each other.
func (c *Config) Blocks() (blocks []Block, _ error) {
	b, starts := Block{}, map[Target]bool{Halt: true}
	for number, context := range c.Contexts {
		b.Contexts++
		if b.Contexts == 1 {
			b.IsLoop = context.Loops
		}
		switch {
		case context.Loops != b.IsLoop || context.Ends && b.Length > 0:
			return nil, fmt.Errorf("context %d does not fit the block that starts at context %d", number, b.First)
		case b.IsLoop && context.Condition+context.Count+context.HighCount != 0 || !b.IsLoop && (context.Wraps || context.Stages != 0):
			return nil, fmt.Errorf("context %d mixes the settings of a loop and of a straight block", number)
		case context.Ends:
			b.Length = b.Contexts
		}
		if context.Wraps && b.Length > 0 || !b.IsLoop && context.Ends {
			b.Length += int(c.Contexts[b.First+b.Length-1].Stages) * b.Contexts
			blocks, starts[Target(1+b.First)], b = append(blocks, b), true, Block{First: number + 1}
		} else if context.Wraps {
			break
		}
	}
	if b.Contexts > 0 {
		return nil, fmt.Errorf("the block that starts at context %d has no end", b.First)
	}
	for _, b := range blocks {
		if last := &c.Contexts[b.Last()]; !starts[last.Next] || !starts[last.Taken] {
			return nil, fmt.Errorf("context %d branches to a context at which no block starts", b.Last())
		}
	}
	return blocks, nil
}

// check returns the first setting of c that m's hardware has no meaning for.
func (m *Machine) check(c *Config) error {
	if _, err := c.Blocks(); err != nil {
		return err
	}
	for number, context := range c.Contexts {
		if tap := max(context.Condition, context.Count, context.HighCount); int(tap) > len(m.Units) {
			return fmt.Errorf("context %d: the controller reads unit %d of %d", number, tap, len(m.Units))
		}
		written := map[ResourceID]bool{}
		for id, selected := range context.Selects {
			r := &m.Resources[id]
			if int(selected) > len(r.Inputs) {
				return fmt.Errorf("context %d: %s selects input %d of %d", number, r.Name, selected, len(r.Inputs))
			}
			if selected == 0 || !m.Resources[r.Inputs[selected-1]].OneReader {
				continue
			}
			port := r.Inputs[selected-1]
			if written[port] {
				return fmt.Errorf("context %d: the port %s writes two registers", number, m.Resources[port].Name)
			}
			written[port] = true
		}
		for id, op := range context.Operations {
			unit, opcode := &m.Units[id], m.Opcode(op.Function)
			for i, mux := range unit.Operands {
				inputs, selected := m.Resources[mux].Inputs, int(op.Init[i].Select)
				if selected > len(inputs) || selected > 0 && !m.isCompact && m.Resources[inputs[selected-1]].Kind != Register {
					return fmt.Errorf("context %d: %s takes an initial value from input %d, which is no register", number, m.Resources[mux].Name, selected)
				}
			}
			switch {
			case op.Function == Idle:
			case !context.Loops && op.Stage != 0:
				return fmt.Errorf("context %d: %s has a stage, and is in no loop", number, unit.Name)
			case m.Scratchpad != nil && int(op.Array) >= m.Scratchpad.Arrays:
				return fmt.Errorf("context %d: %s names entry %d of an array table of %d", number, unit.Name, op.Array, m.Scratchpad.Arrays)
			case !unit.Has(op.Function):
				return fmt.Errorf("context %d: %s has no function number %d", number, unit.Name, op.Function)
			case m.FusedOf(op.Function) == nil && !opcode.Accepts(op.Form) || !m.Runs(unit, op.Function, op.Form):
				return fmt.Errorf("context %d: %s cannot run %s in type number %d", number, unit.Name, m.FunctionName(op.Function), op.Type)
			}
		}
	}
	return nil
}
