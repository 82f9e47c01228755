package hostc_test

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap"
	"cgramap/frontend"
	"cgramap/frontend/native"
	"cgramap/internal/testkit/drivertest"
	"cgramap/internal/testkit/kerneltest"
	"cgramap/internal/testkit/outside"
	"cgramap/internal/testkit/runtest"
)

const riscv = "riscv64-unknown-elf-gcc"

var (
	forRV32   = slices.Concat(drivertest.Strict, strings.Fields("-march=rv32imc -mabi=ilp32 -ffreestanding -O2"))
	sanitized = strings.Fields("-O1 -fsanitize=undefined,float-cast-overflow -fsanitize-undefined-trap-on-error")
)

// newBench returns one with a simulated chip.
func newBench(t *testing.T, flags ...string) (drivertest.Bench, *drivertest.Simulation) {
	t.Helper()
	outside.Need(t, "gcc")
	chip := drivertest.Simulate(*runtest.Machine(t, "openedge").OpenEdge)
	return drivertest.Bench{Folder: t.TempDir(), Device: chip, Flags: flags}, chip
}

// mapped returns a kernel's program as it comes from a file, and the report of its run.
func mapped(t *testing.T, path string, inputs cgramap.Inputs) (*cgramap.Program, *cgramap.Report) {
	t.Helper()
	return mappedOn(t, runtest.Machine(t, "openedge"), path, inputs)
}

func mappedOn(t *testing.T, m *cgramap.Machine, path string, inputs cgramap.Inputs) (*cgramap.Program, *cgramap.Report) {
	t.Helper()
	kernel, err := cgramap.LoadKernel(path, cgramap.KernelOptions{})
	require.NoError(t, err)
	run, err := kernel.Run(t.Context(), inputs)
	require.NoError(t, err)
	program, report := runtest.Verify(t, run, m, cgramap.Options{})
	text, err := program.Encode()
	require.NoError(t, err)
	program, err = cgramap.ParseProgram("k.cgra", string(text))
	require.NoError(t, err)
	return program, report
}

func driverOf(t *testing.T, source string) (*cgramap.Driver, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "k.c")
	require.NoError(t, os.WriteFile(path, []byte(source), 0o600))
	program, _ := mapped(t, path, cgramap.Inputs{Seed: 1})
	return program.Driver()
}

func TestExamplesAgreeWithGCCAndTheReport(t *testing.T) {
	t.Parallel()
	paths, err := filepath.Glob("../../../testdata/kernels/*.c")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		sources := kerneltest.ReadSource(t, path)
		if strings.Contains(sources[0].Text, "float") || strings.Contains(sources[0].Text, "double") {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			bench, chip := newBench(t, sanitized...)
			program, report := mapped(t, path, cgramap.Inputs{Seed: 1})
			driver, err := program.Driver()
			require.NoError(t, err)
			kernel, err := frontend.Compile(sources, frontend.Options{})
			require.NoError(t, err)
			verdict, err := bench.Compare(t.Context(), kernel, kerneltest.Inputs(t, kernel), driver, 1)
			require.NoError(t, err)
			assert.Equal(t, native.Equal, verdict.Status, verdict.String())
			assert.Positive(t, chip.Launches, driver.Warnings)
			assert.Equal(t, report.Cycles.Array, chip.Cycles)
			if outside.Has(riscv) {
				assert.NoError(t, bench.Compile(t.Context(), riscv, append(forRV32, "-c", driver.Function+".c")...))
			}
		})
	}
}

func TestASecondCallFindsWhatTheFirstLeft(t *testing.T) {
	t.Parallel()
	const source = `static int sum(const int *a, int n) { return n == 0 ? 0 : a[n - 1] * n - sum(a, n - 1); }
int kernel(int a[8]) { static int seen[8]; for (int i = 0; i < 8; i++) a[i] += seen[i]++; return sum(a, 8); }`
	kernel := kerneltest.Compile(t, source)
	for text, expected := range map[string]native.Status{source: native.Equal, strings.Replace(source, "seen[i]++", "seen[i]--", 1): native.Different} {
		bench, _ := newBench(t, sanitized...)
		driver, err := driverOf(t, text)
		require.NoError(t, err)
		verdict, err := bench.Compare(t.Context(), kernel, kerneltest.Inputs(t, kernel), driver, 2)
		require.NoError(t, err)
		assert.Equal(t, expected, verdict.Status, verdict.String())
	}
}

