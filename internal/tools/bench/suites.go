//go:build unix

// This file runs public C benchmarks as they are, from folders that the user names. A kernel counts
// only if its simulation is verified and leaves what gcc's build leaves, given the same inputs.

package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"

	"cgramap/frontend"
	"cgramap/internal/files/textfile"
	"cgramap/internal/testkit/gcctest"
)

var (
	polyBenchFolder = flag.String("polybench", os.Getenv("POLYBENCH"), "the `folder` of PolyBench/C 4.2.1 (default $POLYBENCH)")
	cgraBenchFolder = flag.String("cgra-bench", os.Getenv("CGRA_BENCH"), "the `folder` of tancheng/CGRA-Bench (default $CGRA_BENCH)")
)

// libmTolerance is for results that differ from gcc's only as two libraries' exp or pow may.
const libmTolerance = 1e-6

type suiteKernel struct {
	name, file string
	options    frontend.Options
	caller     string // the text of a second file, which holds the kernel function
}

// susanCaller passes a pointer into the middle of a table, as susan's main does and generated inputs cannot.
const susanCaller = `void susan_smoothing();
void kernel(unsigned char image[32 * 32], unsigned char table[516]) { susan_smoothing(1, image, 1.0, 32, 32, table + 258); }
`

func (b *bench) suites() error {
	// susan includes a header of macOS, which gcc elsewhere needs a stand-in for.
	if err := os.CopyFS(b.folder, fstest.MapFS{"malloc/malloc.h": {Data: []byte("#include <stdlib.h>\n")}}); err != nil {
		return err
	}
	var failures []error
	for _, suite := range []struct {
		name, flag, folder string
		list               func(folder string) ([]suiteKernel, error)
	}{
		{"PolyBench/C", "-polybench", *polyBenchFolder, polyBenchKernels},
		{"CGRA-Bench", "-cgra-bench", *cgraBenchFolder, cgraBenchKernels},
	} {
		if _, err := os.Stat(suite.folder); err != nil {
			fmt.Printf("Skipped %s: give its folder with %s.\n\n", suite.name, suite.flag)
			continue
		}
		kernels, err := suite.list(suite.folder)
		if err != nil {
			return err
		}
		failures = append(failures, b.runSuite(suite.name, kernels))
	}
	return errors.Join(failures...)
}

func polyBenchKernels(folder string) ([]suiteKernel, error) {
	utilities := filepath.Join(folder, "utilities")
	list, err := textfile.Read(filepath.Join(utilities, "benchmark_list"))
	var kernels []suiteKernel
	for _, file := range slices.Sorted(strings.FieldsSeq(list)) {
		options := frontend.Options{Defines: []string{"MINI_DATASET"}, IncludeDirs: []string{utilities}}
		kernels = append(kernels, suiteKernel{name: filepath.Base(filepath.Dir(file)), file: filepath.Join(folder, file), options: options})
	}
	return kernels, err
}

// cgraBenchKernels lists the file that each kernel's compile.sh names, where its text is C.
func cgraBenchKernels(folder string) ([]suiteKernel, error) {
	mini := []string{"MINI_DATASET"}
	kernels := []suiteKernel{
		{name: "adpcm_coder", file: "kernels/adpcm_coder/adpcm.c"},
		{name: "adpcm_decoder", file: "kernels/adpcm_decoder/adpcm.c"},
		{name: "bicg", file: "kernels/bicg/bicg.c", options: frontend.Options{Defines: mini}},
		{name: "blowfish", file: "kernels/blowfish/bf_test.c"},
		{name: "conv", file: "kernels/conv/conv.c", options: frontend.Options{Defines: mini}},
		{name: "fft", file: "kernels/fft/fft.c"},
		{name: "fir", file: "kernels/fir/fir.cpp"},
		{name: "gemm", file: "kernels/gemm/gemm.c", options: frontend.Options{Defines: mini}},
		{name: "histogram", file: "kernels/histogram/histogram.cpp"},
		{name: "latnrm", file: "kernels/latnrm/latnrm.c"},
		{name: "mvt", file: "kernels/mvt/mvt.c", options: frontend.Options{Defines: []string{"N=40"}}}, // its header overrides MINI_DATASET
		{name: "relu", file: "kernels/relu/relu.c", options: frontend.Options{Defines: mini}},
		{name: "spmv", file: "kernels/spmv/spmv.c"},
		{name: "susan", file: "kernels/susan/susan.c", options: frontend.Options{Func: "susan_smoothing"}},
		{name: "susan, from a caller", file: "kernels/susan/susan.c", caller: susanCaller},
		{name: "nested fir", file: "miscellaneous/nested/fir.c"},
	}
	for i := range kernels {
		kernels[i].file = filepath.Join(folder, kernels[i].file)
	}
	return kernels, nil
}

