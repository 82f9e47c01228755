// This file refuses, before any work, the settings with which every point of a sweep, or a case of a suite, would fail.

package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"cgramap"
	"cgramap/internal/diag"
	"cgramap/internal/files/textfile"
)

// checkLists refuses a value that is listed twice, or that its setting does not take.
func (s *Sweep) checkLists(*sweepFile) error {
	for _, a := range s.axes {
		listed := map[string]bool{}
		for _, value := range a.values {
			text := shown(value)
			if listed[text] {
				return s.errorIn(a.key, fmt.Errorf("%s is listed twice", literal(value)))
			}
			listed[text] = true
			if isSetting(a.key) {
				if err := new(settings).assign(a.key, value); err != nil {
					return s.errorIn(a.key, err)
				}
			}
		}
	}
	return nil
}

// verdict is a fault with its key, of the settings or the machine, or "" if that is not known. Its zero value is no fault.
type verdict struct {
	key string
	err error
}

func (j job) checkNumbers() verdict {
	for _, number := range []struct {
		key   string
		value int64
	}{{"seed", j.Seed}, {"ii", int64(j.II)}, {"effort", int64(j.Effort)}, {"max_steps", j.MaxSteps}} {
		if number.value < 0 {
			return verdict{number.key, errors.New("this cannot be negative")}
		}
	}
	return verdict{}
}

// checkMachineAndFiles is for a job that a file in the folder describes.
func (j job) checkMachineAndFiles(folder string) verdict {
	if err := checkNotHidden(folder, j.Arch, textfile.Machine); err != nil {
		return verdict{"arch", err}
	}
	_, err := cgramap.LoadMachine(j.Arch, j.Set...)
	if err == nil {
		return j.checkFiles()
	}
	if _, plain := cgramap.LoadMachine(j.Arch); plain != nil {
		return verdict{"arch", plain}
	}
	for _, override := range j.Set {
		if fault, placed := errors.AsType[*diag.Error](err); placed && fault.Pos == diag.AtOverride(override) {
			return verdict{nameOf(override), err}
		}
	}
	return verdict{"", err}
}

// check refuses what is wrong with a job of this file, short of compiling its kernel.
func (d *document) check(j job) verdict {
	return cmp.Or(j.checkNumbers(), remembered(d.checked, fmt.Sprintf("%q", [][]string{{j.Arch}, j.Set, j.Data, j.Link, j.Include}), func() verdict {
		d.inputs.addJob(j)
		return j.checkMachineAndFiles(d.folder())
	}))
}

// checker tries designs, and remembers what many of them have in common.
type checker struct {
	*Sweep
	programs map[string]verdict
}

// checkValues refuses a value that fails both with the other keys at their first values and at their last.
func (s *Sweep) checkValues(*sweepFile) error {
	first, last := make([]int, len(s.axes)), make([]int, len(s.axes))
	for i, a := range s.axes {
		last[i] = len(a.values) - 1
	}
	if s.base.Arch == "" && !s.varies("arch") {
		return diag.Errorf(diag.Pos{File: s.File}, "the sweep has no machine").WithHint(`add a line such as arch = "4x4.toml"`)
	}
	// A fault in one key fails the values of all, so those that name their own key come first.
	c := &checker{s, map[string]verdict{}}
	var failures []verdict
	for i, a := range s.axes {
		for k := range a.values {
			low, high := slices.Clone(first), slices.Clone(last)
			low[i], high[i] = k, k
			if v := c.either(low, high); v.err != nil && v.key == a.key {
				return s.errorIn(v.key, v.err)
			} else if v.err != nil {
				failures = append(failures, verdict{a.key, v.err})
			}
		}
	}
	switch v := c.either(first, last); {
	case v.err != nil && isSetting(v.key):
		return s.errorAt(v.key, v.err)
	case v.err != nil && v.key != "" && !s.varies(v.key):
		return s.errorAt("set", v.err)
	case v.err != nil && len(failures) != 1:
		return diag.Errorf(diag.Pos{File: s.File}, "%v", v.err)
	case len(failures) > 0:
		return s.errorIn(failures[0].key, failures[0].err)
	}
	return nil
}

// either returns the fault of one design, unless the other has none.
func (c *checker) either(one, other []int) (v verdict) {
	for _, choice := range [][]int{other, one} {
		j, _ := c.jobOf("", choice) // checkLists has tried each value
		v = c.check(j)
		if v.err == nil && j.Func+j.Passes != "" {
			v = remembered(c.programs, fmt.Sprintf("%q %t", [][]string{{j.Func, j.Passes}, j.Define, j.Include, j.Link, j.SkipHeader}, j.FastMath), func() verdict { return c.program(j) })
		}
		if v.err == nil {
			break
		}
	}
	return v
}

func remembered(known map[string]verdict, key string, find func() verdict) verdict {
	if _, found := known[key]; !found {
		known[key] = find()
	}
	return known[key]
}

// program refuses a function that no kernel has, and passes that none can take. A fault in only some kernels is for their rows.
func (c *checker) program(j job) verdict {
	var ofFunc, ofPasses verdict
	for _, j.Kernel = range c.kernels {
		kernel, err := j.loadKernel()
		if err != nil {
			if j.Func != "" {
				ofFunc = cmp.Or(ofFunc, verdict{"func", err})
			}
			continue
		}
		err = guarded(func() error {
			_, _, err := kernel.Graphs(j.Passes, cgramap.PassOptions{FastMath: j.FastMath})
			return err
		})
		if err == nil || j.Passes == "" {
			return verdict{}
		}
		ofPasses = cmp.Or(ofPasses, verdict{"passes", err})
	}
	return cmp.Or(ofPasses, ofFunc)
}
