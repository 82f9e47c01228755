// This file generates pointers in memory. Each gets an array of its own, so they make a tree, which a recursive type ends with nulls.

package inputs

import (
	"slices"

	"cgramap/frontend/data"
	"cgramap/frontend/interp"
	"cgramap/frontend/ir"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// nodes is how many objects of a recursive type the pointers lead to, beyond those that something else points to.
const nodes = 15

// links is the generated pointers of a plan.
type links struct {
	words map[string][]opgraph.Word // of the leaves that hold addresses, and of the pools' bounds
	rows  map[string]int            // of the pools and their bounds
}

// findPools notes the pools of which the data gives nothing, by name.
func (g *generator) findPools() {
	g.pools = map[string]*ir.InputPointer{}
	for _, in := range g.pointers.Inputs {
		if _, hasBounds := g.given[in.Bounds]; in.Bounds != "" && !hasBounds && g.canGrow[in.Pointee] {
			g.pools[in.Pointee] = &in
		}
	}
}

// isRecursive reports whether the pointers in a pool can lead back to it.
func (g *generator) isRecursive(pool string) bool {
	reached := []string{pool}
	for i := 0; i < len(reached); i++ {
		for _, leaf := range g.leaves {
			if leaf.Input == nil || leaf.Root() != reached[i] {
				continue
			}
			if leaf.Input.Pointee == pool {
				return true
			}
			if !slices.Contains(reached, leaf.Input.Pointee) {
				reached = append(reached, leaf.Input.Pointee)
			}
		}
	}
	return false
}

// link gives out the pools' pieces breadth first. For a pool, the plan's open extent is that of each piece.
func (g *generator) link(p *plan, scalars map[string]opgraph.Word) (links, error) {
	type object struct {
		root string
		rows int
	}
	l, spare, isRecursive := links{map[string][]opgraph.Word{}, map[string]int{}}, map[string]int{}, map[string]bool{}
	var queue []object
	for _, leaf := range g.leaves {
		if root := leaf.Root(); g.pools[root] != nil {
			l.rows[root], spare[root], isRecursive[root] = 0, nodes, g.isRecursive(root)
		} else if leaf.Input != nil && !slices.Contains(queue, object{root, p.open[root]}) {
			queue = append(queue, object{root, p.open[root]})
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for i := range g.leaves {
			leaf := &g.leaves[i]
			if leaf.Input == nil || leaf.Root() != queue[0].root || !g.isFree(leaf) {
				continue
			}
			in := leaf.Input
			extents, err := interp.Extents(leaf.Array, scalars, queue[0].rows, 0, g.program.Kernel().Pos)
			if err != nil {
				return l, err
			}
			pointee := &g.leaves[slices.IndexFunc(g.leaves, func(l data.Leaf) bool { return l.Root() == in.Pointee })]
			for range interp.Product(extents) {
				address := ir.Address{Target: g.pointers.TargetOf(in.Pointee)}
				switch isInner := isRecursive[leaf.Root()] && isRecursive[in.Pointee]; {
				case in.Bounds == "" && len(l.words[leaf.Name]) == 0 && !pointee.IsNull:
				case g.pools[in.Pointee] == nil || isInner && spare[in.Pointee] == 0:
					address = ir.Address{}
				default:
					if isInner {
						spare[in.Pointee]--
					}
					address.Piece, address.Offset = len(l.words[in.Bounds])/2, l.rows[in.Pointee]*data.ItemsInRow(pointee)
					if l.rows[in.Pointee] += p.open[in.Pointee]; address.Piece >= ir.MostPieces || l.rows[in.Pointee]*pointee.Scalar.Size() > ir.MaxBytes {
						return l, diag.Errorf(g.program.Kernel().Pos, "the arrays behind %s are more than %d, or pass %s", leaf.Name, ir.MostPieces, ir.SizeLimit).
							WithHint("choose smaller sizes with %s or %s", diag.Defines, diag.Args)
					}
					l.words[in.Bounds] = append(l.words[in.Bounds], opgraph.Word(address.Offset), opgraph.Word(l.rows[in.Pointee]*data.ItemsInRow(pointee)))
					queue = append(queue, object{in.Pointee, p.open[in.Pointee]})
				}
				l.words[leaf.Name] = append(l.words[leaf.Name], address.Word())
			}
		}
	}
	for _, in := range g.pointers.Inputs {
		if _, isGiven := g.given[in.Bounds]; in.Bounds != "" && !isGiven {
			if l.words[in.Bounds] == nil { // null has piece 0
				l.words[in.Bounds] = []opgraph.Word{0, 0}
			}
			l.rows[in.Bounds] = len(l.words[in.Bounds])
		}
	}
	return l, nil
}

// isLink reports whether a leaf's words come from [generator.link].
func (g *generator) isLink(leaf *data.Leaf) bool {
	return leaf.HoldsAddresses() || slices.ContainsFunc(g.pointers.Inputs, func(in ir.InputPointer) bool { return in.Bounds == leaf.Name })
}

// leadsToPool reports whether a variable's length decides how many pieces a generated pool has.
func (g *generator) leadsToPool(root string) bool {
	return slices.ContainsFunc(g.leaves, func(l data.Leaf) bool { return l.Input != nil && l.Root() == root && g.pools[l.Input.Pointee] != nil })
}

// growPieces answers the trap of an access outside its piece, whose subscript is not known, if a generated pool's bounds have led to it.
func (g *generator) growPieces(t *trial, fault *interp.Fault) (changed bool) {
	direct := g.suspects(t.plan, fault, false)
	sources := g.influence.sources(g.roles.traps[fault.Diagnostic.Pos], false)
	for _, leaf := range t.inputs.Leaves {
		for pool, in := range g.pools {
			if in.Bounds != leaf.Name || !sources[holderOf(&leaf)] {
				continue
			}
			if slices.ContainsFunc(direct, func(r *recipe) bool { return r.below == 0 }) {
				return narrow(direct, defaultSize)
			}
			if t.plan.open[pool]*leaf.Extents[0] <= longestOpen {
				t.plan.open[pool], changed = 2*t.plan.open[pool], true
			}
		}
	}
	return changed
}

// tightened returns a trial with the fewest and shortest pieces that serve as well. Unlike other arrays, a pool cannot be cut after its run.
func (g *generator) tightened(best *trial, steps int64) *trial {
	if best.err != nil || best.steps > searchSteps {
		return best
	}
	var roots []string
	for _, leaf := range g.leaves {
		if root := leaf.Root(); g.canGrow[root] && (g.pools[root] != nil || g.leadsToPool(root)) {
			roots = append(roots, root)
		}
	}
	for _, root := range slices.Compact(roots) {
		for least := 1; least < best.plan.open[root]; {
			next := best.plan.clone()
			next.open[root] = (least + next.open[root]) / 2
			if t := g.tryWithin(next, steps, 1); t.isSoundAs(best) && !best.coverage.exceeds(t.coverage) {
				best = t
			} else {
				least = (least+best.plan.open[root])/2 + 1
			}
		}
	}
	return best
}
