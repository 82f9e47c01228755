// Areafit fits the models of area and timing to Yosys's generic synthesis of our Verilog, and prints their errors on other machines.
// It stores each model unless it misses its tolerance on one of those. Run it with make area.
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"

	"github.com/natefinch/atomic"

	"cgramap/arch"
)

func main() {
	areaFile := flag.String("area", "arch/area/weights.json", "the file for the area's weights, or nothing to leave them")
	timingFile := flag.String("timing", "arch/timing/model.json", "the file for the timing model, or nothing to leave it")
	cache := flag.String("cache", "bin/areafit", "the folder that keeps each result of Yosys")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	s, err := &synthesizer{cache: *cache}, os.MkdirAll(*cache, 0o755)
	if err == nil && *areaFile != "" {
		err = refitArea(ctx, s, *areaFile)
	}
	if ctx.Err() == nil && *timingFile != "" {
		err = errors.Join(err, refitTiming(ctx, s, *timingFile))
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "areafit:", err)
		os.Exit(1)
	}
}

func store(model interface{ JSON() ([]byte, error) }, file string) error {
	text, err := model.JSON()
	if err != nil {
		return err
	}
	return atomic.WriteFile(file, bytes.NewReader(text))
}

// measureAll parses each machine and measures it.
func measureAll[Sample any](recipes []recipe, measure func(name string, m *arch.Machine) (Sample, error)) ([]Sample, error) {
	var samples []Sample
	for i, r := range recipes {
		fmt.Fprintf(os.Stderr, "synthesizing %d of %d: %s\n", i+1, len(recipes), r.name)
		m, err := r.parse()
		if err != nil {
			return nil, err
		}
		sample, err := measure(r.name, m)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", r.name, err)
		}
		samples = append(samples, sample)
	}
	return samples, nil
}

func relativeError(estimate, measured int64) float64 {
	return float64(estimate-measured) / float64(max(measured, 1))
}
