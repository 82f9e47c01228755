// This file decides whether a loop works on packed words. One whose body holds whole, aligned words is packed as it stands.
// Any other counted loop may be cut into strips of 1, 2 or 4 iterations: a packed loop runs the whole strips, if a test finds its words
// aligned, and the loop as written then runs whatever is left.

package lower

import (
	"maps"
	"math/bits"
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

const (
	// mostStripAccesses bounds a strip before it is packed, and with it the time to find out whether that pays.
	mostStripAccesses = 512
	// leastSaved is the accesses that a loop of constant length must save to be worth a second loop for the remainder.
	leastSaved = 32
)

// packedLoop is a loop to be lowered with a packer, in the place of another or before it.
type packedLoop struct {
	*frame
	setUp        ir.Block // what gives it its trip count
	needed       analysis.Vars
	hasRemainder bool
}

// planPacking returns nil if packing does not pay. After the frame's loop, the variables in needed are read.
func planPacking(f *frame, zeros lowZeros, needed analysis.Vars) *packedLoop {
	isNarrow := func(a *ir.Array) bool { return a.Scalar.Lanes() > 1 }
	if !f.Packing.Loads && !f.Packing.Stores || !slices.ContainsFunc(ir.Block{f.loop}.Arrays(), isNarrow) {
		return nil
	}
	b, err := stepper{Loop: &Loop{}}.refine(f)
	if err != nil { // lowering the loop as written reports it
		return nil
	}
	if saved, _ := b.savings(&alignment{zeros: zeros}, needed); saved > 0 {
		own := newFrame(f.loop, f.known, f.Limits)
		own.alignment = &alignment{zeros: zeros}
		return &packedLoop{frame: own, needed: needed}
	}
	if b.count == nil || len(b.exits) > 0 || analysis.Escape(analysis.Iteration(f.loop)) != nil {
		return nil
	}
	for _, length := range []int64{1, 2, 4} {
		if (length == 1 || b.fillsWordsIn(length)) && int(length)*len(b.memory.accesses) <= mostStripAccesses {
			if p := b.inStrips(length, zeros, needed); p != nil {
				return p
			}
		}
	}
	return nil
}

// fillsWordsIn reports whether some access takes so many iterations to advance by whole words.
func (b *body) fillsWordsIn(iterations int64) bool {
	return slices.ContainsFunc(b.memory.accesses, func(a *access) bool {
		stride, lanes := strideOf(a.address), int64(a.array.Scalar.Lanes())
		return stride.IsConstant() && stride.Constant*iterations%lanes == 0 && stride.Constant*iterations/2%lanes != 0
	})
}

// inStrips returns a loop that runs so many of b's iterations in each of its own, or nil unless packing halves its accesses.
func (b *body) inStrips(length int64, zeros lowZeros, needed analysis.Vars) *packedLoop {
	t := opgraph.IntType(max(b.count.trips.Type().Bits(), 32), false)
	trips, isCounted := b.convert(b.convert(b.count.trips, opgraph.IntType(b.count.trips.Type().Bits(), false)), t), b.count.entered
	for _, check := range append([]*value{b.count.safe}, b.memory.relied...) {
		isCounted = b.apply(opgraph.And, isCounted, check)
	}
	strips := b.choose(isCounted, b.apply(opgraph.Lshr, trips, b.int(int64(bits.TrailingZeros64(uint64(length))))), b.literal(t, 0))

	at, strip, known := b.loop.At, ir.NewVar("strip", t), *b.known
	h := &hostCode{at: at, computed: map[*value]ir.Expr{}}
	loop := &ir.Loop{
		At: at, Label: &ir.Label{Name: b.loop.Label.Name}, Cond: ir.Apply(opgraph.Ult, strip, h.expr(strips)),
		Next: ir.Block{&ir.Assign{At: at, Var: strip, Value: ir.Apply(opgraph.Add, strip, ir.Number(t, 1))}},
	}
	for range length {
		loop.Body = append(loop.Body, analysis.Iteration(b.loop)...)
	}
	known.Values = maps.Clone(known.Values)
	known.Values[strip] = ir.Number(t, 0)
	p := &packedLoop{frame: newFrame(loop, &known, b.Limits), setUp: append(h.take(), &ir.Assign{At: at, Var: strip, Value: known.Values[strip]})}
	p.alignment = &alignment{zeros: zeros, mayTest: true}
	p.needed, _ = analysis.Inflow(ir.Block{b.loop})
	maps.Copy(p.needed, needed)

	trial, tested := newFrame(loop, &known, b.Limits), &alignment{zeros: zeros, mayTest: true}
	unrolled, err := stepper{Loop: &Loop{}}.refine(trial)
	if err != nil {
		return nil
	}
	saved, left := unrolled.savings(tested, p.needed)
	p.hasRemainder = len(tested.tests) > 0 || strips.kind != constant || trips.kind != constant || !isCounted.equals(1) || int64(trips.word)%length != 0
	if saved == 0 || saved < left || p.hasRemainder && strips.kind == constant && uint64(strips.word) < uint64((leastSaved+saved-1)/saved) {
		return nil
	}
	if !p.hasRemainder { // so no test may be left for it to make up for
		p.alignment.mayTest = false
	}
	return p
}

// savings returns how many accesses packing takes off an iteration, and how many it leaves. It saves none unless it saves operations too.
func (b *body) savings(known *alignment, needed analysis.Vars) (saved, left int) {
	measure := func(p *packer) (accesses, operations int) {
		e := newEmitter(b, "")
		e.packer = p
		e.effects()
		e.results(&hostCode{computed: map[*value]ir.Expr{}}, &ir.Launch{}, needed)
		for _, n := range e.graph.Nodes {
			if !n.IsImmediate() && n.Op != opgraph.Cast {
				operations++
			}
		}
		return len(e.accessed), operations
	}
	accesses, operations := measure(nil)
	left, packedOperations := measure(newPacker(b, known))
	if packedOperations >= operations {
		return 0, accesses
	}
	return max(accesses-left, 0), left
}
