// This file is sim --rtl.

package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"cgramap"
	"cgramap/internal/diag"
	"cgramap/report"
)

// rtlCheck is sim's flags for running the Verilog too.
type rtlCheck struct {
	wanted bool
	tool   string
}

func (c *rtlCheck) addTo(command *cobra.Command) {
	command.Flags().BoolVar(&c.wanted, "rtl", false, "also run the machine's Verilog, and compare it with the simulator cycle for cycle")
	command.Flags().StringVar(&c.tool, "rtl-tool", "", "as --rtl, with the simulator `NAME`: icarus or verilator (default: the first that is installed)")
}

func (c *rtlCheck) isWanted() bool { return c.wanted || c.tool != "" }

func (c *rtlCheck) run(ctx context.Context, program *cgramap.Program, run *cgramap.Run) (*cgramap.RTLReport, error) {
	ctx, stop := untilSignalled(ctx)
	defer stop()
	verdict, err := program.VerifyRTL(ctx, run, c.tool)
	if ctx.Err() != nil { // the simulator has ended, and its files are gone
		return nil, interrupted{context.Cause(ctx)}
	}
	return verdict, err
}

// showWithRTL prints a verified simulation's report, with the Verilog's verdict.
func showWithRTL(out *output, result *cgramap.Report, machine *cgramap.Machine, verdict *cgramap.RTLReport) error {
	text := report.Text(result, machine) + describeModels(verdict.Modelled)
	if verdict.Verified {
		text += fmt.Sprintf("verified: under %s, the Verilog gives the same results in the same %s\n", verdict.Tool, diag.Count(verdict.Cycles, "array cycle"))
	} else {
		text += fmt.Sprintf("MISMATCH: under %s, the Verilog differs from the simulator\n", verdict.Tool)
	}
	if verdict.Inexact > 0 {
		warn([]string{fmt.Sprintf("in %d of %d launches a function such as exp differed in its last bits, and the Verilog went on with the simulator's",
			verdict.Inexact, verdict.Launches)})
	}
	result.Verified = verdict.Verified
	return out.print(text, struct {
		*cgramap.Report
		RTL *cgramap.RTLReport `json:"rtl"`
	}{result, verdict})
}
