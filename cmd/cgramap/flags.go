// This file holds the arguments and groups of flags that several commands share.

package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"cgramap"
	"cgramap/frontend"
	"cgramap/internal/diag"
)

const defaultSeed = 1

// kernelHelp says what a KERNEL argument may be.
func kernelHelp() string {
	var examples strings.Builder
	for i, name := range cgramap.Examples() {
		const namesInALine = 8
		if i%namesInALine == 0 {
			examples.WriteString("\n ")
		}
		examples.WriteString(" " + name)
	}
	return "\n\nKERNEL is a C, DOT or IR file, its path without the extension, or one of these examples:" + examples.String() +
		"\nMore C or IR files may follow it, and are linked with it."
}

func addKernelFlags(command *cobra.Command, o *cgramap.KernelOptions) {
	flags := command.Flags()
	flags.StringVar(&o.Func, "func", "", "the kernel function's `NAME`, where the file does not make it plain")
	flags.StringArrayVarP(&o.Defines, "define", "D", nil, "define a macro, as `NAME[=VALUE]`")
	flags.StringArrayVarP(&o.Includes, "include", "I", nil, "search `DIR` for headers")
	flags.StringArrayVar(&o.SkipHeaders, "skip-header", nil, "take the header `NAME` as empty")
	flags.Uint64Var(&o.Seed, "seed", defaultSeed, "the seed of the search, and of the values that are not given")
}

func loadKernel(files []string, o cgramap.KernelOptions) (*cgramap.Kernel, error) {
	o.Link = files[1:]
	return cgramap.LoadKernel(files[0], o)
}

func addSetFlag(command *cobra.Command, overrides *[]string) {
	command.Flags().StringArrayVar(overrides, "set", nil, "override a key of the machine's file, as `KEY=VALUE`")
}

// dataFlags say where a run's values come from and go to.
type dataFlags struct {
	cgramap.Inputs
	outFile string
}

func addInputFlags(command *cobra.Command, d *cgramap.Inputs) {
	flags := command.Flags()
	flags.StringArrayVar(&d.Data, "data", nil, "read inputs from a JSON `FILE`, or one array from NAME=FILE.npy; the others come from the seed")
	flags.StringArrayVar(&d.Args, "arg", nil, "set a scalar parameter of a C kernel, as `NAME=VALUE`")
	flags.Int64Var(&d.MaxSteps, "max-steps", 0, fmt.Sprintf("stop a C kernel's CPU run after this many steps (default %d)", frontend.DefaultMaxSteps))
}

func (d *dataFlags) addTo(command *cobra.Command) {
	addInputFlags(command, &d.Inputs)
	flags := command.Flags()
	flags.StringVar(&d.outFile, "out-data", "", "write the final values to a JSON `FILE`, or to standard output for -")
	flags.IntVar(&d.Trips, "trips", 0, fmt.Sprintf("the iterations that a DOT graph runs (default %d)", cgramap.DefaultTrips))
}

// check refuses flags that cannot work, before any time is spent. The command also reads inputs and writes others.
func (d *dataFlags) check(command *cobra.Command, out *output, inputs []string, others ...destination) error {
	if err := checkPositive(command, "trips"); err != nil {
		return err
	}
	if err := out.reserve(append(d.Files(), inputs...), append(others, destination{"--out-data", d.outFile})...); err != nil {
		return err
	}
	if extension := strings.ToLower(filepath.Ext(d.outFile)); extension == ".npy" || extension == ".npz" {
		return diag.Errorf(diag.Pos{}, "--out-data writes JSON, and %s is the name of a NumPy file", d.outFile).WithHint("end the name in .json")
	}
	return nil
}

// checkPositive refuses a given integer flag below 1, since 0 stands for one that was not given.
func checkPositive(command *cobra.Command, names ...string) error {
	for _, name := range names {
		if value, err := command.Flags().GetInt(name); err == nil && command.Flags().Changed(name) && value < 1 {
			return fmt.Errorf("--%s takes a number from 1 up, not %d", name, value)
		}
	}
	return nil
}

// needsKernel checks that a command has a kernel, which may lie in several files.
func needsKernel(command *cobra.Command, args []string) error {
	if len(args) > 0 {
		return nil
	}
	return needs("KERNEL")(command, args)
}

// needs checks that a command has its one argument.
func needs(what string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("%s takes one %s, and got %d", command.Name(), what, len(args))
		}
		return nil
	}
}
