package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"cgramap"
	"cgramap/frontend"
	"cgramap/internal/diag"
	"cgramap/internal/driver"
)

// optResult is what opt prints for --json.
type optResult struct {
	Kernel string   `json:"kernel"`
	Emit   language `json:"emit"`
	Text   string   `json:"text"`
}

type optCommand struct {
	kernel cgramap.KernelOptions
	inputs cgramap.Inputs
	passes passFlags
	emit   language
	saveTo string
	lists  bool
}

func newOptCommand(out *output, userPasses []frontend.Pass) *cobra.Command {
	c := &optCommand{}
	command := &cobra.Command{
		Use:   "opt KERNEL...",
		Short: "Run passes on C or IR files, and print the result as IR or C",
		Long:  "Link C or IR files, run the IR passes that --passes names, and print the result as IR or C." + kernelHelp(),
		Example: `  cgramap opt --list
  cgramap opt recsum --passes tailcall,inline,simplify --emit c
  cgramap opt render --check-passes --dump-after stack -o render.ir
  cgramap opt helpers.c --module -o helpers.ir`,
		Args: func(command *cobra.Command, args []string) error {
			if c.lists {
				return nil
			}
			return needsKernel(command, args)
		},
		RunE: func(command *cobra.Command, args []string) error {
			if c.lists {
				listing := listPasses(userPasses)
				return out.print(listing.String(), listing)
			}
			return c.run(command, args, out)
		},
	}
	addKernelFlags(command, &c.kernel)
	addInputFlags(command, &c.inputs)
	c.passes.addTo(command, userPasses)
	c.passes.addCheckTo(command)
	flags := command.Flags()
	flags.TextVar(&c.emit, "emit", languageIR, "the `LANGUAGE` to print: ir or c, which is the default if -o names a .c file")
	flags.StringVarP(&c.saveTo, "output", "o", standardOutput, "write the result to `FILE`")
	flags.BoolVar(&c.kernel.Module, "module", false, "keep all that other files could use, for linking later")
	flags.BoolVar(&c.lists, "list", false, "describe the passes")
	return command
}

// checkFlags refuses what would have no effect.
func (c *optCommand) checkFlags() error {
	if !c.passes.checks && (len(c.inputs.Data)+len(c.inputs.Args) > 0 || c.inputs.MaxSteps != 0) {
		return errors.New("--data, --arg and --max-steps are the inputs of --check-passes, which was not given")
	}
	pipeline, err := driver.Parse(c.passes.list, driver.PassOptions{UserPasses: c.passes.UserPasses})
	if err != nil {
		return err
	}
	for _, pass := range pipeline.Named {
		if pass.Level == driver.GraphLevel && !c.passes.checks && len(c.passes.dumpAfter) == 0 {
			return diag.Errorf(diag.Pos{}, "%s is a graph pass, and opt prints IR", pass.Name).WithHint("cgramap graph prints the graphs after it")
		}
	}
	return nil
}

// load takes files that are not a whole program as a module, if nothing has to run them.
func (c *optCommand) load(files []string) (*cgramap.Kernel, error) {
	kernel, err := loadKernel(files, c.kernel)
	fault, isFault := errors.AsType[*diag.Error](err)
	if !isFault || c.kernel.Module || c.passes.checks {
		return kernel, err
	}
	c.kernel.Module = true
	module, moduleErr := loadKernel(files, c.kernel)
	if moduleErr != nil {
		return nil, err
	}
	warn([]string{fmt.Sprintf("%s: %s; so the result is a module, as with --module", fault.Pos, fault.Cause)})
	return module, nil
}

func (c *optCommand) run(command *cobra.Command, files []string, out *output) error {
	if err := c.checkFlags(); err != nil {
		return err
	}
	if !command.Flags().Changed("emit") && strings.EqualFold(filepath.Ext(c.saveTo), ".c") {
		c.emit = languageC
	}
	c.saveTo = resultFile(c.saveTo)
	c.passes.OnlyNamed, c.passes.dumpAs, c.inputs.Seed = true, c.emit, c.kernel.Seed
	kernel, err := c.load(files)
	if err != nil {
		return err
	}
	if err := out.reserve(append(kernel.Files(), c.inputs.Files()...), destination{"-o", c.saveTo}); err != nil {
		return err
	}
	result, err := c.transform(command, kernel)
	if err != nil {
		return err
	}
	text, err := c.emit.print(result)
	if err != nil {
		return err
	}
	return out.deliver(c.saveTo, text, optResult{result.Name(), c.emit, text})
}

func (c *optCommand) transform(command *cobra.Command, kernel *cgramap.Kernel) (*frontend.Kernel, error) {
	if err := c.passes.start(command, kernel); err != nil {
		return nil, err
	}
	result, err := kernel.Transform(c.passes.list, c.passes.PassOptions)
	if err != nil || !c.passes.checks {
		warn(kernel.Warnings())
		return result, err
	}
	run, err := kernel.Run(command.Context(), c.inputs)
	if err != nil {
		return nil, err
	}
	warn(run.Warnings)
	return result, c.passes.check(command.Context(), run)
}
