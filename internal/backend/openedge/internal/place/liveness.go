package place

import (
	"slices"

	"cgramap/opgraph"
)

// FindLiveness fills in each block's LiveIn and LiveOut. It then makes each loop's accesses, and the writes that
// are read after it, wait for the branch of the iteration before. All else may run in an iteration that turns out not to be real.
func (r *Routine) FindLiveness() {
	for _, b := range r.Blocks {
		b.LiveIn, b.LiveOut = make([]bool, len(r.Variables)), make([]bool, len(r.Variables))
		for _, op := range b.Ops {
			for _, arg := range op.Args {
				if arg.Kind == FromHome || arg.Kind == Resident || arg.Distance > 0 {
					b.LiveIn[arg.Variable] = true
				}
			}
		}
	}
	for grew := true; grew; {
		grew = false
		for _, b := range slices.Backward(r.Blocks) {
			for v := range Variable(len(r.Variables)) {
				isLive := func(id opgraph.BlockID) bool { return id != opgraph.Leave && r.Blocks[id].LiveIn[v] }
				if !b.LiveOut[v] && (isLive(b.Next) || isLive(b.Taken)) {
					b.LiveOut[v], grew = true, true
					b.LiveIn[v] = b.LiveIn[v] || b.keeps(v)
				}
			}
		}
	}
	for _, b := range r.Blocks {
		for id := OpID(0); b.IsLoop && int(id) < len(b.Ops); id++ {
			if b.Ops[id].Opcode.Accesses() || slices.ContainsFunc(b.Writes, func(w Write) bool { return w.Op == id && b.LiveOut[w.Variable] }) {
				b.Orders = append(b.Orders, Order{b.Branch, id, 1})
			}
		}
	}
}

// Kept returns the number of variables that take a register all through a loop.
func (b *Block) Kept() (count int) {
	for v := range b.LiveIn {
		count += bit(b.LiveIn[v] || b.LiveOut[v])
	}
	return count
}
