//go:build unix

// This file runs the commands of the manual and of --help, as a reader would. docs/dev/design.md has the conventions.

package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/internal/testkit/outside"
)

// notRun lists the commands that cannot run here. Each match is replaced by a lesser check; cgramap's flags are checked in any case.
var notRun = []struct{ pattern, instead, reason string }{
	{`^make (synth|system|timing|SIM=).*`, "", "a target of the Makefile that rtl writes; the tests of the Verilog run it"},
	{`\bmake (-C \S+ system)\b`, `make --dry-run $1`, "builds for a minute; the tests of drivers run it"},
	{`^make (\w.*)`, `make -C "$$CLONE" --dry-run $1`, "takes minutes, or runs this test"},
	{`^go (?:test\b.*?|run) (\./internal/\S+).*|^go test\b.*? (\.\S*).*`, `go list -C "$$CLONE" $1$2`, "a benchmark, or other tests"},
	{`^bash (\S+).*`, `test -f "$$CLONE/$1"`, "a part of CI, which needs root"},
	{`^(git clone|go install|tar |sha256sum |install ).*`, "", "builds the program anew; scripts/check-install runs these from the page"},
	{`.* --slurm.*`, "", "needs a cluster; the tests of sweeps run it under .ci/slurm"},
	{`^cgramap test (testdata/speed/\S+).*`, `test -f "$$CLONE/$1"`, "needs the clone; .ci/run runs it"},
	{`.*MINI_DATASET.*`, "", "needs PolyBench"},
	{` && gtkwave .*`, "", "opens a window"},
}

// needed lists the outside programs that commands run.
var needed = map[string]string{`\bcadical `: "cadical", `make -C|--rtl\b`: "iverilog", `^make `: "make", `^gcc |^cc `: "gcc", `^riscv64`: "riscv64-unknown-elf-gcc"}

// reader follows one page, or one command's examples, in a folder that holds the files of testdata/manual.
type reader struct {
	*testing.T
	folder, clone string
}

func newReader(t *testing.T) *reader {
	outside.Need(t, "bash")
	root, err := filepath.Abs(clone)
	require.NoError(t, err)
	r := &reader{t, t.TempDir(), root}
	require.NoError(t, os.CopyFS(r.folder, os.DirFS("testdata/manual")))
	return r
}

// run returns what a line prints.
func (r *reader) run(line string) string {
	r.checkFlags(line)
	for _, exception := range notRun {
		if pattern := regexp.MustCompile(exception.pattern); pattern.MatchString(line) {
			r.Logf("%s: %s", line, exception.reason)
			line = pattern.ReplaceAllString(line, exception.instead)
			break
		}
	}
	for pattern, program := range needed {
		if regexp.MustCompile(pattern).MatchString(line) && !strings.Contains(line, "--dry-run") {
			outside.Need(r, program)
		}
	}
	if strings.HasPrefix(line, "cadical ") {
		line += " || test $? = 10" // which means satisfiable
	}
	command := exec.CommandContext(r.Context(), "bash", "-e", "-o", "pipefail", "-c", line)
	command.Dir, command.Env = r.folder, append(os.Environ(), "CLONE="+r.clone, "HOME="+r.folder, "GOFLAGS=-mod=mod", "GOSUMDB=off")
	if strings.HasPrefix(line, "go ") { // whose caches lie under HOME
		command.Env = append(command.Env, "HOME="+os.Getenv("HOME"))
	}
	if strings.HasPrefix(line, "go run ./") {
		command.Dir, command.Env = r.clone, nil
	}
	output, err := command.CombinedOutput()
	assert.NoError(r, err, "%s\n%s", line, output)
	return string(output)
}

// checkFlags checks the words of a line that starts with cgramap. It reports whether they are a whole command, and not the mention of one.
func (r *reader) checkFlags(line string) (whole bool) {
	words := strings.Fields(regexp.MustCompile(` [#|>&].*`).ReplaceAllString(line, ""))
	if len(words) < 2 || words[0] != "cgramap" {
		return len(words) > 2 || len(words) == 2 && words[0] == "make"
	}
	command, args, err := newRootCommand(&output{}).Find(words[1:])
	require.NoError(r, err, line)
	command.InitDefaultHelpFlag()
	command.InitDefaultVersionFlag()
	for _, arg := range args {
		if name, isFlag := strings.CutPrefix(flagName.FindString(arg), "--"); isFlag {
			assert.NotNil(r, command.Flag(name), "%s: there is no --%s", line, name)
		}
	}
	return command.ParseFlags(args) == nil && command.ValidateArgs(command.Flags().Args()) == nil
}

