// This file counts a machine's terms. Each grows as one piece of the Verilog of package rtl does.

package area

import (
	"slices"

	"cgramap/arch"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

const (
	hostBits      = 32 // of an address, a count and a word of the bitstream
	wordsInAMacro = 16 // of a context
)

// Term is something that a machine has a number of, each of which takes the same area.
type Term uint8

// The terms, by component.
const (
	unit        Term = iota // liveness
	operandBit              // the choice of an initial word
	pipelineBit             // a register between an operation and its result
	carrierBit              // a way to or from memory, the host or the controller
	address                 // wrapping an index around an array, without a scratchpad
	offsetBit
	generatorCell    // bits squared, for start + iteration * stride
	lateLoadBit      // a scratchpad's answer joins the pipeline
	opcode           // telling it from the others
	integerBit       // wrapping an integer result
	logicBit         // of each bitwise operation, copy, select and cast
	adderBit         // of each sum, difference, absolute value and count of zeros
	shifterBit       // times the shifter's stages
	compareBit       // of the comparator
	extremeBit       // of each minimum and maximum
	multiplyCell     // bits squared
	fullMultiplyCell // bits squared, of a multiplier that keeps the high half
	saturateBit
	clampBit
	rotateBit // times the rotator's stages
	byteProducts
	halfwordProducts
	divideCell // bits squared
	divideBit  // the signs
	floatBit   // of each floating-point comparison or change of sign
	roundBit
	floatAddBit
	floatMultiplyCell // digits squared
	floatConvertBit   // of each conversion from or to an integer
	muxInputBit
	registerInputBit
	registerMuxBit
	decoderBit // of a compact tile's immediates
	registerBit
	settingBit   // the current context
	contextMacro // its address and enables
	controller
	branches   // the flag, the base and the targets
	tapBit     // of a result from which the controller can take its flag or its count
	exit       // a unit that can end a loop
	resultFlag // an output has delivered in a context
	outputBit
	bankedPortBit
	bankedPair  // two ports that may conflict
	bankModulo  // of each port, unless the banks are a power of two
	subordinate // the host's bus and the interrupt
	sideBit     // the host and the DMA engine share a way to the banks
	tableBit
	tableReadBit
	accessBit   // of each port's subscript and word
	crossbarBit // between a port and a bank, in either direction
	engine      // the DMA engine, and the multiplier of accesses to main memory
	engineAddressBit
	engineBusBit
	NumTerms
)

var termNames = diag.Names[Term]{
	"unit", "operand_bit", "pipeline_bit", "carrier_bit", "address", "offset_bit", "generator_cell", "late_load_bit", "opcode", "integer_bit",
	"logic_bit", "adder_bit", "shifter_bit", "compare_bit", "extreme_bit", "multiply_cell", "full_multiply_cell", "saturate_bit", "clamp_bit",
	"rotate_bit", "byte_products", "halfword_products", "divide_cell", "divide_bit", "float_bit", "round_bit", "float_add_bit",
	"float_multiply_cell", "float_convert_bit", "mux_input_bit", "register_input_bit", "register_mux_bit", "decoder_bit", "register_bit",
	"setting_bit", "context_macro", "controller", "branches", "tap_bit", "exit", "result_flag", "output_bit", "banked_port_bit", "banked_pair",
	"bank_modulo", "subordinate", "side_bit", "table_bit", "table_read_bit", "access_bit", "crossbar_bit",
	"engine", "engine_address_bit", "engine_bus_bit",
}

func (t Term) String() string { return termNames.Of(t) }

// Component returns the component that t is part of.
func (t Term) Component() Component {
	switch {
	case t < muxInputBit:
		return Units
	case t < registerBit:
		return Muxes
	case t < settingBit:
		return Registers
	case t < controller:
		return ContextMemory
	case t < tableBit:
		return Control
	}
	return Scratchpad
}

// Counts has a machine's number of each term.
type Counts [NumTerms]int64

func (c *Counts) add(t Term, n int) { c[t] += int64(n) }

// Count returns the terms of the logic in m's Verilog.
func Count(m *arch.Machine) *Counts {
	c := &Counts{controller: 1}
	for id := range m.Resources {
		switch r := &m.Resources[id]; r.Kind {
		case arch.Mux:
			c.add(muxInputBit, len(r.Inputs)*m.Bits)
		case arch.Register:
			c.add(registerBit, m.Bits)
			c.add(registerMuxBit, min(len(r.Inputs)-1, 1)*m.Bits)
			c.add(registerInputBit, (len(r.Inputs)-1)*m.Bits)
		}
	}
	c.add(settingBit, m.ContextWords()*hostBits)
	c.add(contextMacro, (m.ContextWords()+wordsInAMacro-1)/wordsInAMacro)
	functions := m.Functions()
	for id := range m.Units {
		c.addUnit(m, &m.Units[id], functions)
		c.addInitials(m, &m.Units[id])
	}
	if m.Control == arch.ArrayControl {
		c.add(branches, 1)
		c.add(tapBit, len(m.Units)*(m.Bits+hostBits))
	}
	switch ports := memoryPorts(m); {
	case m.Scratchpad != nil:
		c.addScratchpad(m, max(ports, 1))
	case m.Banks > 0 && ports > 1:
		c.addArbiter(m, ports)
	}
	return c
}

// addInitials counts the second mux of each operand, which chooses its initial word.
func (c *Counts) addInitials(m *arch.Machine, u *arch.Unit) {
	switch {
	case m.IsCompact():
		const immediates = 2
		c.add(decoderBit, m.Bits)
		c.add(muxInputBit, len(u.Operands)*(immediates+len(m.InitialRegisters(u)))*m.Bits)
	case m.Control == arch.ArrayControl:
		for _, mux := range u.Operands {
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
		c.addAddress(m, u)
	}
	if slices.Contains(opcodes, opgraph.Exit) {
		c.add(exit, 1)
	}
	if slices.Contains(opcodes, opgraph.Output) {
		c.add(outputBit, m.Bits)
		c.add(resultFlag, m.Contexts)
	}
}

func (c *Counts) addAddress(m *arch.Machine, u *arch.Unit) {
	width := min(m.IntegerBits(), hostBits)
	if u.Generator {
		c.add(generatorCell, width*width)
	}
	if u.Offset != arch.NoResource {
		c.add(offsetBit, width)
	}
	if m.Scratchpad != nil {
		c.add(lateLoadBit, m.Bits)
		return
	}
	c.add(address, 1)
	if m.PacksMemory() { // two stages each to shift the address, the loaded word and the stored one
		c.add(shifterBit, 2*(opgraph.PackedBits+2*m.Bits))
	}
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
	c.add(opcode, integers)
	c.add(integerBit, min(integers, 1)*width)
	c.add(logicBit, each[opgraph.CircuitLogic]*width)
	c.add(adderBit, each[opgraph.CircuitAdder]*width)
	c.add(shifterBit, (shared(opgraph.CircuitLeftShifter)+shared(opgraph.CircuitRightShifter))*width*indexBits(width))
	c.add(compareBit, shared(opgraph.CircuitComparator)*width)
	if each[opgraph.CircuitFullMultiplier] > 0 { // which gives the low half too
		c.add(fullMultiplyCell, width*width)
	} else {
		c.add(multiplyCell, shared(opgraph.CircuitMultiplier)*width*width)
	}
	c.add(saturateBit, shared(opgraph.CircuitSaturatingAdder)*width)
	c.add(clampBit, shared(opgraph.CircuitClamp)*width)
	c.add(rotateBit, shared(opgraph.CircuitRotator)*width*indexBits(width))
	if width >= opgraph.PackedBits {
		c.add(byteProducts, each[opgraph.CircuitByteProducts])
		c.add(halfwordProducts, each[opgraph.CircuitHalfwordProducts])
	}
	c.add(divideCell, shared(opgraph.CircuitDivider)*width*width)
	c.add(divideBit, shared(opgraph.CircuitDivider)*width)
	c.add(floatBit, (each[opgraph.CircuitFloatLogic]+shared(opgraph.CircuitFloatSign))*width)
	c.add(roundBit, shared(opgraph.CircuitFloatAdder, opgraph.CircuitFloatMultiplier, opgraph.CircuitIntToFloat, opgraph.CircuitRounder)*width)
	c.add(floatAddBit, shared(opgraph.CircuitFloatAdder)*width)
	c.add(floatMultiplyCell, shared(opgraph.CircuitFloatMultiplier)*digits*digits)
	c.add(floatConvertBit, (each[opgraph.CircuitIntToFloat]+each[opgraph.CircuitFloatToInt])*width)
}
