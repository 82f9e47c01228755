// This file refuses, before any work, the keys that would label results and have no effect on them.

package sweep

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"cgramap"
	"cgramap/frontend"
	"cgramap/internal/diag"
	"cgramap/mapper"
)

// gives says whether the file has a key at its top.
func (d *document) gives(key string) bool {
	return slices.ContainsFunc(d.Meta.Keys(), func(path toml.Key) bool { return len(path) == 1 && strings.EqualFold(path[0], key) })
}

// nameOf returns the macro, parameter or machine's key to which an entry of define, arg or set gives a value.
func nameOf(entry string) string {
	return strings.TrimSpace(entry[:strings.IndexAny(entry+"=", "=(")])
}

// checkOverridden refuses a value that a varied key replaces in every design.
func (s *Sweep) checkOverridden(file *sweepFile) error {
	if s.gives("sample_seed") && file.Sample == 0 {
		return s.errorAt("sample_seed", diag.Errorf(diag.Pos{}, "this has no effect without a sample").WithHint("add sample = N, or for the seed of the points, write seed"))
	}
	overridden := func(key, by string) error {
		return s.errorAt(key, diag.Errorf(diag.Pos{}, "this has no effect, since vary.%s replaces it", by).WithHint("keep one of the two"))
	}
	for _, a := range s.axes {
		if isSetting(a.key) && s.gives(a.key) {
			return overridden(a.key, a.key)
		}
	}
	inLists := func(key string, given settings) error {
		for prefix, entries := range map[string]list{"define.": given.Define, "arg.": given.Arg, "": given.Set} {
			for _, entry := range entries {
				varied := prefix + nameOf(entry)
				if prefix == "" {
					varied = strings.ToLower(varied)
				}
				if s.varies(varied) {
					return overridden(key+cmp.Or(strings.TrimSuffix(prefix, "."), "set"), varied)
				}
			}
		}
		return nil
	}
	err := inLists("", s.base)
	for _, a := range s.axes {
		for i := 0; i < len(a.values) && slices.Contains([]string{"define", "arg", "set"}, a.key); i++ {
			var varied settings
			_ = varied.assign(a.key, a.values[i]) // checkLists has tried it
			err = cmp.Or(err, inLists("vary.", varied))
		}
	}
	return err
}

// choices yields one design's choice and job, without a kernel, for each combination that the sweep has of the keys that matter.
func (s *Sweep) choices(matters func(key string) bool) iter.Seq2[[]int, job] {
	return func(yield func([]int, job) bool) {
		seen := map[string]bool{}
		for design := range s.designs {
			choice, name := s.choiceOf(design), []byte{}
			for i, a := range s.axes {
				if matters(a.key) {
					name = binary.AppendUvarint(name, uint64(choice[i]))
				}
			}
			if seen[string(name)] {
				continue
			}
			seen[string(name)] = true
			if j, _ := s.jobOf("", choice); !yield(choice, j) { // checkLists has tried each value
				return
			}
		}
	}
}

var errIdleSolver = errors.New("this has no effect, since the annealer uses no solver\n  hint: set mapper to \"ilp\" or \"sat\"")

// checkSolver refuses a solver that no design runs, and one that would stand for the annealer.
func (s *Sweep) checkSolver(*sweepFile) error {
	key, used := "solver", false
	if s.varies(key) {
		key = "vary." + key
	} else if s.base.Solver == mapper.Builtin {
		return nil
	}
	for _, j := range s.choices(func(key string) bool { return key == "mapper" || key == "solver" }) {
		if j.Mapper == "" && j.Solver == mapper.Builtin {
			return s.errorAt(key, errors.New("the built-in solver serves two mappers, and without one the annealer would run\n  hint: add mapper = \"ilp\" or \"sat\""))
		}
		used = used || j.exact() != mapper.Exact{}
	}
	if !used {
		return s.errorAt(key, errIdleSolver)
	}
	return nil
}

// checkSolver refuses a solver at the top of the file that no case runs.
func (s *Suite) checkSolver() error {
	solver := s.defaults.Solver
	if solver != mapper.Builtin && !slices.ContainsFunc(s.cases, func(c testCase) bool { return c.exact().Solver == solver }) {
		return s.errorAt("solver", errIdleSolver)
	}
	return nil
}

// macroUse says, for each macro that was given to some kernels, whether any of them reads it.
type macroUse map[string]bool

// add returns a macro that the kernel replaces, which is a fault whatever other kernels do with it.
func (u macroUse) add(defines list, kernel *cgramap.Kernel) (replaced frontend.IdleDefine, found bool) {
	idle := kernel.IdleDefines()
	for _, define := range defines {
		name := nameOf(define)
		u[name] = u[name] || !slices.ContainsFunc(idle, func(d frontend.IdleDefine) bool { return d.Name == name })
	}
	if i := slices.IndexFunc(idle, func(d frontend.IdleDefine) bool { return d.Reason == frontend.MacroRedefined }); i >= 0 {
		return idle[i], true
	}
	return replaced, false
}

