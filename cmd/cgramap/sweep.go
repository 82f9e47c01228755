package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"cgramap/internal/diag"
	"cgramap/internal/files/outfile"
	"cgramap/report"
	"cgramap/sweep"
)

const resultsExtension = ".db"

type sweepCommand struct {
	db, csv, html, svg, chart, toml string
	goal                            sweep.Goal
	point                           int
	dryRun, onSlurm, cancel         bool
	task                            string
	options                         sweep.Options
	slurm                           sweep.Slurm
}

func newSweepCommand(out *output) *cobra.Command {
	c := &sweepCommand{}
	command := &cobra.Command{
		Use:   "sweep SWEEP.toml",
		Short: "Map and verify kernels on many machines, and find the best",
		Long: `Map and verify kernels on many machines, and print the Pareto front of cycles, time or energy against area.
Results are kept in an SQLite file, so a sweep that was stopped or edited runs only the points that it lacks.
Given that file in place of SWEEP.toml, it runs nothing, and exports the last sweep.`,
		Example: `  cgramap sweep study.toml --csv study.csv --html study.html
  cgramap sweep study.toml --slurm --partition short --time 20 --detach
  cgramap sweep study.db --front time --svg time.svg --chart best.svg
  cgramap sweep study.db --point 7 --toml chosen.toml`,
		Args: func(command *cobra.Command, args []string) error {
			if c.task != "" {
				return nil
			}
			return needs("SWEEP.toml")(command, args)
		},
		RunE: func(command *cobra.Command, args []string) error {
			if c.task != "" {
				ctx, stopListening := untilSignalled(command.Context())
				defer stopListening()
				return sweep.RunBatch(ctx, c.task)
			}
			if err := c.checkFlags(command); err != nil {
				return err
			}
			if strings.EqualFold(filepath.Ext(args[0]), resultsExtension) {
				return c.exportStored(args[0], out)
			}
			return c.run(command.Context(), args[0], out)
		},
	}
	flags := command.Flags()
	flags.StringVar(&c.db, "db", "", "keep the results in this `FILE` (default: the sweep's name with .db)")
	flags.StringVar(&c.csv, "csv", "", "write a row for each point to a `FILE`, or to standard output for -")
	flags.StringVar(&c.html, "html", "", "write a page with plots and a table to a `FILE`")
	flags.StringVar(&c.svg, "svg", "", "draw the front in a `FILE`")
	flags.TextVar(&c.goal, "front", sweep.Cycles, "the `FIGURE` that the front sets against area: cycles, time or energy")
	flags.StringVar(&c.chart, "chart", "", "draw one design's speed-ups, and where its cycles go, in an SVG `FILE`")
	flags.IntVar(&c.point, "point", 0, "the point or design, by its number, for --toml and --chart (default for --chart: the best)")
	flags.StringVar(&c.toml, "toml", "", "write that machine to a `FILE`")
	flags.BoolVar(&c.dryRun, "dry-run", false, "check the file and count the points, but run none")
	flags.IntVar(&c.options.Threads, "threads", 0, "the points to run at once (default: one for each core)")
	flags.BoolVar(&c.onSlurm, "slurm", false, "run the points as Slurm job arrays")
	flags.StringVar(&c.slurm.Partition, "partition", "", "with --slurm, the partition's `NAME`")
	flags.StringVar(&c.slurm.Account, "account", "", "with --slurm, the `NAME` of the account to charge")
	flags.StringVar(&c.slurm.Time, "time", "", "with --slurm, a task's time `LIMIT`, as sbatch takes it")
	flags.IntVar(&c.slurm.Batch, "batch", 0, fmt.Sprintf("with --slurm, the points of one task (default %d)", sweep.DefaultBatch))
	flags.BoolVar(&c.slurm.Detach, "detach", false, "with --slurm, do not wait; the same command takes the sweep up again")
	flags.BoolVar(&c.cancel, "cancel", false, "with --slurm, end the sweep's tasks and keep what they have done")
	flags.StringVar(&c.task, "task", "", "be one task on a cluster")
	_ = flags.MarkHidden("task") // it exists
	return command
}

func (c *sweepCommand) checkFlags(command *cobra.Command) error {
	for _, flag := range []string{"partition", "account", "time", "batch", "detach", "cancel"} {
		if command.Flags().Changed(flag) && !c.onSlurm {
			return fmt.Errorf("--%s needs --slurm", flag)
		}
	}
	if hasPoint := command.Flags().Changed("point"); c.toml != "" && !hasPoint || hasPoint && c.toml == "" && c.chart == "" {
		return errors.New("--point and --toml go together, as in --point 7 --toml chosen.toml; --chart takes a point too")
	}
	if c.db == standardOutput {
		return errors.New("--db takes a file, and not standard output")
	}
	return checkPositive(command, "threads", "batch", "point")
}

// sweepSummary is what --json prints.
type sweepSummary struct {
	Points int `json:"points"`
	Ran    int `json:"ran"` // now; the others were stored
	*sweep.Table
	Front []sweep.Design `json:"front,omitzero"`
}

