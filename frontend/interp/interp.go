// Package interp runs the IR: a kernel as written, or a host program that launches loops.
// It compiles each statement to a closure once, so a run does no type switches.
// Inside a run, an error travels as a panic of type abort, which Run recovers.
//
// This package may change in any release.
package interp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"cgramap/frontend/ir"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

const (
	// DefaultStepLimit bounds a run, so that an endless loop ends in an error. A step is an operation, an access or a statement.
	DefaultStepLimit = 330_000_000
	// passesFactor is how many times the steps of a kernel as written it may take after passes.
	passesFactor = 8

	mostCalls              = 100_000   // that are running at once
	mostStackBytes         = 128 << 20 // that those take, about
	operationsBetweenPolls = 1 << 12
)

// Launcher runs one loop on the array.
type Launcher func(loop int, launch opgraph.Launch) (opgraph.Outcome, error)

// State is what a kernel works on.
type State struct {
	Memory  *opgraph.Memory         // array parameters and globals
	Scalars map[string]opgraph.Word // scalar parameters; a run adds the results
	Views   map[string]View         // array parameters that point into an array of the memory, and have none of their own
	// MaxSteps bounds a run of the kernel as written. 0 means DefaultStepLimit.
	MaxSteps int64
}

// StepLimit returns the most steps that the kernel as written may take.
func (s State) StepLimit() int64 { return cmp.Or(s.MaxSteps, DefaultStepLimit) }

// Options adjusts a run.
type Options struct {
	Launcher   Launcher
	Scratchpad opgraph.Scratchpad // nil if the device's memory is unbounded
	StepLimit  int64              // 0 means the state's, with room for the steps that passes add
	Reach      map[string]int     // if set, it receives for each array one more than the highest index used
	// ChecksEveryAccess makes an access out of bounds a fault in unchecked code too, as it may be on a real bus.
	ChecksEveryAccess bool
	// ChecksPromises makes it a fault if the run breaks a loop's promise.
	ChecksPromises bool
	// Taps names copies, which the caller has put around expressions. Each hands its every value to a function, and takes no step.
	Taps map[*ir.Op]func(opgraph.Word)
	// Profile, if set, receives the ways that the branches went.
	Profile Profile
}

// Counts is the work of a run, without that of the loops that it launches.
type Counts struct {
	Operations        int64 // arithmetic, comparisons and branches
	Loads, Stores     int64
	Calls             int64
	WordsIn, WordsOut int64  // copied to and from the device's memory
	UpperWords        int64  // the further words that those take, if a word has 16 bits
	Fallbacks         int64  // guards that failed
	UnmetNeed         string // what one of those says of a need that it has failed for
	// Untiled is the first nest that has had work to do, and whose tiles' guard has failed.
	Untiled diag.Pos
}

// Copied returns the words that the transfers move. A device with short words takes a wide element in several.
func (c Counts) Copied(hasShortWords bool) int64 {
	if hasShortWords {
		return c.WordsIn + c.WordsOut + c.UpperWords
	}
	return c.WordsIn + c.WordsOut
}

// FaultKind says what stopped a run.
type FaultKind uint8

// The kinds of fault.
const (
	OutOfBounds    FaultKind = iota
	DivisionByZero           // or another operation whose operand must not be 0
	TooLong
	Trapped
	BadConversion // of a float that does not fit its integer type
	StackOverflow // of the explicit stack that stands for a recursion
	BrokenPromise
)

// IsStackOverflow reports whether a run ended because a recursion needed more frames than its stack has.
func IsStackOverflow(err error) bool {
	fault, ok := errors.AsType[*Fault](err)
	return ok && fault.Kind == StackOverflow
}

// Fault is an error of the running program.
type Fault struct {
	Diagnostic *diag.Error
	Kind       FaultKind
	Culprits   []ir.Expr // the subscripts, the divisor, the float or the loop's condition
	Array      string    // in memory, if an access ran past its end
	Index      int64     // the subscript that was out of bounds
	Extent     int64     // and its bound
}

func (f *Fault) Error() string { return f.Diagnostic.Error() }
func (f *Fault) Unwrap() error { return f.Diagnostic }

