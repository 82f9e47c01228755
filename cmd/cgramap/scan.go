package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"cgramap/frontend/poly/cloog"
	"cgramap/internal/files/textfile"
)

type scanCommand struct {
	options cloog.ScanOptions
	saveTo  string
}

func newScanCommand(out *output) *cobra.Command {
	c := &scanCommand{}
	command := &cobra.Command{
		Use:   "scan FILE.cloog",
		Short: "Print C loops that visit the points of polyhedra in a given order",
		Long: `Read domains and scattering functions in CLooG's input format, and print a C function,
void scan(long p1, ...), whose loops call your macros S1(i, j), S2(...) with each statement's iterators.`,
		Example: `  cgramap scan loops.cloog
  cgramap scan loops.cloog --separate-from 2 -o loops.c`,
		Args: needs("FILE.cloog"),
		RunE: func(_ *cobra.Command, args []string) error { return c.run(args[0], out) },
	}
	flags := command.Flags()
	flags.IntVar(&c.options.SeparateFrom, "separate-from", 1, "give statements loops of their own from this `DEPTH` inwards; deeper makes shorter code with more guards")
	flags.StringVarP(&c.saveTo, "output", "o", standardOutput, "write the C to `FILE`")
	return command
}

func (c *scanCommand) run(file string, out *output) error {
	if c.options.SeparateFrom < 1 {
		return fmt.Errorf("--separate-from is %d; the outermost depth is 1", c.options.SeparateFrom)
	}
	c.saveTo = resultFile(c.saveTo)
	if err := out.reserve([]string{file}, destination{"-o", c.saveTo}); err != nil {
		return err
	}
	text, err := textfile.Read(file)
	if err != nil {
		return err
	}
	result, err := cloog.Scan(file, text, c.options)
	if err != nil {
		return err
	}
	warn(result.Warnings)
	return out.deliver(c.saveTo, result.Text, result)
}
