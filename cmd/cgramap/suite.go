package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"

	"github.com/spf13/cobra"

	"cgramap/internal/diag"
	"cgramap/internal/files/outfile"
	"cgramap/report"
	"cgramap/sweep"
)

type suiteCommand struct {
	filter, junit string
	update        bool
	options       sweep.Options
}

func newSuiteCommand(out *output) *cobra.Command {
	c := &suiteCommand{}
	command := &cobra.Command{
		Use:   "test SUITE.toml",
		Short: "Run a regression suite of kernels, machines and expectations",
		Example: `  cgramap test suite.toml
  cgramap test suite.toml --run 'fir|dot' --junit results.xml
  cgramap test suite.toml --gcc
  cgramap test suite.toml --update`,
		Args: needs("SUITE.toml"),
		RunE: func(command *cobra.Command, args []string) error { return c.run(command, args[0], out) },
	}
	flags := command.Flags()
	flags.StringVar(&c.filter, "run", "", "run only the cases whose names match a regular `EXPRESSION`")
	flags.StringVar(&c.junit, "junit", "", "write the outcomes to a `FILE` as JUnit XML")
	flags.BoolVar(&c.options.GCC, "gcc", false, "also compare each C case with what gcc builds from the same files")
	flags.BoolVar(&c.update, "update", false, "rewrite the expectations to what the cases give now")
	flags.IntVar(&c.options.Threads, "threads", 0, "the cases to run at once (default: one for each core)")
	return command
}

// suiteSummary is what --json prints.
type suiteSummary struct {
	Passed  bool            `json:"passed"`
	Cases   []sweep.Outcome `json:"cases"`
	Updated []string        `json:"updated,omitempty"` // files
}

func (c *suiteCommand) run(command *cobra.Command, file string, out *output) error {
	filter, err := regexp.Compile(c.filter)
	if err != nil {
		return fmt.Errorf("--run: %w", err)
	}
	if err := checkPositive(command, "threads"); err != nil {
		return err
	}
	suite, err := sweep.LoadSuite(file)
	if err != nil {
		return err
	}
	reserve := func() error { return out.reserve(suite.Files(), destination{"--junit", c.junit}) }
	if err := reserve(); err != nil {
		return err
	}
	summary := suiteSummary{}
	summary.Cases, err = c.runCases(command.Context(), suite, filter)
	if err != nil {
		return err
	}
	if err := reserve(); err != nil { // the headers are known only now
		return err
	}
	files := []outfile.File{{Path: c.junit, Write: func(w io.Writer) error {
		_, err := io.WriteString(w, withFlags(suite.JUnit(summary.Cases)))
		return err
	}}}
	if c.update {
		updated, err := suite.Update(summary.Cases)
		if err != nil {
			return err
		}
		summary.Updated = slices.Sorted(maps.Keys(updated))
		for _, path := range summary.Updated {
			files = append(files, outfile.Bytes(path, updated[path]))
		}
	}
	failed := len(slices.DeleteFunc(slices.Clone(summary.Cases), func(o sweep.Outcome) bool { return o.Passed }))
	summary.Passed = failed == 0
	if err := out.writeFiles(files...); err != nil {
		return err
	}
	if err := out.print(report.SuiteText(summary.Cases, summary.Updated), summary); err != nil || summary.Passed {
		return err
	}
	return unmet{fmt.Errorf("%s of %d failed", diag.Count(failed, "case"), len(summary.Cases))}
}

// runCases lets the solvers end and remove their files if a signal arrives.
func (c *suiteCommand) runCases(ctx context.Context, suite *sweep.Suite, filter *regexp.Regexp) ([]sweep.Outcome, error) {
	ctx, stopListening := untilSignalled(ctx)
	defer stopListening()
	outcomes, err := suite.Run(ctx, filter, c.options)
	if ctx.Err() != nil {
		return nil, interrupted{context.Cause(ctx)}
	}
	return outcomes, err
}
