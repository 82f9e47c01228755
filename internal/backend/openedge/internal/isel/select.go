// This file gives terms the chip's operations. A select reads flags, which a subtraction sets exactly only where it cannot overflow;
// elsewhere a branch to the next instruction compares. A constant that no immediate holds, and all else that the host knows,
// is loaded in the first block, and stays in a register of each cell that reads it.

package isel

import (
	"fmt"
	"math/bits"
	"slices"

	"cgramap/arch/openedge"
	"cgramap/internal/backend/openedge/internal/place"
	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
)

// opcodes has the operations that the chip runs as they are.
var opcodes = map[opgraph.Opcode]openedge.Opcode{
	opgraph.Add: openedge.SADD, opgraph.Sub: openedge.SSUB, opgraph.Mul: openedge.SMUL, opgraph.Shl: openedge.SLT, opgraph.Lshr: openedge.SRT,
	opgraph.Ashr: openedge.SRA, opgraph.And: openedge.LAND, opgraph.Or: openedge.LOR, opgraph.Xor: openedge.LXOR,
}

var complements = map[opgraph.Opcode]openedge.Opcode{opgraph.And: openedge.LNAND, opgraph.Or: openedge.LNOR, opgraph.Xor: openedge.LXNOR}

// Unsupported is the error of an operation that the chip has no way to run.
type Unsupported struct {
	Block opgraph.BlockID
	What  string
	Line  int
}

func (u *Unsupported) Error() string { return fmt.Sprintf("line %d needs %s", u.Line, u.What) }

type selection struct {
	*routine
	Selection
	setup     setup
	numbers   map[*term]place.Variable // of variables, and of what stays in registers throughout
	residents []*term
	refusal   *Unsupported
}

type selector struct {
	*selection
	*block
	out     *place.Block
	results map[*term]place.OpID
	ops     map[*access]place.OpID
}

func (r *routine) selectAll() (*Selection, error) {
	s := &selection{routine: r, setup: newSetup(), numbers: map[*term]place.Variable{}}
	s.Blocks, s.Sources = make([]*place.Block, len(r.blocks)), make([]opgraph.BlockID, len(r.blocks))
	for id, b := range slices.Backward(r.blocks) { // the first sets the others' residents
		if id == 0 {
			for _, t := range s.residents {
				b.sets[t] = t
			}
		}
		s.Blocks[id], s.Sources[id] = s.selectBlock(b), b.id
	}
	if s.refusal != nil {
		return nil, s.refusal
	}
	s.FindLiveness()
	s.Setup, s.ScratchWords = s.setup.Graph, r.scratchWords
	return &s.Selection, nil
}

func (s *selection) numberOf(t *term) place.Variable {
	if _, isKnown := s.numbers[t]; !isKnown {
		s.numbers[t], s.Variables = place.Variable(len(s.Variables)), append(s.Variables, nameOf(t))
		if t.kind != isVariable {
			s.residents = append(s.residents, t)
		}
	}
	return s.numbers[t]
}

func nameOf(t *term) string {
	switch {
	case t.level == literal:
		return fmt.Sprint(t.number())
	case t.is(opgraph.LiveIn):
		return t.value.LiveIn
	case t.level == atLaunch && t.is(opgraph.Cast):
		return nameOf(t.args[0])
	case t.level == atLaunch && t.args[1] != nil && t.args[1].level == literal:
		return fmt.Sprintf("%s(%s, %s)", t.op, nameOf(t.args[0]), nameOf(t.args[1]))
	}
	return t.name
}

func (s *selection) selectBlock(b *block) *place.Block {
	idOf := func(b *block) opgraph.BlockID { return opgraph.BlockID(slices.Index(s.blocks, b)) }
	out := &place.Block{IsLoop: b.isLoop(), Branch: place.NoOp, Next: idOf(b.next), Taken: idOf(b.taken), Weight: 1, LeastTrips: b.leastTrips, Trips: max(b.trips, 1)}
	if b.source != nil {
		out.Weight, out.TakenShare = b.source.Weight, b.source.TakenShare
	}
	x := &selector{s, b, out, map[*term]place.OpID{}, map[*access]place.OpID{}}
	for _, t := range b.needed {
		x.result(t)
	}
	for _, a := range b.accesses {
		x.access(a)
	}
	for _, v := range b.assigned() {
		x.write(v)
	}
	if b.condition != nil {
		out.Branch = x.branch(b.condition)
		out.Ops[out.Branch].Label.Role = openedge.Controls
	}
	for _, o := range b.orders {
		from, hasFrom := x.ops[o.from]
		if to, hasTo := x.ops[o.to]; hasFrom && hasTo {
			out.Orders = append(out.Orders, place.Order{From: from, To: to, Distance: o.distance})
		}
	}
	for id := range out.Ops {
		for i := range out.Ops[id].Args {
			if arg := &out.Ops[id].Args[i]; arg.Distance > 0 {
				arg.Op = out.Writes[slices.IndexFunc(out.Writes, func(w place.Write) bool { return w.Variable == arg.Variable })].Op
			}
		}
	}
	return out
}

