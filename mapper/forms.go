// This file chooses among the legalised forms of a loop, by their bounds on II.

package mapper

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"cgramap/arch"
	"cgramap/arch/fabric"
	"cgramap/mapper/internal/legalize"
	"cgramap/opgraph"
	"cgramap/opgraph/passes"
	"cgramap/schedule"
)

// posed is one legalised form of a loop.
type posed struct {
	form    legalize.Options
	problem *schedule.Problem
	bounds  schedule.Bounds
}

func (p *posed) bound() int { return p.bounds.Binding().II }

func (o *Options) mayLookAhead(g *opgraph.Graph) bool {
	return !o.AsIs && !o.plainForm && !o.isStraight && passes.CanLookAhead(g)
}

// poseBestForm looks ahead, scales by powers of two with shifts, and does without fused operations, where that lowers the bound on II.
// The form is set even if there is an error.
func poseBestForm(g *opgraph.Graph, whole *fabric.Fabric, o Options) (posed, error) {
	best, err := pose(g, whole, o.Pins, o.form())
	if (isPinError(err) || err == nil && best.bound() > max(o.II, 1)) && o.mayLookAhead(g) { // a pin may name an operation that only this form has
		form := best.form
		form.LookAhead = true
		if ahead, failed := pose(g, whole, o.Pins, form); failed == nil && (err != nil || ahead.bound() < best.bound()) {
			best, err = ahead, nil
		}
	}
	switch {
	case isPinError(err) || errors.Is(err, errLimit):
		return best, err
	case err != nil:
		return best, &Refusal{err}
	case !o.AsIs && best.bound() > 1 && legalize.ScalesByPowerOfTwo(g):
		form := best.form
		form.Shifts = true
		if shifted, err := pose(g, whole, o.Pins, form); err == nil && shifted.bound() < best.bound() {
			best = shifted
		}
	}
	if best.bound() > 1 && slices.ContainsFunc(best.problem.Ops, func(op schedule.Op) bool { return whole.Machine.FusedOf(op.Function) != nil }) {
		form := best.form
		form.Unfused = true
		if unfused, err := pose(g, whole, o.Pins, form); err == nil && unfused.bound() < best.bound() {
			best = unfused
		}
	}
	return best, nil
}

// mapForm goes back to the plain form, which has fewer operations, if looking ahead has not beaten that form's bound.
func mapForm(ctx context.Context, g *opgraph.Graph, m *arch.Machine, o Options) (*Mapping, error) {
	mapping, err := mapPosed(ctx, g, m, o)
	if !o.mayLookAhead(g) || err != nil && !errors.Is(err, ErrNoMapping) || ctx.Err() != nil {
		return mapping, err
	}
	o.plainForm = true
	if err == nil {
		plain, _, bounds, refused := prepare(g, m, o)
		if refused != nil || len(plain.Ops) == len(mapping.Problem.Ops) || mapping.II < bounds.Binding().II { // with as many operations, it was the plain form
			return mapping, nil
		}
	}
	if other, failed := mapPosed(ctx, g, m, o); failed == nil && (err != nil || other.II <= mapping.II) {
		return other, nil
	}
	return mapping, err
}

func pose(g *opgraph.Graph, whole *fabric.Fabric, pins []Pin, form legalize.Options) (p posed, err error) {
	p.form = form
	p.problem, err = legalize.Problem(g, whole, form)
	if err != nil {
		return p, err
	}
	if count := len(p.problem.Ops); count > maxOperations && len(g.Nodes) <= maxOperations && p.problem.Expanded != "" {
		return p, tooLong{withExpansion(fmt.Errorf("the loop has %d operations, and may have %d", count, maxOperations), p.problem)}
	} else if count > maxOperations {
		return p, fmt.Errorf("%w: the loop has %d operations, and may have %d\n  hint: split it, or unroll it less", errLimit, count, maxOperations)
	}
	if err := applyPins(p.problem, pins); err != nil {
		return p, err
	}
	p.bounds, err = schedule.Analyse(p.problem, whole)
	notePins(p.bounds, pins)
	return p, err
}