type abort struct{ err error }

func abortIf(err error) {
	if err != nil {
		panic(abort{err})
	}
}

// view is an array as one function sees it.
type view struct {
	*region
	origin int64
}

// region is an array in memory.
type region struct {
	name string
	opgraph.Elements
	length  int64
	address int
	reach   int64
}

type machine struct {
	Counts
	ctx               context.Context
	options           Options
	memory            *opgraph.Memory
	regions           map[string]view // the arrays in the host's memory, and the parameters that point into them
	device            *opgraph.Memory
	copies            map[string]view    // the arrays in the device's memory
	windows           map[string]*window // in place of those, with a scratchpad
	layouts           map[string]opgraph.Layout
	dma               dma
	vars              []opgraph.Word // of the running function
	views             []view
	stack             []opgraph.Word // the variables of the calls that are running
	viewStack         []view
	depth, stackBytes int
	otherSteps        int64 // those that Counts leaves out
	nextPoll          int64
	watches           []*watch // of the loops that are running, the innermost last
}

// Run runs the program's kernel on state, and changes state to the result. After an error, state holds nothing of use.
func Run(ctx context.Context, p *ir.Program, state State, options Options) (counts Counts, err error) {
	if options.StepLimit == 0 {
		options.StepLimit = min(state.StepLimit(), math.MaxInt64/passesFactor) * passesFactor
	}
	options.ChecksPromises = options.ChecksPromises && hasPromises(p)
	m := &machine{ctx: ctx, options: options}
	defer func() {
		switch stop := recover().(type) {
		case nil:
		case abort:
			err = stop.err
		default:
			panic(stop)
		}
		counts = m.Counts
	}()
	kernel := p.Kernel()
	if kernel == nil {
		return counts, fmt.Errorf("the program has no kernel function; name one with %s", diag.Func)
	}
	if err := m.layOut(p, state); err != nil {
		return counts, err
	}
	if options.Scratchpad != nil {
		m.layOutWindows(p)
	} else {
		m.layOutDevice(kernel)
	}
	main := (&compiler{program: ir.FuncsByName(p), globals: p.Globals, machine: m, functions: map[*ir.Func]*function{}}).function(kernel)
	m.vars, m.views = m.push(main)
	for i, param := range kernel.Params {
		if param.Var != nil {
			m.vars[main.params[i]] = state.Scalars[param.Var.Name]
		} else {
			m.views[main.params[i]] = m.regions[param.Array.Name]
		}
	}
	main.body(m)
	for i, result := range kernel.Results {
		state.Scalars[result.Name] = m.vars[main.results[i]]
	}
	if options.Reach != nil {
		for name, r := range m.regions {
			options.Reach[name] = int(r.reach)
		}
	}
	return counts, nil
}

// layOut makes the run's memory: the caller's arrays followed by the local ones.
func (m *machine) layOut(p *ir.Program, state State) error {
	m.memory = state.Memory.Share()
	types := map[string]opgraph.Type{}
	for _, a := range m.memory.Arrays {
		types[a.Name] = a.Type
	}
	for name, v := range state.Views {
		types[name] = types[v.Target]
	}
	for _, a := range slices.Concat(p.Globals, p.Kernel().Arrays()) {
		if found, ok := types[a.Name]; a.Storage != ir.Local && (!ok || found != a.Scalar) {
			return fmt.Errorf("the data has no array %s of type %s: it was made for another kernel", a.Name, a.Scalar)
		}
	}
	arrays, pos := slices.Clone(p.Globals), p.Kernel().Pos
	for _, f := range p.Funcs {
		arrays = append(arrays, f.Locals...)
	}
	arrays = slices.DeleteFunc(arrays, func(a *ir.Array) bool { return a.Storage != ir.Local })
	lengths, total := make([]int, len(arrays)), m.memory.Size()
	for i, local := range arrays {
		extents, err := Extents(local, state.Scalars, 0, total, pos)
		if err != nil {
			return err
		}
		lengths[i] = Product(extents)
		total += lengths[i] * local.Scalar.Size()
	}
	for i, local := range arrays {
		MakeRoom(lengths[i] * local.Scalar.Size())
		m.memory.Elements(m.memory.Add(local.Name, local.Scalar, lengths[i])).SetWords(local.Init)
	}
	m.regions = map[string]view{}
	address := 0
	for _, a := range m.memory.Arrays {
		m.regions[a.Name] = view{region: &region{name: a.Name, Elements: m.memory.Elements(a), length: int64(a.Len), address: address}}
		address += (a.Len/ir.OriginAlignment + 1) * ir.OriginAlignment // the end of one array is never the start of the next
	}
	for name, v := range state.Views {
		m.regions[name] = view{m.regions[v.Target].region, int64(v.Offset)}
	}
	return nil
}