// mainStart precedes each main of testdata/*.txtar, whose CALL is the kernel in one build and its driver in another.
const mainStart = `#include <stdio.h>
#include "kernel_cgra.h"
#include "kernel.h"
#define SHOW(a) for (unsigned k = 0; k < sizeof a / sizeof *a; k++) printf("%d\n", (int)a[k])
`

// TestFirmware links each case's kernel.c and its driver with main.c, which must use the array, and with on_host.c, which must not.
// caller.cpp must compile, and the driver's warnings hold the lines of the file warnings. The cases of pointers also run with 32-bit ones.
func TestFirmware(t *testing.T) {
	t.Parallel()
	paths, err := filepath.Glob("testdata/*.txtar")
	require.NoError(t, err)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			bench, chip := newBench(t, "-O2", "-flto", "-fsanitize=undefined", "-fsanitize-undefined-trap-on-error")
			files, inputs := unpack(t, path, bench.Folder), cgramap.Inputs{Seed: 1}
			if files["data.json"] != "" {
				inputs.Data = []string{filepath.Join(bench.Folder, "data.json")}
			}
			program, _ := mapped(t, filepath.Join(bench.Folder, "kernel.c"), inputs)
			driver, err := program.Driver()
			require.NoError(t, err)
			require.Len(t, driver.Warnings, strings.Count(files["warnings"], "\n"))
			for i, warning := range driver.Warnings {
				assert.Contains(t, warning, strings.Split(files["warnings"], "\n")[i])
			}
			compareMains(t, bench, &chip.Launches, driver, files)
			if strings.HasPrefix(filepath.Base(path), "pointers") && runtime.GOOS == "linux" && runtime.GOARCH == "amd64" {
				narrow, library, err := bench.For32Bits()
				require.NoError(t, err)
				compareMains(t, narrow, &chip.Launches, driver, unpack(t, path, narrow.Folder), append(narrow.Flags, library)...)
			}
			checkHeader(t, bench, files["caller.cpp"] != "")
		})
	}
}

func compareMains(t *testing.T, bench drivertest.Bench, launches *int64, driver *cgramap.Driver, files map[string]string, more ...string) {
	t.Helper()
	link, err := bench.Build(t.Context(), driver)
	require.NoError(t, err)
	for _, main := range []string{"main.c", "on_host.c"} {
		if before := *launches; files[main] != "" {
			expected, err := bench.Output(t.Context(), slices.Concat(more, []string{"-DCALL=kernel", main, "kernel.c"})...)
			require.NoError(t, err)
			got, err := bench.Output(t.Context(), slices.Concat(link, more, []string{"-DCALL=kernel_cgra", main, "kernel.c"})...)
			require.NoError(t, err)
			assert.NotEmpty(t, got, main)
			assert.Equal(t, expected, got, main)
			assert.Equal(t, main == "main.c", *launches > before, main)
		}
	}
}

func unpack(t *testing.T, path, folder string) map[string]string {
	t.Helper()
	archive, err := txtar.ParseFile(path)
	require.NoError(t, err)
	files := map[string]string{}
	for _, file := range archive.Files {
		text := string(file.Data)
		if file.Name == "main.c" || file.Name == "on_host.c" {
			text = mainStart + text
		}
		files[file.Name] = text
		require.NoError(t, os.WriteFile(filepath.Join(folder, file.Name), []byte(text), 0o600))
	}
	return files
}

// checkHeader compiles the driver for RV32, alone and in one unit after the kernel's source, and its header as C++.
func checkHeader(t *testing.T, bench drivertest.Bench, hasCaller bool) {
	t.Helper()
	caller := []string{"-xc++", "kernel_cgra.h"}
	if hasCaller {
		caller = []string{"caller.cpp"}
	}
	if outside.Has("g++") {
		assert.NoError(t, bench.Compile(t.Context(), "g++", append(caller, "-Wall", "-Wextra", "-pedantic", "-fsyntax-only")...))
	}
	if outside.Has(riscv) {
		assert.NoError(t, bench.Compile(t.Context(), riscv, append(forRV32, "-c", "kernel_cgra.c", "-o", "rv32.o")...))
		assert.NoError(t, bench.Compile(t.Context(), riscv, "-march=rv32imc", "-mabi=ilp32", "-ffreestanding", "-fsyntax-only", "-include", "kernel.c", "-include", "kernel_cgra.h", "kernel_cgra.c"))
	}
}
