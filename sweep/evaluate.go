// This file runs one job as map would, and shares between jobs what they have in common.

package sweep

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/sourcegraph/conc/panics"

	"cgramap"
	"cgramap/internal/files/textfile"
)

// input is a compiled kernel with its CPU run, which is made when a job first needs it.
type input struct {
	run    func() (*cgramap.Run, error)
	digest string // of every file that goes into it
}

type compiled struct {
	kernel *cgramap.Kernel
	err    error
	digest string
}

// loader compiles each kernel once, and runs it once for each seed and data.
type loader struct {
	kernels map[string]*compiled
	inputs  map[string]*input
	files   fileSet // which it adds those of its kernels to
}

func newLoader(files fileSet) *loader {
	return &loader{map[string]*compiled{}, map[string]*input{}, files}
}

func (j job) loadKernel() (kernel *cgramap.Kernel, err error) {
	err = guarded(func() (err error) {
		kernel, err = cgramap.LoadKernel(j.Kernel, cgramap.KernelOptions{Func: j.Func, Defines: j.Define, Includes: j.Include, SkipHeaders: j.SkipHeader, Link: j.Link, Seed: uint64(j.Seed)})
		return err
	})
	return kernel, err
}

func (l *loader) compile(j job) *compiled {
	key := fmt.Sprintf("%q", [][]string{{j.Kernel, j.Func}, j.Define, j.Include, j.Link, j.SkipHeader})
	if file, _ := textfile.Kernel.Find(j.Kernel); slices.Contains([]string{".dot", ".gv"}, strings.ToLower(filepath.Ext(file))) {
		key += fmt.Sprint(j.Seed) // which gives a graph the constants that it leaves out
	}
	if l.kernels[key] == nil {
		c := &compiled{}
		c.kernel, c.err = j.loadKernel()
		c.digest = fmt.Sprint(c.err)
		if c.err == nil {
			c.digest = digestOfFiles(c.kernel.Files()) + digestOfIR(c.kernel)
			l.files.add(c.kernel.Files()...)
		}
		l.kernels[key] = c
	}
	return l.kernels[key]
}

func (l *loader) input(ctx context.Context, j job) *input {
	c, inputs := l.compile(j), cgramap.Inputs{Data: j.Data, Args: j.Arg, Seed: uint64(j.Seed), MaxSteps: j.MaxSteps}
	key := fmt.Sprintf("%p %q %q %d %d %d", c, j.Data, j.Arg, j.Seed, j.MaxSteps, j.TimeLimit)
	if l.inputs[key] == nil {
		data := digestOfFiles(inputs.Files())
		l.inputs[key] = &input{digest: c.digest + data, run: sync.OnceValues(func() (*cgramap.Run, error) {
			if c.err != nil {
				return nil, c.err
			}
			run, err := inTime(ctx, j.TimeLimit, "the CPU run", func(ctx context.Context) (*cgramap.Run, error) { return c.kernel.Run(ctx, inputs) })
			if digestOfFiles(inputs.Files()) != data {
				return nil, changedError(strings.Join(inputs.Files(), " or "))
			}
			return run, err
		})}
	}
	return l.inputs[key]
}

// digestOfFiles takes a file that cannot be read, such as a built-in one, as its name alone.
func digestOfFiles(paths []string) string {
	all := sha256.New()
	for _, path := range paths {
		own := sha256.New()
		if file, err := os.Open(path); err == nil {
			_, _ = io.Copy(own, file)
			_ = file.Close()
		}
		fmt.Fprintf(all, "%q %x\n", filepath.Base(path), own.Sum(nil))
	}
	return hex.EncodeToString(all.Sum(nil))
}

// digestOfIR sees what the contents of a kernel's files do not, such as a header that __has_include finds. A graph has none.
func digestOfIR(kernel *cgramap.Kernel) (digest string) {
	_ = guarded(func() error {
		ir, err := kernel.Transform("none", cgramap.PassOptions{OnlyNamed: true})
		if err != nil {
			return err
		}
		var names []string
		for _, path := range kernel.Files() {
			names = append(names, strconv.Quote(path), filepath.Base(path))
		}
		digest = fmt.Sprintf("%x", sha256.Sum256([]byte(strings.NewReplacer(names...).Replace(ir.IR()))))
		return nil
	})
	return digest
}

