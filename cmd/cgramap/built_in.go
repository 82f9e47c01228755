// This file adjusts what cobra provides: help, completion and --version.

package main

import (
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"cgramap/internal/diag"
)

// addBuiltInCommands adds those that cobra would add later, in order to give them examples and to have them refuse unknown words.
func addBuiltInCommands(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, command := range root.Commands() {
		switch command.Name() {
		case "help":
			command.Example, command.Args = "  cgramap help map", namesACommand
		case "completion":
			command.Example = "  source <(cgramap completion bash)"
			var shells []string
			for _, shell := range command.Commands() {
				shell.Example = fmt.Sprintf("  %s > cgramap.%s", shell.CommandPath(), strings.Replace(shell.Name(), "powershell", "ps1", 1))
				shells = append(shells, shell.Name())
			}
			// It runs only if no shell's name follows.
			command.Args, command.RunE = cobra.ArbitraryArgs, func(*cobra.Command, []string) error {
				return fmt.Errorf("completion takes one of these shells: %s", strings.Join(shells, ", "))
			}
		}
	}
}

func namesACommand(help *cobra.Command, words []string) error {
	if _, rest, err := help.Root().Find(words); err == nil && len(rest) == 0 {
		return nil
	}
	help.SilenceUsage = true
	return diag.Errorf(diag.Pos{}, "there is no command %q", strings.Join(words, " ")).WithHint("cgramap --help lists them")
}

// release is the version that scripts/dist gives to the linker.
var release string

// develVersion is Go's word for a module without a version.
const develVersion = "(devel)"

func version() string {
	if release != "" {
		return release
	}
	if info, known := debug.ReadBuildInfo(); known {
		return versionOf(info)
	}
	return develVersion
}

// versionOf prefers the module's version, which is a tag or ends in the commit.
func versionOf(info *debug.BuildInfo) string {
	if info.Main.Version != "" && info.Main.Version != develVersion {
		return info.Main.Version
	}
	i := slices.IndexFunc(info.Settings, func(s debug.BuildSetting) bool { return s.Key == "vcs.revision" })
	if i < 0 {
		return develVersion
	}
	commit := fmt.Sprintf("%s %.12s", develVersion, info.Settings[i].Value)
	if slices.Contains(info.Settings, debug.BuildSetting{Key: "vcs.modified", Value: "true"}) {
		commit += "+dirty"
	}
	return commit
}
