package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"cgramap"
)

func newRunCommand(out *output) *cobra.Command {
	var options cgramap.KernelOptions
	var data dataFlags
	command := &cobra.Command{
		Use:   "run KERNEL...",
		Short: "Run a kernel on the CPU alone, and print its final values",
		Long:  "Run a kernel on the CPU alone, and print its final values as JSON." + kernelHelp(),
		Example: `  cgramap run fir
  cgramap run kernel.c --data inputs.json --out-data results.json
  cgramap run kernel.c helpers.c --data a=a.npy --arg n=32`,
		Args: needsKernel,
		RunE: func(command *cobra.Command, args []string) error {
			kernel, err := loadKernel(args, options)
			if err != nil {
				return err
			}
			data.outFile = resultFile(data.outFile)
			if err := data.check(command, out, kernel.Files()); err != nil {
				return err
			}
			data.Seed = options.Seed
			run, err := kernel.Run(command.Context(), data.Inputs)
			if err != nil {
				return err
			}
			warn(run.Warnings)
			if len(run.GeneratedGlobals) > 0 {
				fmt.Fprintln(os.Stderr, "cgramap: generated globals:", strings.Join(run.GeneratedGlobals, ", "))
			}
			values := run.Data()
			if data.outFile != "" {
				if err := out.writeFile(data.outFile, values); err != nil || !out.json {
					return err
				}
			}
			return out.write(values)
		},
	}
	addKernelFlags(command, &options)
	data.addTo(command)
	return command
}
