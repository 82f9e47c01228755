// This file fits the weights of the area's logic. RAMs stay out of the fit, since Yosys has no macros for them.

package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"text/tabwriter"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"cgramap/arch"
	"cgramap/arch/area"
)

const areaTolerance = 0.15

// sample is a machine's terms, and the area that Yosys gives its logic.
type sample struct {
	name     string
	counts   *area.Counts
	measured area.Parts
}

func refitArea(ctx context.Context, s *synthesizer, output string) error {
	fitted, err := s.samples(ctx, fittedMachines())
	if err != nil {
		return err
	}
	weights, err := fit(fitted)
	if err != nil {
		return err
	}
	printErrors("logic in the fit", weights, fitted)
	checked, err := s.samples(ctx, checkedMachines())
	if err != nil {
		return err
	}
	if worst := printErrors("logic not in the fit", weights, checked); worst > areaTolerance {
		return fmt.Errorf("a machine's logic is off by %.1f%%, so %s stays as it is; the terms in arch/area must follow the Verilog", 100*worst, output)
	}
	return store(weights, output)
}

// samples fails if the model's RAMs are not the Verilog's.
func (s *synthesizer) samples(ctx context.Context, recipes []recipe) ([]sample, error) {
	return measureAll(recipes, func(name string, m *arch.Machine) (sample, error) {
		measured, ramBits, err := s.measure(ctx, m)
		var listed area.Parts
		for _, ram := range area.RAMs(m) {
			listed[ram.Component] += int64(ram.Count * ram.Words * ram.Width)
		}
		if err == nil && listed != ramBits {
			err = fmt.Errorf("the components' RAMs have %v bits in the Verilog, and %v in arch/area", ramBits, listed)
		}
		return sample{name, area.Count(m), measured}, err
	})
}

// printErrors prints a table, and returns the largest relative error of a total.
func printErrors(title string, weights *area.Weights, samples []sample) (worst float64) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\n%s\tYosys\ttotal", title)
	for component := range area.NumComponents {
		fmt.Fprintf(table, "\t%s", component)
	}
	for _, s := range samples {
		estimate := weights.Estimate(s.counts)
		off := relativeError(estimate.Total(), s.measured.Total())
		worst = max(worst, math.Abs(off))
		fmt.Fprintf(table, "\n%s\t%d\t%+.1f%%", s.name, s.measured.Total(), 100*off)
		for component, measured := range s.measured {
			fmt.Fprintf(table, "\t%+.1f%%", 100*relativeError(estimate[component], measured))
		}
	}
	fmt.Fprintln(table)
	table.Flush()
	return worst
}

// fit returns, for each component, weights with the least sum of squared relative errors.
// An area cannot be negative, so while a weight is, the term with the lowest is left out.
func fit(samples []sample) (*area.Weights, error) {
	var weights area.Weights
	for component := range area.NumComponents {
		var terms []area.Term
		for t := range area.NumTerms {
			if t.Component() == component {
				terms = append(terms, t)
			}
		}
		for {
			solution, err := leastSquares(samples, component, terms)
			if err != nil {
				return nil, fmt.Errorf("the samples do not tell the terms of %s apart: %w", component, err)
			}
			if lowest := floats.MinIdx(solution); solution[lowest] < 0 {
				terms = slices.Delete(terms, lowest, lowest+1)
				continue
			}
			for i, t := range terms {
				weights[t] = math.Round(solution[i]*100) / 100
			}
			break
		}
	}
	return &weights, nil
}

func leastSquares(samples []sample, component area.Component, terms []area.Term) ([]float64, error) {
	shares, ones := mat.NewDense(len(samples), len(terms), nil), mat.NewVecDense(len(samples), nil)
	for row, s := range samples {
		if s.measured[component] == 0 {
			continue
		}
		ones.SetVec(row, 1)
		for column, t := range terms {
			shares.Set(row, column, float64(s.counts[t])/float64(s.measured[component]))
		}
	}
	var solution mat.VecDense
	err := solution.SolveVec(shares, ones)
	return solution.RawVector().Data, err
}
