package legalize

import (
	"slices"

	"cgramap/opgraph"
)

// PassID is a pass's place in the order in which they run.
type PassID uint8

// The passes.
const (
	SelectIdioms PassID = iota
	LookAhead
	StoreBack
	Narrow
	SplitWide
	ShareCounter
	ReplacePhis
	SplitInitialValues
	OrderAfterExits
	RemovePredicates
	CountFromVariables
	PlaceOffsets
	Expand
	WrapVariables
	CopyConstants
)

// Pass is one step of legalisation. It does nothing where the machine or the options do not call for it.
type Pass struct {
	ID            PassID
	Name, Summary string
	run           func(*rewriter) error
}

var passes = []Pass{
	{SelectIdioms, "select-idioms", "use the machine's own absolute value, minimum, maximum, rotation, saturation and high product for C's idioms", (*rewriter).selectIdioms},
	{LookAhead, "look-ahead", "where it lowers II, let a running maximum or minimum of floats take two inputs in a step", (*rewriter).lookAhead},
	{StoreBack, "store-back", "where addresses wrap and ports take no predicate, let a store write back what it loaded", inOrder(func(r *rewriter, order []opgraph.NodeID) {
		if r.Wraps {
			r.storeBack(order)
		}
	})},
	{Narrow, "narrow-to-word", "where units are narrower than a type, give their width to the integers that need no more", inOrder((*rewriter).narrow)},
	{SplitWide, "split-wide-integers", "compute the integers that are still wider than a word as pairs of words", (*rewriter).splitWide},
	{ShareCounter, "share-counter", "where registers are too few, compute all counters from one", func(r *rewriter) error {
		if r.OneCounter {
			r.shareOneCounter()
		}
		return nil
	}},
	{ReplacePhis, "replace-phis", "turn the phis that are left into copies or selects", onEachNode((*rewriter).replacePhi)},
	{SplitInitialValues, "split-initial-values", "leave each operand one initial value, and pass the others through copies", onEachNode((*rewriter).splitInitialValues)},
	{OrderAfterExits, "order-after-exits", "order stores and outputs after the exits of the iteration before", func(r *rewriter) error {
		r.orderAfterExits()
		return nil
	}},
	{RemovePredicates, "remove-predicates", "where ports take no predicate, load anyway, and steer stores to a scratch word", onEachNode((*rewriter).removePredicate)},
	{CountFromVariables, "count-from-variables", "start a counter at a variable, in place of adding the variable to a counter", onEachNode((*rewriter).countFromVariable)},
	{PlaceOffsets, "place-offsets", "add an address's offset in the memory port if it can, and in a unit otherwise", onEachNode((*rewriter).placeOffset)},
	{Expand, "expand-operations", "build the operations that the machine lacks from those that it has", inOrder((*rewriter).expandAll)},
	{WrapVariables, "wrap-variables", "convert a variable that is read as another type than its register holds", onEachNode((*rewriter).wrapVariables)},
	{CopyConstants, "copy-constants", "let other units deliver the immediates for which a unit has too few constants, or a compact context no room", onEachNode(func(r *rewriter, id opgraph.NodeID) {
		r.copySpareInitials(id)
		r.copySpareConstants(id)
	})},
}

// Passes returns the passes, in order.
func Passes() []Pass { return slices.Clone(passes) }

func onEachNode(step func(*rewriter, opgraph.NodeID)) func(*rewriter) error {
	return func(r *rewriter) error {
		r.eachNode(func(id opgraph.NodeID) { step(r, id) })
		return nil
	}
}

// inOrder gives a step the nodes in topological order.
func inOrder(step func(*rewriter, []opgraph.NodeID)) func(*rewriter) error {
	return func(r *rewriter) error {
		order, err := r.graph.TopologicalOrder()
		if err == nil {
			step(r, order)
		}
		return err
	}
}