func (x *selector) isEntry() bool { return x.block == x.blocks[0] }

func (x *selector) write(v *term) {
	value := x.sets[v]
	if x.isEntry() && value.equals(0) { // as a launch leaves every register
		return
	}
	var op place.OpID
	if value.level > atLaunch {
		op = x.result(value)
	}
	isShared := slices.ContainsFunc(x.out.Writes, func(w place.Write) bool { return w.Op == op })
	if value.level <= atLaunch || x.isLoop() && (isShared || x.out.Ops[op].Opcode.Branches()) {
		op = x.copyOf(value)
	}
	x.out.Writes = append(x.out.Writes, place.Write{Variable: x.numberOf(v), Op: op})
}

// add appends an operation whose A and B are these terms. A nil one is not read.
func (x *selector) add(op place.Op, from origin, a, b *term) place.OpID {
	var immediate *term
	for i, t := range []*term{a, b} {
		switch {
		case t == nil || t.equals(0):
		case isImmediate(t) && !op.Opcode.Branches() && !op.Opcode.Streams() && (immediate == nil || immediate == t):
			immediate, op.Immediate, op.Args[i].Kind = t, int32(t.number()), place.FromImmediate
		default:
			op.Args[i] = x.operand(t)
		}
	}
	op.Label.Name, op.Label.Line = from.name, from.line
	x.out.Ops = append(x.out.Ops, op)
	return place.OpID(len(x.out.Ops) - 1)
}

func (x *selector) operand(t *term) place.Operand {
	switch {
	case t.kind == isVariable && !x.isLoop():
		return place.Operand{Kind: place.FromHome, Variable: x.numberOf(t)}
	case t.kind == isVariable && x.sets[t] != nil:
		return place.Operand{Kind: place.FromOp, Distance: 1, Variable: x.numberOf(t)}
	case t.kind == isVariable, t.level <= atLaunch && !x.isEntry() && (x.isLoop() || x.isRepeated || !isImmediate(t)):
		return place.Operand{Kind: place.Resident, Variable: x.numberOf(t)}
	}
	return place.Operand{Kind: place.FromOp, Op: x.result(t)}
}

// flags returns an operand that can be read in an output register, which a resident never is.
func (x *selector) flags(t *term) place.Operand {
	if t.level > atLaunch {
		if arg := x.operand(t); arg.Kind != place.Resident {
			return arg
		}
	}
	return place.Operand{Kind: place.FromOp, Op: x.result(t)}
}

func (x *selector) copyOf(t *term) place.OpID {
	from := origin{name: nameOf(t), line: t.line}
	if x.isEntry() && t.level <= atLaunch && !isImmediate(t) {
		return x.add(place.Op{Opcode: openedge.LWD, Immediate: openedge.WordBytes, Input: x.setup.output(t), Label: openedge.Label{Role: openedge.Copies}}, from, nil, nil)
	}
	return x.add(place.Op{Opcode: openedge.SADD, Label: openedge.Label{Role: openedge.Copies}}, from, t, nil)
}

// result returns the operation that gives a term.
func (x *selector) result(t *term) place.OpID {
	if _, isDone := x.results[t]; !isDone {
		x.results[t] = x.choose(t)
	}
	return x.results[t]
}