// toolDigest stands for the tool's version, which builds from a clone do not all have.
// A binary that cannot be read is like no other.
var toolDigest = sync.OnceValue(func() string {
	path, _ := os.Executable()
	binary, _ := os.Open(path)
	defer func() { _ = binary.Close() }()
	digest := sha256.New()
	if _, err := io.Copy(digest, binary); err != nil {
		return rand.Text()
	}
	return hex.EncodeToString(digest.Sum(nil))
})

// keyOf names a result by all that it depends on. Where files lie does not count.
func keyOf(j job, in *input, machine string) string {
	s := j.settings
	s.Arch, s.Include, s.Link, s.Data, s.Set = "", nil, nil, slices.Clone(s.Data), slices.Clone(s.Set)
	for i, entry := range s.Data {
		s.Data[i] = strings.TrimSuffix(entry, cgramap.Inputs{Data: []string{entry}}.Files()[0])
	}
	digest := sha256.Sum256(fmt.Appendf(nil, "%s %s %q %#v", toolDigest(), in.digest, machine, s))
	return hex.EncodeToString(digest[:16])
}

var errCrashed = errors.New("cgramap crashed, which is a fault in it")

// guarded turns a panic, which is a fault in cgramap, into an error, so that it costs one job only.
func guarded(work func() error) (err error) {
	if crash := panics.Try(func() { err = work() }); crash != nil {
		cause, _, _ := strings.Cut(fmt.Sprint(crash.Value), "\n")
		return fmt.Errorf("%w: %s", errCrashed, cause)
	}
	return err
}

var errTimeLimit = errors.New("the time limit ran out")

// leastTime keeps a limit of milliseconds, which is meant for the search, from ending the other steps.
var leastTime = time.Second

// inTime bounds a step that, unlike the search, has nothing to show if it is cut short.
func inTime[T any](ctx context.Context, limit duration, step string, work func(context.Context) (*T, error)) (*T, error) {
	if limit == 0 {
		return work(ctx)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, max(time.Duration(limit), leastTime), errTimeLimit)
	defer cancel()
	result, err := work(ctx)
	if err != nil && errors.Is(context.Cause(ctx), errTimeLimit) && !errors.Is(err, cgramap.ErrMismatch) {
		return nil, fmt.Errorf("%w in %s", errTimeLimit, step)
	}
	return result, err
}

func statusOf(err error) Status {
	switch {
	case err == nil:
		return Verified
	case errors.Is(err, cgramap.ErrMismatch):
		return Mismatch
	case errors.Is(err, errTimeLimit):
		return Timeout
	case errors.Is(err, cgramap.ErrNoMapping):
		return Unmappable
	}
	return Error
}

// evaluate returns a report too if the simulation ran, whatever it showed.
func (j job) evaluate(ctx context.Context, in *input) (_ Result, report *cgramap.Report) {
	var ofMachine, ofRun []string
	err := guarded(func() error {
		machine, err := cgramap.LoadMachine(j.Arch, j.Set...)
		if err != nil {
			return err
		}
		if j.machine != "" && machine.TOML() != j.machine {
			return changedError(machine.Path())
		}
		run, err := in.run()
		if err != nil {
			return err
		}
		ofMachine, ofRun = machine.Warnings, run.Warnings
		search := ctx
		if j.TimeLimit > 0 {
			var cancel context.CancelFunc
			search, cancel = context.WithTimeoutCause(ctx, time.Duration(j.TimeLimit), errTimeLimit)
			defer cancel()
		}
		program, err := cgramap.Map(search, run, machine, cgramap.Options{
			Passes: j.Passes, PassOptions: cgramap.PassOptions{FastMath: j.FastMath}, Seed: uint64(j.Seed), II: j.II, Effort: j.Effort,
			Threads: 1, AllowHost: j.AllowHost, Auto: j.Auto, Explain: true, Exact: j.exact(),
		})
		if err == nil {
			report, err = inTime(ctx, j.TimeLimit, "the simulation", func(ctx context.Context) (*cgramap.Report, error) { return program.Verify(ctx, run) })
		}
		return err
	})
	if report != nil {
		ofRun = slices.Clone(report.Warnings)
		for _, loop := range report.Unpipelined { // which no II in the table stands for
			ofRun = append(ofRun, fmt.Sprintf("the loop %s is not pipelined: %s", loop.Name, loop.Reason))
		}
	}
	result := resultOf(report, err)
	for _, warning := range slices.Concat(ofMachine, ofRun) {
		result.Warnings = append(result.Warnings, oneLine(warning))
	}
	return result, report
}
