package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"cgramap"
	"cgramap/internal/files/outfile"
	"cgramap/report"
)

func newSimCommand(out *output) *cobra.Command {
	var data dataFlags
	var tracing traceFlags
	var hardware rtlCheck
	command := &cobra.Command{
		Use:   "sim FILE",
		Short: "Simulate a saved program without mapping again, and compare with the CPU run",
		Example: `  cgramap map fir --arch 4x4 -o fir.cgra
  cgramap sim fir.cgra --seed 7
  cgramap sim fir.cgra --rtl
  cgramap sim fir.cgra --vcd fir.vcd --trace-cycles 0..9 --trace-tiles r1c0
  cgramap sim fir.cgra --out-data results.json
  cgramap sim fir.cgra --data results.json`,
		Args: needs("FILE"),
		RunE: func(command *cobra.Command, args []string) error {
			start, ctx := time.Now(), command.Context()
			if err := data.check(command, out, args, tracing.destination()); err != nil {
				return err
			}
			program, err := cgramap.LoadProgram(args[0])
			if err != nil {
				return err
			}
			if err := tracing.choose(program.Machine()); err != nil {
				return err
			}
			run, err := runSaved(command, program, data.Inputs)
			if err != nil {
				return err
			}
			files := out.newDelivery()
			defer files.end()
			result, err := tracing.verify(ctx, files, program, run)
			if result == nil {
				return err
			}
			if unwritten := files.finish(finalValuesFile(data.outFile, result)); unwritten != nil {
				return errors.Join(err, unwritten)
			}
			if err != nil || !hardware.isWanted() {
				return errors.Join(err, showResult(out, result, program.Machine(), start))
			}
			verdict, err := hardware.run(ctx, program, run)
			if verdict == nil {
				return err
			}
			finishResult(result, start)
			return errors.Join(err, showWithRTL(out, result, program.Machine(), verdict))
		},
	}
	data.addTo(command)
	tracing.addTo(command)
	hardware.addTo(command)
	command.Flags().Uint64Var(&data.Seed, "seed", 0, "the seed of the values that are not given (default: the one that map used)")
	return command
}

// finalValuesFile is the file of --out-data. It has no path if the simulation did not reach the kernel's end.
func finalValuesFile(path string, result *cgramap.Report) outfile.File {
	if path != "" {
		if data := result.Data(); data != nil {
			return outfile.Bytes(path, data)
		}
	}
	return outfile.File{}
}

// showResult prints a simulation's report, whether or not it was verified.
func showResult(out *output, result *cgramap.Report, machine *cgramap.Machine, start time.Time) error {
	finishResult(result, start)
	return out.print(report.Text(result, machine), result)
}

// finishResult does all of showResult but print the report.
func finishResult(result *cgramap.Report, start time.Time) {
	warn(result.Warnings)
	result.Seconds.Total = time.Since(start).Seconds()
}
