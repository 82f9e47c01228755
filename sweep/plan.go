// This file reads a sweep's file, and lists its points.

package sweep

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"

	"cgramap"
	"cgramap/internal/diag"
	"cgramap/internal/files/textfile"
	"cgramap/internal/files/tomlfile"
)

const (
	mostPoints = 1_000_000
	mostAxes   = 100
)

type sweepFile struct {
	Version    int            `toml:"version"`
	Kernels    list           `toml:"kernels"`
	Sample     int64          `toml:"sample"`
	SampleSeed int64          `toml:"sample_seed"`
	Vary       map[string]any `toml:"vary"`
	settings
}

// Sweep is a checked file. It runs each kernel on each design, which is one value for every varied key.
type Sweep struct {
	*document
	base    settings
	kernels []string
	axes    []axis
	designs int     // each seed of a design counts
	sampled []int64 // the designs' numbers in the full grid, or nil for all of it
}

// axis is a varied key.
type axis struct {
	key    string
	values []any
}

// Load reads and checks a sweep's file.
func Load(path string) (*Sweep, error) {
	s, err := readSweep(path)
	if err != nil {
		return nil, err
	}
	for _, check := range []func() error{s.checkMacros, s.checkPrograms} {
		if err := check(); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// readSweep is Load without the checks that compile every kernel, which a task on a cluster need not repeat.
func readSweep(path string) (*Sweep, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	file := sweepFile{settings: settings{Seed: defaultSeed}}
	d, err := decode(path, text, &file)
	if err != nil {
		return nil, err
	}
	if err := tomlfile.CheckKeys[sweepFile](d.Document, tomlfile.ExactNames); err != nil {
		return nil, err
	}
	s := &Sweep{document: d, base: file.settings}
	for _, step := range []func(*sweepFile) error{s.findKernels, s.findAxes, s.chooseDesigns, s.checkLists, s.checkOverridden, s.checkValues, s.checkSolver} {
		if err := step(&file); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// Points returns the number of mappings that the sweep makes.
func (s *Sweep) Points() int { return len(s.kernels) * s.designs }

// Designs returns the number of designs, each of which runs every kernel.
func (s *Sweep) Designs() int { return s.designs / s.Seeds() }

// Seeds returns the number of times that each design is repeated.
func (s *Sweep) Seeds() int {
	seeds, _ := s.seedAxis()
	return int(seeds)
}

// seedAxis returns the number of seeds, and how far apart the repetitions of a design lie in the full grid.
func (s *Sweep) seedAxis() (seeds, stride int64) {
	stride = 1
	for _, a := range slices.Backward(s.axes) {
		if a.key == seedKey {
			return int64(len(a.values)), stride
		}
		stride *= int64(len(a.values))
	}
	return 1, 1
}

// firstRepetition returns the design that differs from another at most in having the first seed.
func (s *Sweep) firstRepetition(design int) int {
	seeds, stride := s.seedAxis()
	first := func(number int64) int64 { return number - number/stride%seeds*stride }
	if s.sampled == nil {
		return int(first(int64(design)))
	}
	position, _ := slices.BinarySearch(s.sampled, first(s.sampled[design]))
	return position
}

func (s *Sweep) findKernels(file *sweepFile) error {
	if len(file.Kernels) == 0 {
		return diag.Errorf(diag.Pos{File: s.File}, "the sweep has no kernels").WithHint(`add a line such as kernels = ["fir", "kernels/*.c"]`)
	}
	listed := map[string]bool{}
	for _, pattern := range file.Kernels {
		found, err := kernelsFor(s.folder(), pattern)
		if err != nil {
			return s.errorAt("kernels", err)
		}
		for _, kernel := range found {
			if !listed[kernel] {
				s.kernels, listed[kernel] = append(s.kernels, kernel), true
				s.inputs.addJob(job{Kernel: kernel})
			}
		}
	}
	return nil
}

// kernelsFor returns the files that match a pattern, or else the one file or example that it names.
func kernelsFor(folder, pattern string) ([]string, error) {
	name := nameIn(folder, pattern, textfile.Kernel)
	if textfile.Kernel.Exists(name) {
		return []string{name}, checkNotHidden(folder, name, textfile.Kernel)
	}
	if slices.Contains(cgramap.Examples(), strings.TrimSuffix(strings.ToLower(pattern), ".c")) {
		return []string{pattern}, nil
	}
	escaped := strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace(folder)
	if found, _ := filepath.Glob(pathIn(escaped, pattern)); len(found) > 0 { // a malformed pattern matches nothing
		return found, nil
	}
	return nil, diag.Errorf(diag.Pos{}, "no file or example matches %q", pattern).WithHint("paths start at the folder %s; among the examples, %s", folder, diag.Suggest(pattern, cgramap.Examples()))
}

// findAxes keeps the order of the file.
func (s *Sweep) findAxes(file *sweepFile) error {
	for _, path := range s.Meta.Keys() {
		if len(path) < 2 || !strings.EqualFold(path[0], "vary") {
			continue
		}
		var value any = file.Vary
		for _, part := range path[1:] {
			table, _ := value.(map[string]any)
			value = table[part]
		}
		key := strings.Join(path[1:], ".")
		if group, name, dotted := strings.Cut(key, "."); dotted && slices.Contains([]string{"define", "arg"}, strings.ToLower(group)) {
			key = strings.ToLower(group) + "." + name // the name is one of C
		} else {
			key = strings.ToLower(key)
		}
		values, isList := value.([]any)
		switch _, isTable := value.(map[string]any); {
		case isTable || value == nil:
		case !isList || len(values) == 0:
			return s.errorIn(key, errors.New("expected a list of one value or more, such as [2, 4, 8]"))
		case len(s.axes) == mostAxes:
			return s.errorIn(key, fmt.Errorf("more keys are varied than the limit of %d", mostAxes))
		case s.varies(key):
			return s.errorIn(key, errors.New("this key is varied twice"))
		default:
			s.axes = append(s.axes, axis{key, values})
		}
	}
	return nil
}

// errorIn places a fault at a varied key.
func (s *Sweep) errorIn(key string, err error) error { return s.errorAt("vary."+key, err) }

func (s *Sweep) chooseDesigns(file *sweepFile) error {
	grid := int64(1)
	for _, a := range s.axes {
		if grid > 1<<60/int64(len(a.values)) {
			return s.errorAt("vary", errors.New("the grid has more than 2^60 designs"))
		}
		grid *= int64(len(a.values))
	}
	designs := grid
	seeds, stride := s.seedAxis()
	if file.Sample < 0 {
		return s.errorAt("sample", errors.New("expected a number of designs"))
	} else if file.Sample > 0 {
		designs = min(grid/seeds, file.Sample) * seeds
	}
	if designs > mostPoints/int64(len(s.kernels)) {
		return diag.Errorf(diag.Pos{File: s.File}, "%d designs for %s are more than the limit of %d points", designs, diag.Count(len(s.kernels), "kernel"), mostPoints).
			WithHint("vary less, or take some designs at random with sample = N")
	}
	s.designs = int(designs)
	if designs < grid {
		// Drawing until there are enough makes a larger sample hold the smaller one, whose results are stored already.
		random, drawn := rand.New(rand.NewPCG(uint64(file.SampleSeed), 0)), map[int64]bool{}
		for len(drawn) < s.designs {
			design := random.Int64N(grid / seeds)
			for seed := range seeds {
				drawn[(design/stride*seeds+seed)*stride+design%stride] = true
			}
		}
		s.sampled = slices.Sorted(maps.Keys(drawn))
	}
	return nil
}

func (s *Sweep) varies(key string) bool {
	return slices.ContainsFunc(s.axes, func(a axis) bool { return a.key == key })
}

// choiceOf returns, for each axis, the index of a design's value. The last axis moves fastest.
func (s *Sweep) choiceOf(design int) []int {
	number, choice := int64(design), make([]int, len(s.axes))
	if s.sampled != nil {
		number = s.sampled[design]
	}
	for i, a := range slices.Backward(s.axes) {
		choice[i], number = int(number%int64(len(a.values))), number/int64(len(a.values))
	}
	return choice
}

// shown returns a value as a table shows it, and as an override of a machine takes it.
func shown(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	return literal(value)
}

func (s *Sweep) jobOf(kernel string, choice []int) (job, error) {
	chosen, added := s.base, settings{} // apart, so that a varied list such as set does not replace what other keys add to it
	for i, a := range s.axes {
		value := a.values[choice[i]]
		switch group, name, dotted := strings.Cut(a.key, "."); {
		case dotted && group == "define":
			added.Define = append(added.Define, name+"="+shown(value))
		case dotted && group == "arg":
			added.Arg = append(added.Arg, name+"="+shown(value))
		case isSetting(a.key):
			if err := chosen.assign(a.key, value); err != nil {
				return job{}, err
			}
		default:
			added.Set = append(added.Set, a.key+"="+shown(value))
		}
	}
	chosen.Define, chosen.Arg, chosen.Set = slices.Concat(chosen.Define, added.Define), slices.Concat(chosen.Arg, added.Arg), slices.Concat(chosen.Set, added.Set)
	return jobIn(s.folder(), kernel, chosen), nil
}

// point returns a point's row without its result, and its job. Points count from 0 here, and from 1 in tables.
func (s *Sweep) point(position int) (Row, job, error) {
	kernel, choice := s.kernels[position/s.designs], s.choiceOf(position%s.designs)
	j, err := s.jobOf(kernel, choice)
	row := Row{Point: position + 1, Design: s.firstRepetition(position%s.designs) + 1, Kernel: kernel, Values: make([]string, len(choice)), Command: j.command()}
	if relative, err := filepath.Rel(s.folder(), kernel); err == nil && filepath.Base(kernel) != kernel && filepath.IsLocal(relative) {
		row.Kernel = filepath.ToSlash(relative)
	}
	for i, a := range s.axes {
		row.Values[i] = shown(a.values[choice[i]])
	}
	return row, j, err
}
