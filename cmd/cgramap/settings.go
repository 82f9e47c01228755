package main

import (
	"strings"

	"cgramap/internal/diag"
)

// flagOf gives the flag for each setting that the libraries' messages name.
var flagOf = map[diag.Setting]string{
	diag.Func: "--func", diag.Defines: "-D", diag.Includes: "-I", diag.SkipHeaders: "--skip-header", diag.Machine: "--arch", diag.Overrides: "--set",
	diag.Data: "--data", diag.Args: "--arg", diag.Trips: "--trips", diag.MaxSteps: "--max-steps",
	diag.Passes: "--passes", diag.PassMachine: "cgramap map --arch", diag.StackDepth: "--stack-depth", diag.FastMath: "--fast-math", diag.II: "--ii", diag.Effort: "--effort",
	diag.AllowHost: "--allow-host", diag.Auto: "--auto", diag.Mapping: "--mapping", diag.Solution: "--read-solution", diag.Pins: "--pin",
	diag.Loop: "--loop", diag.TimeLimit: "--time-limit", diag.Save: "cgramap map KERNEL --arch ARCH -o FILE", diag.Report: "--json",
	diag.Method: "--mapper", diag.Solver: "--solver", diag.Slack: "--slack", diag.Cold: "--cold",
	diag.Results: "--db", diag.Update: "--update", diag.OnSlurm: "--slurm", diag.Cancel: "--cancel",
	diag.Partition: "--partition", diag.TaskTime: "--time", diag.Batch: "--batch", diag.Detach: "--detach",
}

// withFlags returns a library's text as a user of the command should read it.
func withFlags(text string) string {
	for setting, flag := range flagOf {
		text = strings.ReplaceAll(text, string(setting), flag)
	}
	return text
}