// runSuite prints a row for each kernel. One that is refused is listed with the cause; a wrong result is an error.
func (b *bench) runSuite(name string, kernels []suiteKernel) error {
	// All are measured first, since a child's peak memory is at least its parent's.
	measurements, refusals := make([]measurement, len(kernels)), make([]error, len(kernels))
	results := func(i int) string { return filepath.Join(b.folder, fmt.Sprintf("results%d.json", i)) }
	for i, k := range kernels {
		flags := append(k.flags(), "--arch", "4x4", "--out-data", results(i))
		if k.caller != "" {
			file := filepath.Join(b.folder, "caller.c")
			if err := os.WriteFile(file, []byte(k.caller), 0o600); err != nil {
				return err
			}
			flags = append(flags, file)
		}
		measurements[i], refusals[i] = b.measure(k.file, flags...)
	}
	header(name, "II of each loop", "Bound", "Cycles", "s", "MB", "Against gcc")
	var failures []error
	var notes []string
	equal := 0
	for i, k := range kernels {
		if refusals[i] != nil {
			if exit, ok := errors.AsType[*exec.ExitError](refusals[i]); !errors.Is(refusals[i], errUnmappable) && (!ok || exit.ExitCode() != 1) {
				failures = append(failures, refusals[i])
			}
			_, cause, _ := strings.Cut(refusals[i].Error(), "\n") // what follows the command line
			notes = append(notes, fmt.Sprintf("- %s did not run: %s", k.name, strings.TrimSpace(cause)))
			continue
		}
		m := measurements[i]
		verdict, err := b.compareWithGCC(k, results(i))
		if err != nil {
			verdict, failures = "failed", append(failures, fmt.Errorf("%s: %w", k.name, err))
		} else {
			equal++
		}
		var iis, bounds []string
		for _, loop := range m.Loops {
			iis, bounds = append(iis, fmt.Sprint(loop.II)), append(bounds, fmt.Sprint(loop.MII))
		}
		fmt.Printf("| %s | %s | %s | %d | %.2f | %.0f | %s |\n",
			k.name, strings.Join(iis, " "), strings.Join(bounds, " "), m.Cycles.Total, m.wall, m.megabytes, verdict)
		for _, warning := range m.Warnings {
			notes = append(notes, fmt.Sprintf("- %s: %s", k.name, warning))
		}
	}
	fmt.Printf("\n%d of %d are verified and agree with gcc.\n%s\n\n", equal, len(kernels), strings.Join(notes, "\n"))
	return errors.Join(failures...)
}

func (k suiteKernel) flags() []string {
	var flags []string
	for _, define := range k.options.Defines {
		flags = append(flags, "-D", define)
	}
	for _, folder := range k.options.IncludeDirs {
		flags = append(flags, "-I", folder)
	}
	if k.options.Func != "" {
		flags = append(flags, "--func", k.options.Func)
	}
	return flags
}

// compareWithGCC makes the inputs of the default seed again, and checks that
// the CPU run on them gives both the simulated array's results and gcc's.
func (b *bench) compareWithGCC(k suiteKernel, resultsFile string) (verdict string, err error) {
	ctx := context.Background()
	text, err := textfile.Read(k.file)
	if err != nil {
		return "", err
	}
	source := gcctest.Kernel{Sources: []frontend.Source{{Name: k.file, Text: text}}, Options: k.options}
	if k.caller != "" {
		source.Sources = slices.Insert(source.Sources, 0, frontend.Source{Name: "caller.c", Text: k.caller})
	}
	kernel, err := frontend.Compile(source.Sources, source.Options)
	if err != nil {
		return "", err
	}
	inputs, err := kernel.Inputs(ctx, 1, frontend.Given{})
	if err != nil {
		return "", err
	}
	outputs := inputs.Clone()
	if _, err := kernel.Run(ctx, outputs); err != nil {
		return "", err
	}
	if simulated, err := os.ReadFile(resultsFile); err != nil || !bytes.Equal(bytes.TrimSpace(simulated), bytes.TrimSpace(outputs.JSON())) {
		return "", errors.Join(errors.New("the command's results are not those of the CPU run"), err)
	}
	source.Options.Func, source.Options.IncludeDirs = kernel.Name(), append(slices.Clip(k.options.IncludeDirs), b.folder)
	if gcctest.Compare(ctx, b.folder, source, inputs, outputs, 0) == nil {
		return "equal", nil
	}
	return fmt.Sprint("within ", libmTolerance), gcctest.Compare(ctx, b.folder, source, inputs, outputs, libmTolerance)
}
