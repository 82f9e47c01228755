// Areafit fits the area model to Yosys's generic synthesis of our Verilog, and prints its error on other machines.
// It stores the weights unless an integer machine's total is off by more than 15%. Run it with make area.
package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"math"
	"os"
	"os/signal"
	"strings"
	"text/tabwriter"

	"github.com/natefinch/atomic"

	"cgramap/arch/area"
)

const tolerance = 0.15

func main() {
	output := flag.String("o", "arch/area/weights.json", "the file for the weights")
	cache := flag.String("cache", "bin/areafit", "the folder that keeps each module's area")
	one := flag.String("stock", "", "fit nothing, and compare the quick script with synth on a built-in machine, such as \"adres contexts=4\"")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := os.MkdirAll(*cache, 0o755)
	if words := strings.Fields(*one); err == nil && len(words) > 0 {
		err = compareScripts(ctx, *cache, builtIn(words[0], words[1:]...))
	} else if err == nil {
		err = refit(ctx, &synthesizer{script: quickSynthesis, cache: *cache}, *output)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "areafit:", err)
		os.Exit(1)
	}
}

func refit(ctx context.Context, s *synthesizer, output string) error {
	fitted, err := s.samples(ctx, fittedMachines())
	if err != nil {
		return err
	}
	weights, err := fit(fitted)
	if err != nil {
		return err
	}
	printErrors("in the fit", weights, fitted)
	integer, float := checkedMachines()
	checked, err := s.samples(ctx, append(integer, float...))
	if err != nil {
		return err
	}
	worst := printErrors("integer, not in the fit", weights, checked[:len(integer)])
	printErrors("floating point, not in the fit", weights, checked[len(integer):])
	if worst > tolerance {
		return fmt.Errorf("an integer machine is off by %.1f%%, so %s stays as it is; the terms in arch/area must follow the Verilog", 100*worst, output)
	}
	text, err := weights.JSON()
	if err != nil {
		return err
	}
	return atomic.WriteFile(output, bytes.NewReader(text))
}

func compareScripts(ctx context.Context, cache string, r recipe) error {
	for _, script := range []string{quickSynthesis, stockSynthesis} {
		samples, err := (&synthesizer{script: script, cache: cache}).samples(ctx, []recipe{r})
		if err != nil {
			return err
		}
		printErrors(script, area.Stored(), samples)
	}
	return nil
}

func (s *synthesizer) samples(ctx context.Context, recipes []recipe) ([]sample, error) {
	var samples []sample
	for i, r := range recipes {
		fmt.Fprintf(os.Stderr, "synthesizing %d of %d: %s\n", i+1, len(recipes), r.name)
		m, err := r.parse()
		if err != nil {
			return nil, err
		}
		measured, err := s.measure(ctx, m)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", r.name, err)
		}
		samples = append(samples, sample{r.name, area.Count(m), measured})
	}
	return samples, nil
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

func relativeError(estimate, measured int64) float64 {
	return float64(estimate-measured) / float64(max(measured, 1))
}