// Extents returns the lengths of an array's dimensions, given the kernel's scalar arguments
// and the length of an open dimension. With the bytes of the arrays before it, it must fit in ir.MaxBytes.
func Extents(a *ir.Array, scalars map[string]opgraph.Word, open, before int, pos diag.Pos) ([]int, error) {
	const smaller = "choose smaller sizes with %s or %s"
	extents := make([]int, len(a.Dims))
	size := a.Scalar.Size()
	for i, dim := range a.Dims {
		extents[i] = open
		if dim.Len != nil {
			written := dim.Len
			if cut, ok := written.(*ir.Op); ok && cut.Code == opgraph.Cast { // the low half of a long could pass for a length
				written = cut.Args[0]
			}
			length, known := ir.IntValue(ir.Map(written, func(e ir.Expr) ir.Expr {
				if v, ok := e.(*ir.Var); ok {
					return &ir.Const{Scalar: v.Scalar, Word: scalars[v.Name]}
				}
				return e
			}))
			if !known || length < 0 {
				return nil, diag.Errorf(pos, "the extent %s of %s is negative or undefined", ir.Describe(written), a.Name)
			}
			extents[i] = int(min(length, ir.MaxElements+1))
		}
		size *= max(extents[i], 1)
		if size > ir.MaxBytes {
			return nil, diag.Errorf(pos, "%s takes more than %s", a.Name, ir.SizeLimit).WithHint(smaller, diag.Defines, diag.Args)
		}
	}
	if before+size > ir.MaxBytes {
		return nil, diag.Errorf(pos, "with %s, the arrays take more than %s", a.Name, ir.SizeLimit).WithHint(smaller, diag.Defines, diag.Args)
	}
	return extents, nil
}

// Product returns the number of elements in an array of the given extents.
func Product(extents []int) int {
	size := 1
	for _, extent := range extents {
		size *= extent
	}
	return size
}

// push returns a frame of zeros. When a stack grows, the frames before it stay where they were.
func (m *machine) push(f *function) ([]opgraph.Word, []view) {
	vars, views := len(m.stack), len(m.viewStack)
	m.stack, m.viewStack = append(m.stack, make([]opgraph.Word, len(f.vars))...), append(m.viewStack, make([]view, len(f.views))...)
	return m.stack[vars:], m.viewStack[views:]
}

func (m *machine) pop(f *function) {
	m.stack, m.viewStack = m.stack[:len(m.stack)-len(f.vars)], m.viewStack[:len(m.viewStack)-len(f.views)]
}

func (m *machine) stopIfCancelled() {
	if m.ctx.Err() != nil {
		panic(abort{context.Cause(m.ctx)})
	}
}

// poll ends a run that is cancelled or too long. Every loop iteration and call comes here when one is due.
func (m *machine) poll(pos diag.Pos, condition ir.Expr) {
	m.stopIfCancelled()
	if m.Operations+m.Loads+m.Stores+m.otherSteps > m.options.StepLimit {
		cause := diag.Errorf(pos, "the run is still here after the limit of %d steps", m.options.StepLimit).
			WithHint("if this ends at all, allow more with %s, or choose smaller sizes with %s or %s", diag.MaxSteps, diag.Defines, diag.Args)
		panic(abort{&Fault{Diagnostic: cause, Kind: TooLong, Culprits: []ir.Expr{condition}}})
	}
	m.nextPoll = m.Operations + min(operationsBetweenPolls, m.options.StepLimit/8)
}
