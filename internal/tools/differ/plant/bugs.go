package main

// bug replaces a text that stands once in a file.
type bug struct{ stage, name, file, right, wrong string }

const (
	lower     = "frontend/lower/"
	region    = "frontend/region/"
	footprint = "frontend/analysis/footprint/"
)

var bugs = []bug{
	{"C", "unsigned does not win over int", "frontend/internal/cfront/types.go", "x.Bits() == y.Bits() && !x.IsSigned()", "x.Bits() == y.Bits() && x.IsSigned()"},
	{"C", "the remainder of a negative number is wrong", "opgraph/opcodes.go", "a - evalDiv(f, a, b, 0)*b", "f.Type.Unsigned(a) % max(f.Type.Unsigned(b), 1)"},
	{"IR passes", "a fact outlives an assignment in a branch", "frontend/analysis/knowledge.go", "k.forget(ir.Block{s}.Assigned())\n\t}\n\treturn result", "}\n\treturn result"},
	{"IR passes", "a deferred store also runs where no call was made", "frontend/passes/tailcall.go", "t.assign(called, ir.Int(0))", "t.assign(called, ir.Int(1))"},
	{"IR passes", "a split product starts at 0", "frontend/nest/unroll.go", "pick(opgraph.Mul, opgraph.Fmul), 1", "pick(opgraph.Mul, opgraph.Fmul), 0"},
	{"IR passes", "a jammed copy loses its upper guard", "frontend/nest/jam.go", "Difference(c.Limit, hull.Limit); !known || gap != 0", "Difference(c.Limit, hull.Limit); known && gap > 0"},
	{"lowering", "a strided loop's trip count is one too high", "frontend/analysis/induction.go", "span = ir.Apply(opgraph.Sub, span, one)", ""},
	{"lowering", "a narrow counter never wraps", "frontend/analysis/induction.go", "own == compared && l.Overshoot() == 0", "l.Overshoot() == 0"},
	{"lowering", "a cast of a cast skips the narrower one", lower + "values.go", " && x.Type().Bits() >= form.Type.Bits()", ""},
	{"lowering", "a load is forwarded past a store that may hit it", lower + "memory.go", "case a.isStore && x.mayCoincide(a.location, l):", "case false:"},
	{"lowering", "a counter's final value ignores an early exit", lower + "launch.go", " && len(e.exits) == 0 {", " {"},
	{"transfers", "a transfer is missing", lower + "transfer.go", "(use.NeedsOld() || isResult) &&", "use.NeedsOld() &&"},
	{"transfers", "a range is short", footprint + "footprint.go", "extreme(opgraph.Smax, h.highest, 1)", "extreme(opgraph.Smax, h.highest, 0)"},
	{"transfers", "a store under a condition counts as certain", footprint + "footprint.go", "append(result.fills, f.provided(cond))\n\t\t}", "append(result.fills, f.provided(cond))\n} else {\nresult.fills = append(result.fills, f)\n}"},
	{"overlap", "only two writers conflict", "frontend/ir/memory.go", "s.Writes || other.Writes", "s.Writes && other.Writes"},
	{"dependences", "a distance is one too long", lower + "dependence.go", "int(min(least, math.MaxInt32))", "int(min(least+1, math.MaxInt32))"},
	{"dependences", "an order edge within an iteration is dropped", lower + "dependence.go", "found.set(i, j, 0)", ""},
	{"dependences", "two stores get no order edge", lower + "dependence.go", "!a.isStore && !b.isStore {", "a.isStore == b.isStore {"},
	{"dependences", "a forwarded element ignores the stores in between", lower + "forward.go", "return distance > 0 && distance <= iterations", "return distance < 0"},
	{"dependences", "pragmas overlook a read before a write", "frontend/nest/dependence.go", "!a.writes && !b.writes {", "!a.writes {"},
	{"routines", "a straight block has no order edges", region + "emit.go", "g.Orders = append(g.Orders, opgraph.Order{From: from, To: to})", "_, _ = from, to"},
	{"routines", "a speculated store has no guard", region + "terms.go", "x.guardBy(a, s.assumed)\n\t\tx.store", "x.guardBy(a, s.assumed[len(step.tests):])\n\t\tx.store"},
	{"routines", "a speculated assignment overwrites a live variable", region + "merge.go", "if live[s.variable] {", "if false {"},
	{"routines", "a variable may take the home of a live one", "mapper/routine.go", "open[home] = open[home] && !live[v]", "_ = home"},
	{"routines", "a handover clears the registers", "sim/sim.go", "limit := cmp.Or(l.Limit, math.MaxInt64)", "clear(s.registers)\nlimit := cmp.Or(l.Limit, math.MaxInt64)"},
	{"graph passes", "a sign extension is skipped", "opgraph/analysis/ranges.go", "return r.union(RangeOfType(t)) == RangeOfType(t)", "return r.union(RangeOfType(t)) == RangeOfType(t) || r.FitsUnsigned(t.Bits())"},
	{"graph passes", "counters with different starts are merged", "opgraph/passes/duplicates.go", `key.initial = fmt.Sprintf("%#v", arg.Init)`, "key.initial = fmt.Sprint(len(arg.Init))"},
	{"graph passes", "a signed division becomes a shift", "opgraph/passes/constants.go", "!t.IsSigned() && bits.OnesCount64", "bits.OnesCount64"},
	{"graph passes", "s - a - b is regrouped with the wrong sign", "opgraph/passes/recurrences.go", "combine = opgraph.Add", "combine = inner.op"},
	{"legalising", "a store may run before the last iteration's exit", "mapper/internal/legalize/legalize.go", "To: id, Distance: 1}", "To: id, Distance: 2}"},
	{"legalising", "an address generator starts one step early", "mapper/internal/legalize/access.go", "start.Word += stride.Word", ""},
	{"legalising", "a negative dividend is not biased", "opgraph/expand/divide.go", "e.sign(a), e.literal(int64(size-1))", "e.sign(a), e.literal(0)"},
	{"routing", "a route may arrive a cycle early", "mapper/internal/route/search.go", "at.Time == deadline &&", "at.Time >= deadline-1 &&"},
	{"routing", "two values may share a slot", "mapper/internal/route/router.go", "faults += int(s.users) - 1", "faults += int(s.users) - 2"},
	{"encoding", "a copy's stage is one too high", "internal/backend/ring/encode.go", "Stage: uint16(c.Cycle / e.II)", "Stage: uint16(c.Cycle/e.II) + 1"},
	{"encoding", "an initial value at distance 2 is lost", "internal/backend/ring/encode.go", "IsOwn = uint16(operand.InitCount),", "IsOwn = 1,"},
	{"encoding", "a steered store has no scratch word", "internal/backend/ring/encode.go", "Scratch: op.Steered", "Scratch: false"},
	{"simulator", "a load does not extend its sign", "sim/cycle.go", "word := op.Type.Wrap(b)", "word := op.Type.Wrap(b)\nif !stores && op.Type == opgraph.I8 {\nword &= 0xff\n}"},
	{"simulator", "an exit takes one iteration too long", "sim/cycle.go", "min(s.nextTrips, iteration+1)", "min(s.nextTrips, iteration+2)"},
	{"simulator", "bank conflicts do not stall", "sim/cycle.go", "stalls = busiest - 1", "stalls = min(busiest-1, 0)"},
}
