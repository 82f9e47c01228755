// This file fits the timing model. Operators are measured one by one, and a few weights for all else are fitted to whole machines.

package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"text/tabwriter"

	"gonum.org/v1/gonum/mat"

	"cgramap/arch"
	"cgramap/arch/timing"
	"cgramap/opgraph"
)

const timingTolerance = 0.2

// timed is a machine, and the gates on the longest path that Yosys finds in it.
type timed struct {
	name    string
	machine *arch.Machine
	depth   int
}

func refitTiming(ctx context.Context, s *synthesizer, output string) error {
	operators, err := s.operators(ctx)
	if err != nil {
		return err
	}
	fitted, err := s.timings(ctx, timedMachines())
	if err != nil {
		return err
	}
	model, err := fitTiming(operators, fitted)
	if err != nil {
		return err
	}
	printDepths("depth in the fit", model, fitted)
	plain, looped := timedChecks()
	checked, err := s.timings(ctx, append(plain, looped...))
	if err != nil {
		return err
	}
	worst := printDepths("depth not in the fit", model, checked[:len(plain)])
	printDepths("with loops of muxes, not in the fit", model, checked[len(plain):])
	if worst > timingTolerance {
		return fmt.Errorf("a machine's depth is off by %.1f%%, so %s stays as it is; the paths in arch/timing must follow the Verilog", 100*worst, output)
	}
	return store(model, output)
}

func (s *synthesizer) timings(ctx context.Context, recipes []recipe) ([]timed, error) {
	return measureAll(recipes, func(name string, m *arch.Machine) (timed, error) {
		depth, err := s.depth(ctx, m)
		return timed{name, m, depth}, err
	})
}

// twins maps an opcode to one that has its circuit, give or take a gate, and so saves a synthesis.
var twins = map[opgraph.Opcode]opgraph.Opcode{
	opgraph.Sub: opgraph.Add, opgraph.Rem: opgraph.Div, opgraph.Or: opgraph.And, opgraph.Xor: opgraph.And, opgraph.Ne: opgraph.Eq,
	opgraph.Slt: opgraph.Sle, opgraph.Ult: opgraph.Sle, opgraph.Ule: opgraph.Sle, opgraph.Smax: opgraph.Smin, opgraph.Umin: opgraph.Smin, opgraph.Umax: opgraph.Smin,
	opgraph.Rotr: opgraph.Rotl, opgraph.SsubSat: opgraph.SaddSat, opgraph.UsubSat: opgraph.SaddSat, opgraph.Fsub: opgraph.Fadd, opgraph.Fne: opgraph.Feq,
	opgraph.Flt: opgraph.Fle, opgraph.Fmin: opgraph.Fmax, opgraph.Fabs: opgraph.Fneg, opgraph.Copysign: opgraph.Fneg,
}

// operators measures every opcode that has hardware, at each width that has room for it.
func (s *synthesizer) operators(ctx context.Context) (map[string][len(timing.Widths)]int, error) {
	operators := map[string][len(timing.Widths)]int{}
	for _, op := range opgraph.Opcodes() {
		circuit := op.Circuit()
		if circuit == 0 || circuit == opgraph.CircuitModel {
			continue
		}
		fmt.Fprintln(os.Stderr, "synthesizing the operator", op)
		needsWord := op.Class() != opgraph.ClassInteger || circuit == opgraph.CircuitByteProducts || circuit == opgraph.CircuitHalfwordProducts
		var depths [len(timing.Widths)]int
		for i, width := range timing.Widths {
			if needsWord && width < opgraph.PackedBits {
				continue
			}
			var err error
			if depths[i], err = s.operatorDepth(ctx, cmp.Or(twins[op], op), width); err != nil {
				return nil, fmt.Errorf("%s of %d bits: %w", op, width, err)
			}
		}
		operators[op.String()] = depths
	}
	return operators, nil
}

// fitTiming returns the model with the least sum of squared relative errors. Since the weights decide which path is the longest,
// it finds paths and weights in turn. A weak pull towards the nominal weights settles those that the samples hardly tell apart.
func fitTiming(operators map[string][len(timing.Widths)]int, samples []timed) (*timing.Model, error) {
	const rounds, pull, terms = 8, 0.1, int(timing.NumTerms)
	nominal := timing.Nominal()
	model := &timing.Model{Weights: nominal, Operators: operators}
	for range rounds {
		shares, targets := mat.NewDense(len(samples)+terms, terms, nil), mat.NewVecDense(len(samples)+terms, nil)
		for row, s := range samples {
			targets.SetVec(row, 1)
			for t, steps := range model.Longest(s.machine).Steps {
				shares.Set(row, t, float64(steps)/float64(s.depth))
			}
		}
		for t, weight := range nominal {
			targets.SetVec(len(samples)+t, pull)
			shares.Set(len(samples)+t, t, pull/weight)
		}
		var solution mat.VecDense
		if err := solution.SolveVec(shares, targets); err != nil {
			return nil, err
		}
		for t := range model.Weights {
			model.Weights[t] = math.Round(solution.AtVec(t)*100) / 100
		}
	}
	return model, nil
}

// printDepths prints a table, and returns the largest relative error.
func printDepths(title string, model *timing.Model, samples []timed) (worst float64) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\nYosys\tmodel\terror\t%s\n", title)
	for _, s := range samples {
		estimate := int64(math.Round(model.Longest(s.machine).Gates))
		off := relativeError(estimate, int64(s.depth))
		worst = max(worst, math.Abs(off))
		fmt.Fprintf(table, "%d\t%d\t%+.1f%%\t%s\n", s.depth, estimate, 100*off, s.name)
	}
	table.Flush()
	return worst
}
