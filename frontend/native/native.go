// Package native checks a CPU run against gcc 12 or later, which shares no code with the front end.
//
// It builds the kernel's own C files, each with a harness at its end. The harness gives the parameters and globals their
// inputs, calls the kernel once, and writes out every parameter, every global and the result.
//
// This package may change in any release.
package native

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"slices"

	"cgramap/frontend"
	"cgramap/frontend/data"
	"cgramap/frontend/ir"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// Status says how a comparison ended.
type Status uint8

// The statuses.
const (
	Equal     Status = iota // bit for bit, except that any NaN equals any other
	Close                   // integers are equal, and floats are within the tolerance
	Skipped                 // there is nothing that gcc could run
	Different               // some value differs
	Unbuilt                 // gcc cannot build the files
	Crashed                 // gcc's build did not return from the kernel
	Missing                 // there is no gcc
)

var statusNames = diag.Names[Status]{"equal", "close", "skipped", "different", "unbuilt", "crashed", "missing"}

func (s Status) String() string { return statusNames.Of(s) }

// MarshalText gives the status's name.
func (s Status) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a status's name.
func (s *Status) UnmarshalText(text []byte) error { return statusNames.Parse(s, "status", text) }

// Verdict is the outcome of a comparison.
type Verdict struct {
	Status Status `json:"status"`
	Detail string `json:"detail,omitempty"` // one line, unless the status is Equal
}

func verdictf(status Status, format string, args ...any) Verdict {
	return Verdict{status, fmt.Sprintf(format, args...)}
}

func (v Verdict) String() string {
	if v.Detail == "" {
		return v.Status.String()
	}
	return v.Status.String() + ": " + v.Detail
}

// Kernel says what to build.
type Kernel struct {
	Sources []frontend.Source
	Options frontend.Options // Func must be set
	// Strict makes undefined behaviour end the run. It builds without optimisation, which is also quicker.
	Strict bool
	// Untouched names globals that start as gcc's build has them, and not as the inputs do.
	Untouched []string

	functions []string                        // that the sources define
	homes     map[string]frontend.Declaration // of the function and the globals; the first source defines those that it lacks

	records map[string]string // the source's types for some of the kernel's variables

	substitute *Substitute // is called in the kernel's place, unless it is nil
	laterCalls int         // after the first
}

func (k *Kernel) homeOf(name string) frontend.Declaration {
	if home, known := k.homes[name]; known {
		return home
	}
	return frontend.Declaration{Defined: true}
}

// LibraryTolerance covers the ways in which two libraries round exp, pow and their like.
const LibraryTolerance = 1e-6

// ToleranceOf returns LibraryTolerance for a kernel that calls such a function, and otherwise 0.
func ToleranceOf(k *frontend.Kernel) (tolerance float64) {
	for _, f := range k.Program().Funcs {
		f.Body.Inspect(func(e ir.Expr) {
			if op, isOp := e.(*ir.Op); isOp && op.Code.Rounding() == opgraph.Approximates {
				tolerance = LibraryTolerance
			}
		})
	}
	return tolerance
}

// CompareCompiled is [Compare] for the files from which a kernel was compiled.
func CompareCompiled(ctx context.Context, compiled *frontend.Kernel, inputs, results *data.Set, tolerance float64) (Verdict, error) {
	k, verdict := kernelOf(compiled, inputs)
	if verdict.Status == Skipped {
		return verdict, nil
	}
	return Compare(ctx, k, inputs, results, tolerance)
}

