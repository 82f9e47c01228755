package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"cgramap"
	"cgramap/arch/rtl"
	"cgramap/internal/diag"
	"cgramap/internal/files/outfile"
)

// written is what rtl --json prints.
type written struct {
	Folder   string   `json:"folder"`
	Files    []string `json:"files"`
	Modelled []string `json:"modelled"`
}

type rtlFlags struct {
	inputs    cgramap.Inputs
	arch      string
	overrides []string
	folder    string
}

func newRTLCommand(out *output) *cobra.Command {
	var f rtlFlags
	command := &cobra.Command{
		Use:   "rtl FILE -o DIR",
		Short: "Write a machine's Verilog and, for a saved program, its bitstream and a testbench",
		Long: `For a saved program, rtl writes the Verilog of its machine, bitstream.hex, memory images, a
self-checking testbench and a Makefile; make -C DIR runs them. With --arch in place of FILE it writes
the hardware alone. With a scratchpad it also writes the kernel's driver, which make -C DIR system
runs against the Verilog.

Integer operations and floating-point add, multiply, compare and convert are synthesizable.
The other floating-point functions are simulation models, in models.v.`,
		Example: `  cgramap map fir --arch 4x4 -o fir.cgra
  cgramap rtl fir.cgra -o fir_rtl && make -C fir_rtl
  cgramap rtl --arch hycube --set rows=2 -o hycube_rtl`,
		Args: f.check,
		RunE: func(command *cobra.Command, args []string) error {
			design, inputs, err := f.generate(command, args)
			if err != nil {
				return err
			}
			warn(design.Warnings)
			result := written{Folder: f.folder, Modelled: append([]string{}, design.Modelled...)}
			var files []outfile.File
			for _, file := range design.Files {
				result.Files, files = append(result.Files, file.Name), append(files, outfile.Bytes(filepath.Join(f.folder, file.Name), file.Data))
			}
			if err := out.writeFolder(f.folder, files, inputs, func() error { return checkFolder(f.folder, design.Files) }); err != nil {
				return err
			}
			return out.print(fmt.Sprintf("wrote %s: %s\n%s", f.folder, strings.Join(result.Files, " "), describeModels(design.Modelled)), result)
		},
	}
	addInputFlags(command, &f.inputs)
	addSetFlag(command, &f.overrides)
	flags := command.Flags()
	flags.StringVarP(&f.folder, "output", "o", "", "the `DIR` to write, which is made if need be")
	flags.StringVar(&f.arch, "arch", "", "write only the hardware of `ARCH`, a TOML file or a built-in machine")
	flags.Uint64Var(&f.inputs.Seed, "seed", 0, "the seed of the values that are not given (default: the one that map used)")
	flags.IntVar(&f.inputs.Trips, "trips", 0, "the iterations that a DOT graph runs (default: as many as for map)")
	return command
}

func (f *rtlFlags) check(command *cobra.Command, args []string) error {
	foreign, form := []string{"set"}, "--arch; a saved program holds its machine"
	switch {
	case f.arch != "" && len(args) > 0:
		return errors.New("rtl takes a saved program or --arch, not both; a saved program holds its machine")
	case f.arch != "":
		foreign, form = []string{"data", "arg", "seed", "trips", "max-steps"}, "a saved program, and --arch writes only hardware"
	case len(args) != 1:
		return needs("FILE or --arch")(command, args)
	}
	for _, name := range foreign {
		if command.Flags().Changed(name) {
			return fmt.Errorf("--%s goes with %s", name, form)
		}
	}
	if f.folder == "" || f.folder == standardOutput {
		return errors.New("rtl writes several files; name their folder with -o DIR")
	}
	return checkPositive(command, "trips")
}

// generate also returns the files that it read.
func (f *rtlFlags) generate(command *cobra.Command, args []string) (*cgramap.RTL, []string, error) {
	if f.arch != "" {
		machine, err := cgramap.LoadMachine(f.arch, f.overrides...)
		if err != nil {
			return nil, nil, err
		}
		warn(machine.Warnings)
		design, err := machine.RTL()
		return design, []string{machine.Path()}, err
	}
	program, err := cgramap.LoadProgram(args[0])
	if err != nil {
		if _, asMachine := cgramap.LoadMachine(args[0]); asMachine == nil {
			err = diag.Errorf(diag.Pos{File: args[0]}, "this names a machine, not a saved program").WithHint("give it as --arch %s", args[0])
		}
		return nil, nil, err
	}
	run, err := runSaved(command, program, f.inputs)
	if err != nil {
		return nil, nil, err
	}
	design, err := program.RTL(command.Context(), run)
	return design, append(f.inputs.Files(), args[0]), err
}

// runSaved runs a saved program's kernel on the CPU. The seed and the trips are those of map, unless flags give others.
func runSaved(command *cobra.Command, program *cgramap.Program, inputs cgramap.Inputs) (*cgramap.Run, error) {
	if !command.Flags().Changed("seed") {
		inputs.Seed = program.Inputs().Seed
	}
	inputs.Trips = cmp.Or(inputs.Trips, program.Inputs().Trips)
	return program.Kernel().Run(command.Context(), inputs)
}

// checkFolder refuses a folder in which a file of the user's would be lost, or make would not check what was written.
func checkFolder(folder string, files []cgramap.RTLFile) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	makefile, _ := os.ReadFile(filepath.Join(folder, "Makefile")) // without it, no file is ours
	ours := rtl.WrittenWith(makefile)
	refuse := func(name, cause string) error {
		return diag.Errorf(diag.Pos{File: filepath.Join(folder, name)}, "%s", cause).WithHint("give -o a folder of its own")
	}
	for _, file := range files {
		if info, err := os.Stat(filepath.Join(folder, file.Name)); err == nil && info.Size() > 0 && !slices.Contains(ours, file.Name) {
			return refuse(file.Name, "rtl would overwrite this file, which it did not write")
		}
	}
	for _, entry := range entries {
		switch name := entry.Name(); {
		case name == "GNUmakefile" || name == "makefile":
			return refuse(name, "make would run this file, and not the Makefile that rtl writes")
		case strings.HasSuffix(name, "_cgra.c") || strings.HasSuffix(name, "_cgra.h"): // another kernel's driver does no harm
		case slices.Contains(ours, name) && !slices.ContainsFunc(files, func(f cgramap.RTLFile) bool { return f.Name == name }):
			return refuse(name, "this file belongs to a program's testbench, which make would no longer run")
		}
	}
	return nil
}

func describeModels(functions []string) string {
	if len(functions) == 0 {
		return ""
	}
	return "simulation models, not hardware: " + strings.Join(functions, " ") + "\n"
}
