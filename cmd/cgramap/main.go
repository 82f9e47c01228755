// Command cgramap compiles a C kernel for a coarse-grained reconfigurable array,
// and shows by cycle simulation that the result computes what the CPU computes.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"

	"cgramap"
	"cgramap/frontend"
)

// The exit codes. 2 is left to Go's panics, so that it always means a bug.
const (
	exitBadInput  = 1
	exitNoMapping = 3
	exitMismatch  = 4
)

func main() {
	// Most runs end before the heap reaches the size at which this makes collecting begin, 12 MB.
	debug.SetGCPercent(300)
	// Near this soft limit the collector runs more often, so that garbage does not push a large job past 1 GB.
	// It grows with the cores, since each may run a search of its own.
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(max(700, 64*int64(runtime.GOMAXPROCS(0))) << 20)
	}
	execute()
}

// execute runs the command line. --passes may name the user's passes too.
func execute(userPasses ...frontend.Pass) {
	out := &output{}
	command, err := newRootCommand(out, userPasses...).ExecuteC()
	if err == nil && out.help.Len() > 0 {
		command.SilenceUsage, err = true, out.write(out.help.Bytes())
	}
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, "cgramap:", withFlags(err.Error()))
	if !command.SilenceUsage {
		fmt.Fprintf(os.Stderr, "  hint: see %s --help\n", command.CommandPath())
	}
	// A fault in an earlier flag keeps --json from being parsed.
	if (out.json || slices.Contains(os.Args[1:], "--json")) && !out.printed {
		_ = out.printJSON(failure{Error: err.Error()}) // standard error has the message already
	}
	os.Exit(exitCode(err))
}

// failure is what --json prints in place of a result.
type failure struct {
	Verified bool   `json:"verified"`
	Error    string `json:"error"`
}

// unmet is a result that is not the expected one, and interrupted is work that a signal has ended.
type (
	unmet       struct{ error }
	interrupted struct{ error }
)

func exitCode(err error) int {
	stopped, _ := errors.AsType[interrupted](err)
	switch cause, isSignal := errors.AsType[signalled](stopped.error); {
	case isSignal:
		return cause.exitCode()
	case errors.As(err, new(unmet)):
		return exitMismatch
	case errors.Is(err, cgramap.ErrNoMapping):
		return exitNoMapping
	case errors.Is(err, cgramap.ErrMismatch), errors.Is(err, cgramap.ErrRTLMismatch):
		return exitMismatch
	}
	return exitBadInput
}

func newRootCommand(out *output, userPasses ...frontend.Pass) *cobra.Command {
	root := &cobra.Command{
		Use:   "cgramap",
		Short: "Compile C kernels for coarse-grained reconfigurable arrays, and verify them by cycle simulation",
		Long: `cgramap compiles a C kernel for a coarse-grained reconfigurable array (CGRA), simulates the
configuration cycle by cycle, and compares the results with a run on the CPU.

Exit codes: 0 done and verified; 1 bad input or usage; 3 no mapping; 4 a result differs;
130 or 143 ended by Ctrl-C or SIGTERM.`,
		Example: `  cgramap map fir --arch 4x4.toml
  cgramap map kernel.c --arch mine.toml -o kernel.cgra
  cgramap sim kernel.cgra --data inputs.json`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		// An error from here on is not one of usage.
		PersistentPreRun: func(command *cobra.Command, _ []string) { command.SilenceUsage = true },
	}
	root.SetOut(&out.help)
	root.PersistentFlags().BoolVar(&out.json, "json", false, "print one JSON object on standard output, and nothing else there")
	root.AddCommand(newMapCommand(out, userPasses), newSimCommand(out), newRTLCommand(out), newDriverCommand(out), newRunCommand(out), newGraphCommand(out, userPasses),
		newOptCommand(out, userPasses), newPrivilegesCommand(out), newScanCommand(out), newArchCommand(out), newSweepCommand(out), newSuiteCommand(out))
	addCompletion(root, userPasses)
	addBuiltInCommands(root)
	return root
}