func (x *selector) choose(t *term) place.OpID {
	a, b := t.args[0], t.args[1]
	x.origin = t.origin
	plain := func(opcode openedge.Opcode, a, b *term) place.OpID {
		return x.add(place.Op{Opcode: opcode}, t.origin, a, b)
	}
	switch {
	case t.kind == isVariable || t.level <= atLaunch:
		return x.copyOf(t)
	case t.kind == isLoaded:
		return x.access(t.access)
	case t.kind == isFixedProduct:
		return plain(openedge.FXPMUL, a, b)
	case t.kind == isRefused:
		if x.refusal == nil || x.refusal.Line == 0 {
			x.refusal = &Unsupported{x.id, t.name, t.line}
		}
		return plain(openedge.SADD, nil, nil)
	case t.op == opgraph.Select:
		return x.choice(t)
	case t.op == opgraph.Slt && b.equals(0):
		return plain(openedge.SRT, a, x.number(wordBits-1))
	case t.op.IsComparison():
		return x.branch(t)
	case t.op == opgraph.Xor && b.equals(-1) && a.kind == isOperation && complements[a.op] != openedge.NOP:
		return plain(complements[a.op], a.args[0], a.args[1])
	case t.op == opgraph.Mul && b.level == literal:
		if sum := x.byShifting(a, uint32(b.number())); sum != nil {
			return x.result(sum)
		}
	}
	return plain(opcodes[t.op], a, b)
}

// byShifting returns a product as at most two shifts and an addition, which stall no other cell, or else nil.
func (x *terms) byShifting(a *term, factor uint32) *term {
	shifted := func(power uint32) *term {
		if power == 0 {
			return x.number(0)
		}
		return x.do(opgraph.Shl, a, x.number(int64(bits.TrailingZeros32(power))))
	}
	switch lowest := factor & -factor; {
	case bits.OnesCount32(factor) <= 2:
		return x.do(opgraph.Add, shifted(factor-lowest), shifted(lowest))
	case bits.OnesCount32(factor+lowest) <= 1:
		return x.do(opgraph.Sub, shifted(factor+lowest), shifted(lowest))
	}
	return nil
}

// branch returns a new operation that gives 1 if a condition holds.
func (x *selector) branch(condition *term) place.OpID {
	opcode, a, b := openedge.BNE, condition, (*term)(nil)
	if condition.kind == isOperation && condition.level > atLaunch && condition.op.IsComparison() {
		a, b = condition.args[0], condition.args[1]
		opcode = map[opgraph.Opcode]openedge.Opcode{opgraph.Eq: openedge.BEQ, opgraph.Ne: openedge.BNE, opgraph.Slt: openedge.BLT, opgraph.Sle: openedge.BGE}[condition.op]
		if opcode == openedge.BGE {
			a, b = b, a
		}
	}
	return x.add(place.Op{Opcode: opcode}, condition.origin, a, b)
}

func (x *selector) choice(t *term) place.OpID {
	condition, then, otherwise := t.args[0], t.args[1], t.args[2]
	if condition.level > atLaunch && (condition.is(opgraph.Sle) || condition.is(opgraph.Ne)) {
		condition, then, otherwise = x.opposite(condition), otherwise, then
	}
	op, a, b := place.Op{Opcode: openedge.BZFA}, condition.args[0], condition.args[1]
	switch {
	case condition.level > atLaunch && condition.is(opgraph.Eq):
		condition = x.do(opgraph.Xor, a, b)
	case condition.level > atLaunch && condition.is(opgraph.Slt) && analysis.RangeAfter(opgraph.Sub, opgraph.Form{Type: opgraph.I64}, a.bounds, b.bounds).Fits(opgraph.I32):
		op.Opcode, condition = openedge.BSFA, x.do(opgraph.Sub, a, b)
	default:
		then, otherwise = otherwise, then
	}
	if op.Args[place.Flags] = x.flags(condition); t.decides {
		op.Label.Role = openedge.Decides
	}
	return x.add(op, t.origin, then, otherwise)
}

func (x *selector) access(a *access) place.OpID {
	if _, isDone := x.ops[a]; isDone {
		return x.ops[a]
	}
	op, address := place.Op{Opcode: openedge.LWI, IsNarrow: a.isNarrow, Label: openedge.Label{Array: a.array}}, a.address
	switch {
	case a.isStream:
		op.Opcode, op.Immediate, op.Stream, address = openedge.LWD, a.stride, x.setup.output(a.address), nil
	case a.address == nil:
		op.Opcode, op.Immediate, op.Result = openedge.LWD, openedge.WordBytes, a.result
	}
	if a.stored != nil {
		op.Opcode = map[openedge.Opcode]openedge.Opcode{openedge.LWI: openedge.SWI, openedge.LWD: openedge.SWD}[op.Opcode]
	}
	x.ops[a] = x.add(op, a.origin, a.stored, address)
	return x.ops[a]
}
