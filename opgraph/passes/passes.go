// Package passes holds the rewrites of a graph that need no machine, and two that legalisation calls for one. Every pass keeps this contract:
//
//   - Memory, the outputs and the number of trips come out as before.
//   - A node that keeps its name keeps its value in every iteration.
//   - Two memory accesses that a path of edges ordered stay ordered, if they share an array and one stores to it.
//   - In a graph without stores and outputs every node is a result, so only one that has been replaced goes.
//
// This package may change in any release.
package passes

import (
	"fmt"
	"slices"
	"strings"

	"cgramap/opgraph"
)

// Pass is a rewrite that keeps a graph's meaning. All come from the table.
type Pass struct {
	Name        string
	Description string
	run         func(*rewriter)
}

var passTable = []Pass{
	{"remove-branches", "remove branches, and whatever served only their conditions", removeBranches},
	{"remove-casts", "remove casts that change no value, or that an operation's type can absorb", removeCasts},
	{"remove-phis", "turn phis into loop-carried edges with initial values", removePhis},
	{"propagate-constants", "fold constants, apply algebraic identities and bypass copies, to a fixpoint", propagateConstants},
	{"merge-duplicates", "compute each common subexpression once", mergeDuplicates},
	{"forward-lanes", "read a value itself where it is packed into a word and taken out again", forwardLanes},
	{"remove-dead", "remove whatever reaches no store, output or exit", removeDead},
	{"reduce-strength", "turn affine addresses and counters into shared induction variables plus an offset", reduceStrength},
	{"unwrap-recurrences", "take the casts and masks of a narrow accumulator off its cycle", unwrapRecurrences},
	{"shorten-recurrences", "move the work that does not depend on an accumulator off its cycle", shortenRecurrences},
	{"balance-recurrences", "regroup the integer sums and other trees on a cycle so that their latest terms come last", balanceRecurrences},
	{"distribute-constants", "give each consumer its own copy of a constant or live-in", distributeConstants},
}

// Constants and casts come before phis, so that initial values are immediates by then.
// Merging comes before the identities that ask whether two operands are the same.
const defaultPasses = "remove-branches,remove-dead,propagate-constants,remove-casts,remove-phis," +
	"merge-duplicates,propagate-constants,forward-lanes,remove-casts,unwrap-recurrences,shorten-recurrences,balance-recurrences," +
	"reduce-strength,propagate-constants,merge-duplicates,distribute-constants"

// Table returns every pass.
func Table() []Pass { return slices.Clone(passTable) }

// Default returns the passes that clean a loop for the mapper, in order.
func Default() []Pass { return Named(strings.Split(defaultPasses, ",")...) }

// Named returns passes of the table. It panics for a name that none has, so it is not for users' lists.
func Named(names ...string) []Pass {
	chosen := make([]Pass, len(names))
	for i, name := range names {
		chosen[i] = passTable[slices.IndexFunc(passTable, func(p Pass) bool { return p.Name == name })]
	}
	return chosen
}

func (p Pass) String() string { return p.Name }

// Run rewrites g in place, which renumbers its nodes, and verifies it after each pass.
// Then it calls after, unless that is nil; an error from it ends the run.
func Run(g *opgraph.Graph, passes []Pass, after func(Pass, *opgraph.Graph) error) error {
	if err := g.Verify(); err != nil {
		return err
	}
	newName := g.Namer() // one for all passes, so that none gives a removed node's name to another value
	for _, pass := range passes {
		err := rewrite(g, newName, pass.run)
		if err == nil {
			err = g.Verify()
		}
		if err == nil && after != nil {
			err = after(pass, g)
		}
		if err != nil {
			return fmt.Errorf("after pass %s: %w", pass.Name, err)
		}
	}
	return nil
}