// kernelOf returns the verdict Skipped if gcc can run nothing.
func kernelOf(compiled *frontend.Kernel, inputs *data.Set) (Kernel, Verdict) {
	k := Kernel{homes: map[string]frontend.Declaration{}}
	k.Sources, k.Options = compiled.Origin()
	if k.Sources == nil {
		return k, Verdict{Skipped, "the kernel comes from IR, which gcc cannot read"}
	}
	if inputs.Memory.Len() > opgraph.MostCopiedWords {
		return k, verdictf(Skipped, "the data has more than the %d elements that the harness takes", opgraph.MostCopiedWords)
	}
	k.Options.Func, k.records = compiled.Name(), recordsByValue(compiled, inputs)
	for _, f := range compiled.Program().Funcs {
		k.functions = append(k.functions, f.Name)
	}
	isStatic := map[string]bool{}
	for _, leaf := range inputs.Leaves {
		if leaf.Role == data.Global {
			isStatic[leaf.Root()] = leaf.Storage == ir.Static
		}
	}
	for _, name := range append(globalsOf(inputs), k.Options.Func) {
		candidates := slices.DeleteFunc(compiled.Declarations(name), func(d frontend.Declaration) bool {
			return name != k.Options.Func && d.Static != isStatic[name]
		})
		if len(candidates) == 0 || isStatic[name] && len(candidates) > 1 {
			return k, verdictf(Skipped, "the global %s has the name of another variable, or is declared only inside a function, so the harness cannot reach it", name)
		}
		k.homes[name] = candidates[max(slices.IndexFunc(candidates, func(d frontend.Declaration) bool { return d.Defined }), 0)]
	}
	return k, Verdict{}
}

func globalsOf(set *data.Set) (names []string) {
	for _, leaf := range set.Leaves {
		if leaf.Role == data.Global {
			names = append(names, leaf.Root())
		}
	}
	return slices.Compact(names)
}

// Compare holds results against what gcc's build computes from the inputs. A float may differ by the tolerance times
// the larger of 1 and its size; an integer never may. A build that is still running at ctx's deadline has Crashed.
// An error is the cause of ctx, or a fault of the folder for temporary files.
func Compare(ctx context.Context, k Kernel, inputs, results *data.Set, tolerance float64) (Verdict, error) {
	theirs, err := k.results(ctx, inputs)
	if err != nil {
		return verdictOf(err)
	}
	return compareWords(results, portable(results), theirs, tolerance), nil
}

// results builds the kernel and runs it.
func (k Kernel) results(ctx context.Context, inputs *data.Set) (_ outcome, err error) {
	if _, err := exec.LookPath("gcc"); err != nil {
		return outcome{}, failure{Verdict{Missing, "gcc is not on PATH; install version 12 or later"}}
	}
	folder, err := os.MkdirTemp("", "cgramap-gcc")
	if err != nil {
		return outcome{}, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	if err := build(ctx, folder, k, inputs); err != nil {
		return outcome{}, err
	}
	start := (*exec.Cmd).Run
	if k.substitute != nil {
		start = k.substitute.Run
	}
	return run(ctx, folder, inputs, start)
}

func verdictOf(err error) (Verdict, error) {
	if failed, isVerdict := errors.AsType[failure](err); isVerdict {
		return failed.Verdict, nil
	}
	return Verdict{}, err
}

// failure is a step that left nothing to compare.
type failure struct{ Verdict }

func (f failure) Error() string { return f.String() }

// compareWords names the first value that is out of tolerance, or else the one that is furthest off.
// Ours are portable words for the leaves of a set.
func compareWords(set *data.Set, ours []opgraph.Word, built outcome, tolerance float64) Verdict {
	verdict, furthest, theirs := Verdict{}, -1.0, built.words
	for leaf := range owners(set) {
		t := leaf.Scalar
		for at := range set.Elements(leaf).Len() {
			word, other := ours[0], theirs[0]
			ours, theirs = ours[1:], theirs[1:]
			if leaf.HoldsAddresses() {
				if built.addressOf(word) != other && word != built.portableOf(other) && (word != elsewhere || !built.mayBeElsewhere(other)) {
					return verdictf(Different, "%s is %s, and gcc has %s", leaf.Element(at), describePointer(set, word), describePointer(set, built.portableOf(other)))
				}
				continue
			}
			x, y := t.Float(word), t.Float(other)
			if word == other || t.IsFloat() && math.IsNaN(x) && math.IsNaN(y) { // gcc's optimiser changes the signs of NaNs
				continue
			}
			describe := func() string {
				return fmt.Sprintf("%s is %s, and gcc has %s", leaf.Element(at), t.Format(word), t.Format(other))
			}
			switch off := math.Abs(x-y) / max(math.Abs(y), 1); {
			case !t.IsFloat() || tolerance == 0 || math.IsNaN(off) || off > tolerance:
				return Verdict{Different, describe()}
			case off > furthest:
				verdict, furthest = verdictf(Close, "%s, which is within the tolerance of %g", describe(), tolerance), off
			}
		}
	}
	return verdict
}
