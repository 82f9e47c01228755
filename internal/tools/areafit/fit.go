package main

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"cgramap/arch/area"
)

// sample is a machine's terms, and the area that Yosys gives it.
type sample struct {
	name     string
	counts   *area.Counts
	measured area.Parts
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
