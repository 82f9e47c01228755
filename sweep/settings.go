// This file has the keys that sweeps and suites share, and the job that they make of a kernel.

package sweep

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"cgramap"
	"cgramap/internal/diag"
	"cgramap/internal/files/textfile"
	"cgramap/internal/files/tomlfile"
	"cgramap/mapper"
)

// settings are the flags of map, as the keys of a sweep or a suite.
type settings struct {
	Arch       string        `toml:"arch"`
	Set        list          `toml:"set"`
	Func       string        `toml:"func"`
	Define     list          `toml:"define"`
	Include    list          `toml:"include"`
	SkipHeader list          `toml:"skip_header"`
	Link       list          `toml:"link"`
	Data       list          `toml:"data"`
	Arg        list          `toml:"arg"`
	MaxSteps   int64         `toml:"max_steps"`
	Seed       int64         `toml:"seed"`
	Passes     string        `toml:"passes"`
	Mapper     method        `toml:"mapper"`
	Solver     mapper.Solver `toml:"solver"`
	II         int           `toml:"ii"`
	Effort     int           `toml:"effort"`
	Auto       bool          `toml:"auto"`
	AllowHost  bool          `toml:"allow_host"`
	FastMath   bool          `toml:"fast_math"`
	TimeLimit  duration      `toml:"time_limit"`
}

const defaultSeed = 1

var settingKeys = tomlfile.KeysOf[settings]()

func isSetting(key string) bool { return slices.Contains(settingKeys, key) }

// keyNames replaces the Go API's name of a setting by its key.
var keyNames = func() *strings.Replacer {
	var pairs []string
	for setting, key := range map[diag.Setting]string{
		diag.Machine: "arch", diag.Overrides: "set", diag.Func: "func", diag.Defines: "define", diag.Includes: "include", diag.SkipHeaders: "skip_header",
		diag.Data: "data", diag.Args: "arg", diag.MaxSteps: "max_steps", diag.Passes: "passes", diag.Method: "mapper", diag.Solver: "solver", diag.II: "ii",
		diag.Effort: "effort", diag.Auto: "auto", diag.AllowHost: "allow_host", diag.FastMath: "fast_math", diag.TimeLimit: "time_limit",
	} {
		pairs = append(pairs, string(setting), "`"+key+"`")
	}
	return strings.NewReplacer(pairs...)
}()

// list is a list of strings, or one alone.
type list []string

func (l *list) UnmarshalTOML(value any) error {
	items, isList := value.([]any)
	*l = nil
	if !isList {
		items = []any{value}
	}
	for _, item := range items {
		text, ok := item.(string)
		if !ok {
			return fmt.Errorf("expected a string or a list of strings, not %s", literal(value))
		}
		*l = append(*l, text)
	}
	return nil
}

// method is a mapper's name, or "" if none was given, which leaves the choice to the solver.
type method string

func (m *method) UnmarshalText(text []byte) error {
	var parsed mapper.Method
	err := parsed.UnmarshalText(text)
	*m = method(parsed.String())
	return err
}

// exact leaves out the solver where the annealer is asked for, since a solver would bring its own mapper.
func (s *settings) exact() (e mapper.Exact) {
	if s.Mapper == "" {
		return mapper.Exact{Solver: s.Solver}
	}
	_ = e.Method.UnmarshalText([]byte(s.Mapper)) // it has been read before
	if e.Method != mapper.Anneal {
		e.Solver = s.Solver
	}
	return e
}

// duration needs its unit, which the TOML library would take to be nanoseconds.
type duration time.Duration

func (d *duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil || parsed < 0 {
		return fmt.Errorf(`expected a time such as "30s", not %s`, text)
	}
	*d = duration(parsed)
	return nil
}

func (s *settings) assign(key string, value any) error {
	_, err := decode("", key+" = "+literal(value), s)
	if fault, ok := errors.AsType[*diag.Error](err); ok { // its place is in a text that the user never sees
		return &diag.Error{Cause: strings.TrimPrefix(fault.Cause, key+": "), Hint: fault.Hint}
	}
	return err
}

// job is one kernel with its settings. Its paths are relative to the working folder.
type job struct {
	Kernel string
	settings
	machine string // the file that its key stands for, if it has a key
}

// jobIn takes paths as relative to a folder, where a file there hides a built-in kernel or machine.
func jobIn(folder, kernel string, s settings) job {
	s.Arch = nameIn(folder, s.Arch, textfile.Machine)
	s.Include, s.Link, s.Data = slices.Clone(s.Include), slices.Clone(s.Link), slices.Clone(s.Data)
	for _, paths := range []list{s.Include, s.Link, s.Data} {
		for i, entry := range paths {
			path := cgramap.Inputs{Data: []string{entry}}.Files()[0] // an entry of data may be NAME=FILE
			paths[i] = strings.TrimSuffix(entry, path) + pathIn(folder, path)
		}
	}
	return job{Kernel: kernel, settings: s}
}

func pathIn(folder, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(folder, path)
}

func nameIn(folder, name string, kind textfile.Kind) string {
	if kind.Exists(pathIn(folder, name)) {
		return pathIn(folder, name)
	}
	if name == "" || filepath.Base(name) == name {
		return name
	}
	return pathIn(folder, name)
}

// command returns the shell command that repeats a job.
func (j job) command() string {
	words := []string{"cgramap", "map"}
	for _, file := range append([]string{j.Kernel}, j.Link...) {
		if strings.HasPrefix(file, "-") {
			file = "./" + file
		}
		words = append(words, file)
	}
	add := func(flag string, wanted bool, values ...string) {
		if wanted && values == nil {
			words = append(words, flag)
		}
		for i := 0; wanted && i < len(values); i++ {
			words = append(words, flag, values[i])
		}
	}
	add("--arch", true, j.Arch)
	add("--set", j.Set != nil, j.Set...)
	add("--func", j.Func != "", j.Func)
	add("-D", j.Define != nil, j.Define...)
	add("-I", j.Include != nil, j.Include...)
	add("--skip-header", j.SkipHeader != nil, j.SkipHeader...)
	add("--data", j.Data != nil, j.Data...)
	add("--arg", j.Arg != nil, j.Arg...)
	add("--max-steps", j.MaxSteps > 0, fmt.Sprint(j.MaxSteps))
	add("--seed", j.Seed != defaultSeed, fmt.Sprint(j.Seed))
	add("--passes", j.Passes != "", j.Passes)
	exact := j.exact()
	add("--mapper", exact.Method != mapper.Anneal, exact.Method.String())
	add("--solver", exact.Solver != mapper.Builtin, exact.Solver.String())
	add("--ii", j.II > 0, fmt.Sprint(j.II))
	add("--effort", j.Effort > 0, fmt.Sprint(j.Effort))
	add("--auto", j.Auto)
	add("--allow-host", j.AllowHost)
	add("--fast-math", j.FastMath)
	add("--time-limit", j.TimeLimit > 0, time.Duration(j.TimeLimit).String())
	return shellWords(words...)
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

func shellWords(words ...string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
