// This file holds the flags that choose, show and check passes, and the table that lists them.

package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"cgramap"
	"cgramap/frontend"
	"cgramap/internal/driver"
)

type passFlags struct {
	cgramap.PassOptions
	list      string
	dumpAfter []string
	dumpAs    language
	checks    bool
}

func (p *passFlags) addTo(command *cobra.Command, userPasses []frontend.Pass) {
	p.UserPasses = userPasses
	flags := command.Flags()
	flags.StringVar(&p.list, "passes", "default", "a `LIST` of passes, or none; cgramap opt --list names them")
	flags.StringSliceVar(&p.dumpAfter, "dump-after", nil, "print the kernel on standard error after each run of a `PASS`, or after lower")
	flags.IntVar(&p.StackDepth, "stack-depth", frontend.DefaultStackDepth, "the frames of the stack that replaces a recursion")
	flags.BoolVar(&p.FastMath, "fast-math", false, "let passes regroup floating-point operations, which changes their rounding")
}

func (p *passFlags) addCheckTo(command *cobra.Command) {
	command.Flags().BoolVar(&p.checks, "check-passes", false, "run the kernel after every pass, and name the first that changes a result")
}

// start checks the flags, and prints the stages that --dump-after names, even if a later pass fails.
func (p *passFlags) start(command *cobra.Command, kernel *cgramap.Kernel) error {
	if err := checkPositive(command, "stack-depth"); err != nil {
		return err
	}
	for _, pass := range p.dumpAfter {
		stages, failure := kernel.StagesAfter(pass, p.list, p.PassOptions)
		for _, stage := range stages {
			if err := p.dump(stage); err != nil {
				return err
			}
		}
		if failure != nil {
			return failure
		}
	}
	return nil
}

func (p *passFlags) dump(stage cgramap.Stage) (err error) {
	var text string
	if stage.IR != nil {
		text, err = p.dumpAs.print(stage.IR)
	} else if stage.Pass == cgramap.Lowering {
		text = stage.Host.IR()
	}
	for _, r := range stage.Routines {
		if len(r.Blocks) > 1 {
			for line := range strings.Lines(r.String()) {
				text += "// " + line
			}
		}
		for _, b := range r.Blocks {
			text += b.Graph.DOT()
		}
	}
	fmt.Fprintf(os.Stderr, "// after %s (step %d)\n%s", stage.Pass, stage.Number, text)
	return err
}

func (p *passFlags) check(ctx context.Context, run *cgramap.Run) error {
	if !p.checks {
		return nil
	}
	steps, err := run.CheckPasses(ctx, p.list, p.PassOptions)
	if err == nil {
		fmt.Fprintf(os.Stderr, "cgramap: no pass changes a result; steps checked: %d\n", steps)
	}
	return err
}

// passListing is what opt --list prints.
type passListing struct {
	IR    passTable `json:"ir"`
	Graph passTable `json:"graph"`
	// Machine is legalisation, whose passes always run.
	Machine passTable `json:"machine"`
}

type passTable struct {
	Passes  []listedPass `json:"passes"`
	Default []string     `json:"default,omitempty"`
}

type listedPass struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
}

func listPasses(userPasses []frontend.Pass) (l passListing) {
	tables := map[driver.Level]*passTable{driver.IRLevel: &l.IR, driver.GraphLevel: &l.Graph, driver.MachineLevel: &l.Machine}
	for _, pass := range driver.Table(userPasses) {
		if table := tables[pass.Level]; table != nil {
			table.Passes = append(table.Passes, listedPass{pass.Name, pass.Summary})
		}
	}
	for _, pass := range driver.Defaults() {
		tables[pass.Level].Default = append(tables[pass.Level].Default, pass.Name)
	}
	return l
}

func (t passTable) names() (names []string) {
	for _, pass := range t.Passes {
		names = append(names, pass.Name)
	}
	return names
}

func (l passListing) String() string {
	return "IR passes:\n" + l.IR.String() + "\nGraph passes:\n" + l.Graph.String() +
		"\nPasses that legalise graphs for a machine (they always run; map shows and checks them):\n" + l.Machine.String()
}

func (t passTable) String() string {
	var b strings.Builder
	rows := slices.Clone(t.Passes)
	if t.Default != nil {
		rows = append(rows, listedPass{"default", strings.Join(t.Default, ",")})
	}
	for _, pass := range rows {
		fmt.Fprintf(&b, "  %-21s %s\n", pass.Name, pass.Summary)
	}
	return b.String()
}

func passesHelp(userPasses []frontend.Pass) string { return "\n\n" + listPasses(userPasses).String() }