// unread returns the first macro that no kernel reads, or "".
func (u macroUse) unread() string {
	for _, name := range slices.Sorted(maps.Keys(u)) {
		if !u[name] {
			return name
		}
	}
	return ""
}

func replacedError(d frontend.IdleDefine) error {
	return diag.Errorf(diag.Pos{}, "%s has no effect, since %s:%d replaces the macro", d.Name, d.File, d.Line).
		WithHint("put that line between #ifndef %s and #endif", d.Name)
}

// unreadError takes the fault of a kernel that could not be asked, if any.
func unreadError(name string, unasked error) error {
	hint := "check its spelling, or remove it"
	if unasked != nil {
		hint += ", unless it is for a kernel that does not compile: " + oneLine(unasked.Error())
	}
	return diag.Errorf(diag.Pos{}, "%s has no effect, since no kernel reads the macro", name).WithHint("%s", hint)
}

// reachesCompiler is true of the varied keys that can change what a kernel reads.
func reachesCompiler(key string) bool {
	return strings.HasPrefix(key, "define.") || slices.Contains([]string{"define", "include", "link", "func", "skip_header"}, key)
}

// checkMacros refuses a macro that a kernel replaces or that none reads. One macro may decide whether
// another is read, so it goes on through the designs until all are. A kernel that does not compile shows nothing: its rows say why.
func (s *Sweep) checkMacros() error {
	var unasked error
	use := macroUse{}
	for _, j := range s.choices(reachesCompiler) {
		for i := 0; i < len(s.kernels) && len(j.Define) > 0; i++ {
			j.Kernel = s.kernels[i]
			kernel, err := j.loadKernel()
			if err != nil {
				unasked = cmp.Or(unasked, err)
			} else if replaced, found := use.add(j.Define, kernel); found {
				return s.errorAt(s.keyOfMacro(replaced.Name), replacedError(replaced))
			}
		}
		if !s.varies("define") && use.unread() == "" && len(use) > 0 { // each list of macros may bring others
			break
		}
	}
	if name := use.unread(); name != "" {
		return s.errorAt(s.keyOfMacro(name), unreadError(name, unasked))
	}
	return nil
}

// checkPrograms refuses a key of the compiler whose values all give the same programs,
// such as a macro in code that is never compiled, or folders behind a header beside the kernel.
func (s *Sweep) checkPrograms() error {
	for i, a := range s.axes {
		if reachesCompiler(a.key) && len(a.values) > 1 && s.leavesProgramsAlone(i) {
			return s.errorIn(a.key, diag.Errorf(diag.Pos{}, "this has no effect, since each kernel compiles to the same program with all of these values").
				WithHint("cgramap opt prints a kernel's program"))
		}
	}
	return nil
}

// leavesProgramsAlone says whether some kernel compiles, and none differs between the values of an axis in any design.
func (s *Sweep) leavesProgramsAlone(axis int) bool {
	compiles := false
	for choice := range s.choices(func(key string) bool { return reachesCompiler(key) && key != s.axes[axis].key }) {
		for _, name := range s.kernels {
			programs := map[string]bool{}
			for choice[axis] = range s.axes[axis].values {
				j, _ := s.jobOf(name, choice) // checkLists has tried each value
				kernel, err := j.loadKernel()
				program := fmt.Sprint(err)
				if err == nil {
					compiles, program = true, digestOfIR(kernel)
				}
				programs[program] = true
				if len(programs) > 1 {
					return false
				}
			}
		}
	}
	return compiles
}

func (s *Sweep) keyOfMacro(name string) string {
	for _, key := range []string{"define." + name, "define"} {
		if s.varies(key) {
			return "vary." + key
		}
	}
	return "define"
}

// checkMacros refuses a macro that a case's kernel replaces or does not read. One from the top of the file need reach only one case.
func (s *Suite) checkMacros() error {
	var unasked error
	shared := macroUse{}
	for _, c := range s.cases {
		if len(c.Define) == 0 {
			continue
		}
		kernel, err := c.job.loadKernel()
		if err != nil { // the case's outcome says why
			unasked = cmp.Or(unasked, err)
			continue
		}
		own := macroUse{}
		use := own
		if slices.Equal(c.Define, s.defaults.Define) {
			use = shared
		}
		var fault error
		if replaced, found := use.add(c.Define, kernel); found {
			fault = replacedError(replaced)
		} else if name := own.unread(); name != "" {
			fault = unreadError(name, nil)
		}
		if fault != nil {
			return diag.Errorf(diag.Pos{File: s.File, Line: c.line}, "define: %v", fault)
		}
	}
	if name := shared.unread(); name != "" {
		return s.errorAt("define", unreadError(name, unasked))
	}
	return nil
}
