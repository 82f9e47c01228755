// This file counts a machine's terms. Each grows as one piece of the Verilog of package rtl does.

package area

import (
	"math/bits"
	"slices"

	"cgramap/arch"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// Term is something that a machine has a number of, each of which takes the same area.
type Term uint8

// The terms, by component.
const (
	unit         Term = iota // liveness
	operandBit               // the choice of an initial word
	pipelineBit              // a register between an operation and its result
	carrierBit               // a way to or from memory, the host or the controller
	address                  // wrapping an index around an array
	generator                // start + iteration * stride
	integerBit               // wrapping an integer result
	logicBit                 // of each bitwise operation, copy, select and cast
	adderBit                 // of each sum, difference and absolute value
	shifterBit               // times the shifter's stages
	compareBit               // of the comparator
	extremeBit               // of each minimum and maximum
	multiplyCell             // bits squared
	divideCell               // bits squared
	divideBit                // the signs
	floatBit                 // of each floating-point comparison or change of sign
	roundBit
	floatAddBit
	floatMultiplyCell // digits squared
	floatConvertBit   // of each conversion from or to an integer
	muxInputBit
	muxBit
	registerInputBit
	registerMuxBit
	registerBit
	contextBit // a word's valid bit too
	settingBit // the current context
	controller
	branches  // the flag, the base and the targets
	tapBit    // of a result from which the controller can take its flag or its count
	resultBit // an output's last word in each context
	outputBit
	bankedPortBit
	bankedPair // two ports that may conflict
	bankModulo // of each port, unless the banks are a power of two
	scratchpadBit
	NumTerms
)

var termNames = diag.Names[Term]{
	"unit", "operand_bit", "pipeline_bit", "carrier_bit", "address", "generator",
	"integer_bit", "logic_bit", "adder_bit", "shifter_bit", "compare_bit", "extreme_bit", "multiply_cell", "divide_cell", "divide_bit",
	"float_bit", "round_bit", "float_add_bit", "float_multiply_cell", "float_convert_bit",
	"mux_input_bit", "mux_bit", "register_input_bit", "register_mux_bit", "register_bit", "context_bit", "setting_bit",
	"controller", "branches", "tap_bit", "result_bit", "output_bit", "banked_port_bit", "banked_pair", "bank_modulo",
	"scratchpad_bit",
}

func (t Term) String() string { return termNames.Of(t) }

// Component returns the component that t is part of.
func (t Term) Component() Component {
	switch {
	case t < muxInputBit:
		return Units
	case t < registerBit:
		return Muxes
	case t < contextBit:
		return Registers
	case t < controller:
		return ContextMemory
	case t < scratchpadBit:
		return Control
	}
	return Scratchpad
}

// Counts has a machine's number of each term.
type Counts [NumTerms]int64

func (c *Counts) add(t Term, n int) { c[t] += int64(n) }

// Count returns m's terms.
func Count(m *arch.Machine) *Counts {
	const bitstreamWord = 32
	c := &Counts{controller: 1}
	for id := range m.Resources {
		switch r := &m.Resources[id]; r.Kind {
		case arch.Mux:
			c.add(muxBit, m.Bits)
			c.add(muxInputBit, len(r.Inputs)*m.Bits)
		case arch.Register:
			c.add(registerBit, m.Bits)
			c.add(registerMuxBit, min(len(r.Inputs)-1, 1)*m.Bits)
			c.add(registerInputBit, (len(r.Inputs)-1)*m.Bits)
		}
	}
	c.add(settingBit, m.ContextWords()*bitstreamWord)
	c[contextBit] = int64(m.ContextWords()) * (bitstreamWord + 1) * int64(m.Contexts)
	ports, functions := 0, m.Functions()
	for id := range m.Units {
		c.addUnit(m, &m.Units[id], functions)
		if m.Units[id].AccessesMemory() {
			ports++
		}
	}
	if m.Control == arch.ArrayControl {
		c.addBranches(m)
	}
	if m.Scratchpad != nil {
		c.add(scratchpadBit, 8*m.Scratchpad.Bytes)
	}
	if m.Banks > 0 && ports > 1 {
		c.add(bankedPortBit, ports*m.Bits)
		c.add(bankedPair, ports*(ports-1))
		if bits.OnesCount(uint(m.Banks)) > 1 {
			c.add(bankModulo, ports)
		}
	}
	return c
}

// addBranches counts what only array control needs. That includes a second mux for each operand, of its initial word and its registers.
func (c *Counts) addBranches(m *arch.Machine) {
	const countBits = 32
	c.add(branches, 1)
	c.add(tapBit, len(m.Units)*(m.Bits+countBits))
	for id := range m.Units {
		for _, mux := range m.Units[id].Operands {
			for _, input := range m.Resources[mux].Inputs {
				if m.Resources[input].Kind == arch.Register {
					c.add(muxInputBit, m.Bits)
				}
			}
		}
	}
}

func (c *Counts) addUnit(m *arch.Machine, u *arch.Unit, functions []arch.Function) {
	var opcodes []opgraph.Opcode
	depth := 0
	for _, f := range functions {
		if !u.Has(f) {
			continue
		}
		depth = max(depth, int(u.Timing(f).Delay))
		if fused := m.FusedOf(f); fused != nil {
			c.addFused(fused, u.Bits)
		} else {
			opcodes = append(opcodes, f.Opcode())
		}
	}
	c.addOperator(u.Bits, opcodes...)
	c.add(unit, 1)
	c.add(operandBit, len(u.Operands)*m.Bits)
	c.add(pipelineBit, depth*m.Bits)
	for _, op := range opcodes {
		if op.Class() == opgraph.ClassIO || op.Class() == opgraph.ClassMemory {
			c.add(carrierBit, m.Bits)
		}
	}
	if u.AccessesMemory() {
		c.add(address, 1)
		if m.PacksMemory() { // two stages each to shift the address, the loaded word and the stored one
			c.add(shifterBit, 2*(opgraph.PackedBits+2*m.Bits))
		}
		if u.Generator {
			c.add(generator, 1)
		}
	}
	if slices.Contains(opcodes, opgraph.Output) {
		c.add(outputBit, m.Bits)
		c.add(resultBit, m.Contexts*(m.Bits+1))
	}
}

// addFixedPoint counts the high half of a product, saturation and rotation, as so many of the simpler circuits.
func (c *Counts) addFixedPoint(width int, each *[opgraph.NumCircuits]int) {
	if each[opgraph.CircuitFullMultiplier] > 0 { // twice the cells of a multiplier that wraps, which it replaces
		c.add(multiplyCell, (2-min(each[opgraph.CircuitMultiplier], 1))*width*width)
		c.add(adderBit, 2*width) // the corrections for signs
	}
	adds, clamps := min(each[opgraph.CircuitSaturatingAdder], 1), min(each[opgraph.CircuitClamp], 1)
	c.add(adderBit, adds*width)
	c.add(logicBit, adds*width)
	c.add(compareBit, 2*clamps*width)
	c.add(extremeBit, (adds+clamps)*width)
	c.add(shifterBit, 2*min(each[opgraph.CircuitRotator], 1)*width*bits.Len(uint(width-1)))
}

// addFused counts a fused operation, each of whose opcodes has hardware of its own: as wide as the unit, or in a function as its types.
func (c *Counts) addFused(fused *arch.Fused, width int) {
	nodes := fused.Nodes()
	for id, n := range nodes {
		switch {
		case fused.IsWiring(nodes, id) || width < fused.LeastBits():
		case fused.IsTyped:
			c.addOperator(n.WidestBits(), n.Op)
		case n.Op.IsShift() && nodes[n.Args[1].Node].Op == opgraph.Const: // which needs no shifter
			c.addOperator(width, opgraph.Mov)
		default:
			c.addOperator(width, n.Op)
		}
	}
}

// addDotProducts counts multipliers that keep their whole products, and so have twice the cells of one that wraps.
func (c *Counts) addDotProducts(n int, lane opgraph.Type) {
	product := 2 * lane.Bits()
	c.add(multiplyCell, n*lane.Lanes()*lane.Bits()*product)
	c.add(adderBit, n*((lane.Lanes()-1)*product+opgraph.PackedBits))
}

// addOperator counts the logic that computes the opcodes. Simulation models have none.
func (c *Counts) addOperator(width int, opcodes ...opgraph.Opcode) {
	var each [opgraph.NumCircuits]int // how many of the opcodes need a circuit
	integers := 0
	for _, op := range opcodes {
		if op.Class() == opgraph.ClassInteger {
			integers++
		} else if width < opgraph.F32.Bits() {
			continue
		}
		each[op.Circuit()]++
		if op.IsExtremum() {
			c.add(extremeBit, width)
		}
	}
	shared := func(circuits ...opgraph.Circuit) (n int) {
		for _, circuit := range circuits {
			n += each[circuit]
		}
		return min(n, 1)
	}
	digits := 24
	if width == opgraph.F64.Bits() {
		digits = 53
	}
	c.add(integerBit, min(integers, 1)*width)
	c.add(logicBit, each[opgraph.CircuitLogic]*width)
	c.add(adderBit, each[opgraph.CircuitAdder]*width)
	c.add(shifterBit, (shared(opgraph.CircuitLeftShifter)+shared(opgraph.CircuitRightShifter))*width*bits.Len(uint(width-1)))
	c.add(compareBit, shared(opgraph.CircuitComparator)*width)
	c.add(multiplyCell, shared(opgraph.CircuitMultiplier)*width*width)
	c.addDotProducts(each[opgraph.CircuitByteProducts], opgraph.I8)
	c.addDotProducts(each[opgraph.CircuitHalfwordProducts], opgraph.I16)
	c.add(divideCell, shared(opgraph.CircuitDivider)*width*width)
	c.addFixedPoint(width, &each)
	c.add(divideBit, shared(opgraph.CircuitDivider)*width)
	c.add(floatBit, (each[opgraph.CircuitFloatLogic]+shared(opgraph.CircuitFloatSign))*width)
	c.add(roundBit, shared(opgraph.CircuitFloatAdder, opgraph.CircuitFloatMultiplier, opgraph.CircuitIntToFloat, opgraph.CircuitRounder)*width)
	c.add(floatAddBit, shared(opgraph.CircuitFloatAdder)*width)
	c.add(floatMultiplyCell, shared(opgraph.CircuitFloatMultiplier)*digits*digits)
	c.add(floatConvertBit, (each[opgraph.CircuitIntToFloat]+each[opgraph.CircuitFloatToInt])*width)
}
