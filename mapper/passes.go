// This file shows legalisation, which turns a graph into the operations that a machine has, as a list of passes.

package mapper

import (
	"cgramap/arch"
	"cgramap/arch/fabric"
	"cgramap/mapper/internal/legalize"
	"cgramap/opgraph"
)

// Pass is a step of legalisation. Each keeps a graph's meaning, and a node that keeps its name keeps its value.
type Pass legalize.PassID

// The passes that suit only some kinds of chip, for [Options.Skip]. A loop that needs a skipped pass has no mapping,
// except that without OrderAfterExits the chip itself must hold back the stores and outputs that follow an exit.
const (
	StoreBack          = Pass(legalize.StoreBack)
	SplitInitialValues = Pass(legalize.SplitInitialValues)
	OrderAfterExits    = Pass(legalize.OrderAfterExits)
	RemovePredicates   = Pass(legalize.RemovePredicates)
	CopyConstants      = Pass(legalize.CopyConstants)
)

// Passes returns the passes of legalisation, in the order in which they run.
func Passes() []Pass {
	var all []Pass
	for _, pass := range legalize.Passes() {
		all = append(all, Pass(pass.ID))
	}
	return all
}

// String returns the name by which users know the pass.
func (p Pass) String() string { return legalize.Passes()[p].Name }

// Summary says in a line what the pass does.
func (p Pass) Summary() string { return legalize.Passes()[p].Summary }

// Legalize runs the passes on a copy of g, as Map does before it searches, and calls after with a graph of its own
// after each of [Passes], even one that is skipped or changes nothing. An error from after ends the run, and is returned as it is.
// If the machine cannot run the loop, all passes still run, and the error is an [ErrNoMapping].
func Legalize(g *opgraph.Graph, m *arch.Machine, o Options, after func(Pass, *opgraph.Graph) error) error {
	if err := g.Verify(); err != nil {
		return err
	}
	whole := fabric.New(m, nil)
	posed, refusal := poseBestForm(g, whole, o)
	var failed error
	posed.form.After = func(id legalize.PassID, g *opgraph.Graph) error {
		failed = after(Pass(id), g)
		return failed
	}
	_, _ = legalize.Problem(g, whole, posed.form) // its error is one of the two below
	if failed != nil {
		return failed
	}
	return refusal
}
