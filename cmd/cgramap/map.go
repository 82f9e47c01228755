package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"cgramap"
	"cgramap/frontend"
	"cgramap/internal/diag"
)

type mapCommand struct {
	kernel    cgramap.KernelOptions
	data      dataFlags
	passes    passFlags
	options   cgramap.Options
	arch      string
	overrides []string
	exact     exactFlags
	tracing   traceFlags
	pages     pageFlags
	timeLimit time.Duration
	saveTo    string
}

func newMapCommand(out *output, userPasses []frontend.Pass) *cobra.Command {
	c := &mapCommand{}
	command := &cobra.Command{
		Use:   "map KERNEL... --arch ARCH",
		Short: "Compile and map a kernel, simulate it, and compare with the CPU run",
		Long: `Compile and map a kernel, simulate it, and compare with the CPU run.
Ctrl-C or SIGTERM ends a long search with the best mapping so far, which is then verified.` + kernelHelp(),
		Example: `  cgramap map fir --arch 4x4.toml
  cgramap map fir --arch 4x4 --html fir.html --svg fir.svg
  cgramap map kernel.c -D N=16 --arch 4x4 --set rows=6 --json
  cgramap map kernel.c helpers.c --arch 4x4 --data a=a.npy --arg n=32 --check-passes
  cgramap map graph.dot --arch torus --passes none --time-limit 30s -o graph.cgra
  cgramap map fir --arch torus --mapper sat --pin mul=0,0`,
		Args: needsKernel,
		RunE: func(command *cobra.Command, args []string) error { return c.run(command, args, out) },
	}
	addKernelFlags(command, &c.kernel)
	addSetFlag(command, &c.overrides)
	c.passes.addTo(command, userPasses)
	c.passes.addCheckTo(command)
	c.data.addTo(command)
	c.tracing.addTo(command)
	c.pages.addTo(command)
	c.exact.addTo(command, &c.options)
	flags := command.Flags()
	flags.StringVar(&c.arch, "arch", "", "the machine `ARCH`: a TOML file, or a name that cgramap arch lists")
	flags.IntVar(&c.options.II, "ii", 0, "try only this II")
	flags.IntVar(&c.options.Effort, "effort", 0, "how hard to search, from 1 up: more takes longer and may lower II")
	flags.IntVar(&c.options.Threads, "threads", 0, "the most threads to use, which does not change the mapping (default: one for each core)")
	flags.DurationVar(&c.timeLimit, "time-limit", 0, "stop with the best mapping so far after this long, such as 30s")
	flags.BoolVar(&c.options.AllowHost, "allow-host", false, "leave a loop that the array cannot run on the host")
	flags.BoolVar(&c.options.Auto, "auto", false, "transform loops for the fewest cycles, and print the pragmas that do the same")
	flags.BoolVar(&c.options.Explain, "explain", false, "say why each II is what it is, and what would lower it")
	flags.StringVar(&c.options.Mapping, "mapping", "", "take placements, and any routes, from a JSON `FILE` as --json prints it")
	flags.StringVarP(&c.saveTo, "output", "o", "", "save the verified program in `FILE`, for cgramap sim")
	return command
}

func (c *mapCommand) checkFlags(command *cobra.Command) error {
	switch {
	case c.arch == "":
		return diag.Errorf(diag.Pos{}, "map needs a machine").WithHint("add --arch 4x4.toml, or another that cgramap arch lists")
	case c.exact.modelFile != "" && c.tracing.given():
		return errors.New("--emit-model stops before the simulation, so there is nothing for --trace or --vcd to show")
	case c.timeLimit < 0:
		return fmt.Errorf("--time-limit takes a time such as 30s, not %s", c.timeLimit)
	}
	return errors.Join(checkPositive(command, "ii", "effort", "threads"), c.exact.apply(command, &c.options), c.pages.check(c.exact.modelFile))
}

func (c *mapCommand) run(command *cobra.Command, files []string, out *output) error {
	start, ctx := time.Now(), command.Context()
	if err := c.checkFlags(command); err != nil {
		return err
	}
	if c.options.Threads > 0 {
		runtime.GOMAXPROCS(min(c.options.Threads, runtime.GOMAXPROCS(0))) // the garbage collector's threads count too
	}
	c.options.Seed, c.data.Seed = c.kernel.Seed, c.kernel.Seed
	machine, err := cgramap.LoadMachine(c.arch, c.overrides...)
	if err != nil {
		return err
	}
	warn(machine.Warnings)
	if err := c.tracing.choose(machine); err != nil {
		return err
	}
	kernel, err := loadKernel(files, c.kernel)
	if err != nil {
		return err
	}
	inputs := append(kernel.Files(), machine.Path(), c.options.Mapping, c.options.Solution)
	if err := c.data.check(command, out, inputs, destination{"-o", c.saveTo}, destination{"--emit-model", c.exact.modelFile}, c.tracing.destination(),
		destination{"--html", c.pages.html}, destination{"--svg", c.pages.svg}); err != nil {
		return err
	}
	c.passes.Machine = machine
	if err := c.passes.start(command, kernel); err != nil {
		return err
	}
	run, err := kernel.Run(ctx, c.data.Inputs)
	if err != nil {
		return err
	}
	if err := c.passes.check(ctx, run); err != nil {
		return err
	}
	c.options.Passes, c.options.PassOptions = c.passes.list, c.passes.PassOptions
	if c.exact.modelFile != "" {
		return c.exact.emitModel(out, run, machine, c.options)
	}
	program, err := c.search(ctx, run, machine)
	if err != nil {
		return err
	}
	result, err := c.verify(ctx, out, program, run)
	if result == nil {
		return err
	}
	return errors.Join(err, showResult(out, result, machine, start))
}

// verify simulates the program and writes the files. It returns a report if they were written, even for a mismatch.
func (c *mapCommand) verify(ctx context.Context, out *output, program *cgramap.Program, run *cgramap.Run) (*cgramap.Report, error) {
	watchers, err := c.pages.watchers(program)
	if err != nil {
		return nil, err
	}
	files := out.newDelivery()
	defer files.end()
	result, verdict := c.tracing.verify(ctx, files, program, run, watchers...)
	if result == nil {
		return nil, verdict
	}
	others := append(c.pages.files(program, result), finalValuesFile(c.data.outFile, result))
	if verdict == nil {
		others = append(others, lazyFile(c.saveTo, program.Encode))
	}
	if err := files.finish(others...); err != nil {
		return nil, errors.Join(verdict, err)
	}
	return result, verdict
}

// search maps until the time limit, Ctrl-C or SIGTERM. Outside it, they end the process as usual.
func (c *mapCommand) search(ctx context.Context, run *cgramap.Run, machine *cgramap.Machine) (*cgramap.Program, error) {
	ctx, stopListening := untilStopped(ctx)
	defer stopListening()
	if c.timeLimit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, c.timeLimit, fmt.Errorf("the time limit of %s ran out", c.timeLimit))
		defer cancel()
	}
	update, stopDrawing := showProgress()
	c.options.Progress = update
	defer stopDrawing()
	return cgramap.Map(ctx, run, machine, c.options)
}

func untilStopped(ctx context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
}