var (
	isCommand   = regexp.MustCompile(`^(cgramap|go|make|bash) `)
	placeholder = regexp.MustCompile(` \[?[A-Z]+(\.\w+)?\]?( |$)`)
	fileName    = regexp.MustCompile(`^(?:#|//) ([\w/-]+\.\w+)\n`)
	seconds     = regexp.MustCompile(`\d+\.\d+ s\b`)
)

func (r *reader) follow(p *page) (commands int) {
	var printed *string // by the code before, if it ran
	for _, c := range p.code {
		before := printed
		printed = nil
		switch name := fileName.FindStringSubmatch(c.text); {
		case c.inline:
			if isCommand.MatchString(c.text) && r.checkFlags(c.text) && !placeholder.MatchString(c.text) {
				printed, commands = new(r.run(c.text)), commands+1
			}
		case c.language == "sh":
			printed = new("")
			for line := range strings.Lines(c.text) {
				*printed, commands = *printed+r.run(strings.TrimSpace(line)), commands+1
			}
		case strings.HasPrefix(c.text, "$ "):
			line, shown, _ := strings.Cut(c.text[len("$ "):], "\n")
			r.compare(shown, r.run(line))
			commands++
		case name != nil:
			require.NoError(r, os.WriteFile(filepath.Join(r.folder, name[1]), []byte(c.text), 0o600))
		case cmp.Or(c.language, "text") == "text" && c.follows && before != nil:
			r.compare(c.text, *before)
		case c.language == "json" && c.follows && before != nil:
			var shown, whole any
			require.NoError(r, errors.Join(json.Unmarshal([]byte(c.text), &shown), json.Unmarshal([]byte(*before), &whole)))
			assert.True(r, abridges(shown, whole), "the page shows\n%s\nand the command prints\n%s", c.text, *before)
		}
	}
	return commands
}

// compare looks for the shown lines among those printed. A line of three dots stands for any others, and times may differ.
func (r *reader) compare(shown, printed string) {
	pattern := "(?m)^"
	for line := range strings.Lines(seconds.ReplaceAllString(shown, "T")) {
		if strings.TrimSpace(line) == "..." {
			pattern += `(?:.*\n)*?`
		} else {
			pattern += regexp.QuoteMeta(line)
		}
	}
	if !regexp.MustCompile(pattern).MatchString(seconds.ReplaceAllString(printed, "T")) {
		r.Errorf("the page shows\n%s\nand the command prints\n%s", shown, printed)
	}
}

// abridges reports whether shown JSON is the whole with some entries of lists left out. Three dots stand for any value, or for further keys.
func abridges(shown, whole any) bool {
	switch shown := shown.(type) {
	case map[string]any:
		object, isObject := whole.(map[string]any)
		for key, value := range shown {
			if inner, found := object[key]; key != "..." && (!found || !abridges(value, inner)) {
				return false
			}
		}
		return isObject && (shown["..."] != nil || len(shown) == len(object))
	case []any:
		list, isList := whole.([]any)
		for _, entry := range shown {
			if !slices.ContainsFunc(list, func(other any) bool { return abridges(entry, other) }) {
				return false
			}
		}
		return isList && (len(shown) > 0 || len(list) == 0)
	}
	return shown == "..." || shown == whole
}

func TestTheManualsCommandsRunAndPrintWhatItShows(t *testing.T) {
	for path, p := range readManual(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			commands := newReader(t).follow(p)
			t.Logf("%d commands", commands)
			if slices.ContainsFunc(p.code, func(c code) bool { return c.language == "sh" }) {
				assert.Positive(t, commands)
			}
		})
	}
}

func TestEveryCommandHasExamplesThatRun(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(command *cobra.Command) {
		t.Run(command.CommandPath(), func(t *testing.T) {
			t.Parallel()
			require.Contains(t, command.Example, command.CommandPath())
			r := newReader(t)
			assert.Contains(t, r.run(command.CommandPath()+" --help"), command.Example)
			for line := range strings.Lines(command.Example) {
				r.run(strings.TrimSpace(line))
			}
		})
		for _, inner := range command.Commands() {
			visit(inner)
		}
	}
	visit(newRootCommand(&output{}))
}