func (c *sweepCommand) run(ctx context.Context, file string, out *output) error {
	plan, err := sweep.Load(file)
	if err != nil {
		return err
	}
	c.db = cmp.Or(c.db, strings.TrimSuffix(file, filepath.Ext(file))+resultsExtension)
	if err := out.reserve(plan.Files(), append([]destination{{"--db", c.db}}, c.exports()...)...); err != nil {
		return err
	}
	if c.dryRun {
		kernels := plan.Points() / plan.Designs() / plan.Seeds()
		text := fmt.Sprintf("%s: %s on %s", diag.Count(plan.Points(), "point"), diag.Count(kernels, "kernel"), diag.Count(plan.Designs(), "design"))
		if plan.Seeds() > 1 {
			text += fmt.Sprintf(", with %d seeds each", plan.Seeds())
		}
		return out.print(text+"\n", sweepSummary{Points: plan.Points()})
	}
	if c.point > plan.Points() {
		return fmt.Errorf("--point is %d, and the sweep has %s", c.point, diag.Count(plan.Points(), "point"))
	}
	ran, err := c.fill(ctx, plan)
	if errors.Is(err, sweep.ErrDetached) {
		warn([]string{err.Error() + "; " + takeUpHint})
	} else if err != nil {
		return err
	}
	return c.export(file, plan.Files(), ran, out) // whose files now include the headers
}

const takeUpHint = "run the same command to take the sweep up again, or add --cancel to end it"

func (c *sweepCommand) exportStored(file string, out *output) error {
	if c.onSlurm || c.dryRun || c.db != "" {
		return fmt.Errorf("%s holds results; --slurm, --dry-run and --db need the sweep's own file", file)
	}
	c.db = file
	return c.export(file, []string{file, strings.TrimSuffix(file, filepath.Ext(file)) + ".toml"}, 0, out)
}

func (c *sweepCommand) exports() []destination {
	return []destination{{"--csv", c.csv}, {"--html", c.html}, {"--svg", c.svg}, {"--chart", c.chart}, {"--toml", c.toml}}
}

// fill runs the points that the results lack, and closes their file even if a signal arrives.
func (c *sweepCommand) fill(ctx context.Context, plan *sweep.Sweep) (ran int, err error) {
	ctx, stopListening := untilSignalled(ctx)
	defer stopListening()
	store, err := sweep.OpenStore(c.db)
	if err != nil {
		return 0, err
	}
	ran, err = c.runPoints(ctx, plan, store)
	switch closing := store.Close(); {
	case closing != nil:
		return ran, closing
	case ctx.Err() != nil && c.onSlurm:
		return ran, interrupted{fmt.Errorf("%w: %s; %s", context.Cause(ctx), sweep.ErrDetached.Error(), takeUpHint)}
	case ctx.Err() != nil:
		return ran, interrupted{fmt.Errorf("%w: stopped after %s, which %s keeps; run the same command to go on", context.Cause(ctx), diag.Count(ran, "point"), c.db)}
	}
	return ran, err
}

func (c *sweepCommand) runPoints(ctx context.Context, plan *sweep.Sweep, store *sweep.Store) (ran int, err error) {
	var stopDrawing func()
	c.options.Progress, stopDrawing = showCount()
	defer stopDrawing()
	switch {
	case c.cancel:
		return 0, sweep.CancelOnSlurm(ctx, store)
	case !c.onSlurm:
		return plan.Fill(ctx, store, c.options)
	}
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	c.slurm.Command = []string{self, "sweep", "--task"}
	c.slurm.Waiting = func(cause string) { fmt.Fprintln(os.Stderr, "cgramap: the sweep has to wait:", cause) }
	return plan.FillOnSlurm(ctx, store, c.slurm, c.options)
}

func (c *sweepCommand) export(file string, inputs []string, ran int, out *output) error {
	debug.SetGCPercent(50) // the table is all that grows with the points, so the heap should not be a multiple of it
	store, err := sweep.OpenStoreToRead(c.db)
	if err != nil {
		return err
	}
	table, errTable := store.Table()
	machines, errMachines := store.Files()
	var chosen string
	if c.toml != "" {
		chosen, err = store.Machine(c.point)
	}
	if err := cmp.Or(errTable, errMachines, err, store.Close(), out.reserve(append(inputs, machines...), c.exports()...)); err != nil {
		return err
	}
	table.Goal = c.goal
	for i := range table.Rows { // a message may name a setting that has no key, but a flag in the row's command
		row := &table.Rows[i]
		row.Reason = withFlags(row.Reason)
		for k, warning := range row.Warnings {
			row.Warnings[k] = withFlags(warning)
		}
	}
	if err := out.writeFiles(
		outfile.File{Path: c.csv, Write: table.WriteCSV},
		outfile.File{Path: c.html, Write: func(w io.Writer) error { return report.WriteSweepPage(w, filepath.Base(file), table) }},
		outfile.File{Path: c.svg, Write: func(w io.Writer) error { return report.WriteSweepFigure(w, table) }},
		outfile.File{Path: c.chart, Write: func(w io.Writer) error { return report.WriteSweepChart(w, table, c.point) }},
		outfile.Bytes(c.toml, []byte(chosen)),
	); err != nil {
		return err
	}
	if err := out.print(report.SweepText(table, ran), sweepSummary{len(table.Rows), ran, table, table.Front()}); err != nil {
		return err
	}
	if i := slices.IndexFunc(table.Rows, func(r sweep.Row) bool { return r.Status == sweep.Mismatch }); i >= 0 {
		return unmet{fmt.Errorf("point %d: %s\n  repeat with: %s", table.Rows[i].Point, table.Rows[i].Reason, table.Rows[i].Command)}
	}
	return nil
}
