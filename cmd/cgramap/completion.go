// This file says what a shell may complete. A flag or an argument's name means the same in every command, so each has one entry.

package main

import (
	"encoding"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"cgramap"
	"cgramap/arch/rtl"
	"cgramap/archs"
	"cgramap/frontend"
	"cgramap/mapper"
	"cgramap/sweep"
)

func addCompletion(root *cobra.Command, userPasses []frontend.Pass) {
	machines, listing := namesOrFiles(archs.Names(), "toml"), listPasses(userPasses)
	passes := append(listing.IR.names(), listing.Graph.names()...)
	arguments := map[string]cobra.CompletionFunc{"KERNEL...": namesOrFiles(cgramap.Examples(), "c", "dot", "gv", "ir"), "[ARCH]": machines}
	flags := map[string]cobra.CompletionFunc{
		"arch":       machines,
		"passes":     listOf(slices.Concat(passes, []string{"default", "none"})),
		"dump-after": listOf(slices.Concat(passes, []string{cgramap.Lowering}, listing.Machine.names())),
		"emit":       oneOf(languageNames),
		"mapper":     oneOf(namesOf[mapper.Method]()),
		"solver":     oneOf(namesOf[mapper.Solver]()),
		"minimise":   oneOf(namesOf[mapper.Goal]()),
		"front":      oneOf(namesOf[sweep.Goal]()),
		"rtl-tool":   oneOf([]string{rtl.Icarus.String(), rtl.Verilator.String()}),
		"include":    cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
	}
	for _, command := range root.Commands() {
		if usage := strings.Fields(command.Use); len(usage) > 1 {
			command.ValidArgsFunction = arguments[usage[1]]
		}
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			complete := flags[flag.Name]
			if value, _ := pflag.UnquoteUsage(flag); complete == nil && value != "FILE" && value != "DIR" {
				complete = cobra.NoFileCompletions
			}
			if complete != nil && flag.NoOptDefVal == "" {
				_ = command.RegisterFlagCompletionFunc(flag.Name, complete) // the flag exists, and has none yet
			}
		})
	}
}

// namesOf lists an enumeration, whose first value past the end has a name that does not parse.
func namesOf[T ~uint8, P interface {
	*T
	encoding.TextUnmarshaler
}]() (names []string) {
	for value := T(0); P(new(T)).UnmarshalText(fmt.Append(nil, value)) == nil; value++ {
		names = append(names, fmt.Sprint(value))
	}
	return names
}

func startingWith(typed string, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.HasPrefix(name, typed) })
}

func oneOf(names []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return startingWith(typed, names), cobra.ShellCompDirectiveNoFileComp
	}
}

// listOf completes the name after the last comma.
func listOf(names []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		done := typed[:strings.LastIndex(typed, ",")+1]
		matches := startingWith(typed[len(done):], names)
		for i := range matches {
			matches[i] = done + matches[i]
		}
		return matches, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	}
}

// namesOrFiles lists the current folder itself while a built-in name matches, since a shell offers files only if nothing else does.
func namesOrFiles(names []string, extensions ...string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		matches := startingWith(typed, names)
		if len(matches) == 0 {
			return extensions, cobra.ShellCompDirectiveFilterFileExt
		}
		var files []string
		entries, _ := os.ReadDir(".") // a folder that cannot be read offers nothing
		for _, entry := range entries {
			if entry.IsDir() {
				files = append(files, entry.Name()+"/")
			} else if slices.Contains(extensions, strings.TrimPrefix(filepath.Ext(entry.Name()), ".")) {
				files = append(files, entry.Name())
			}
		}
		return append(matches, startingWith(typed, files)...), cobra.ShellCompDirectiveNoFileComp
	}
}
