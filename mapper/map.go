// This file is the mapper's entry. It legalises the loop, bounds II, runs the chosen search, and checks what that found.

package mapper

import (
	"context"
	"errors"
	"fmt"

	"cgramap/arch"
	"cgramap/arch/fabric"
	"cgramap/internal/diag"
	"cgramap/mapper/internal/job"
	"cgramap/mapper/internal/legalize"
	"cgramap/opgraph"
	"cgramap/schedule"
)

// ErrNoMapping marks the errors of a loop that the machine cannot run, or for which the search found nothing.
var ErrNoMapping = errors.New("no mapping")

// Refusal is an [ErrNoMapping] with its reason.
type Refusal struct{ Reason error }

// ErrTooLong is the reason of a Refusal whose loop needs more contexts than the machine has.
var ErrTooLong = errors.New("too few contexts")

type tooLong struct{ error }

func (e tooLong) Unwrap() error { return e.error }

func (tooLong) Is(target error) bool { return target == ErrTooLong }

func (r *Refusal) Error() string { return ErrNoMapping.Error() + ": " + r.Reason.Error() }

// Unwrap gives ErrNoMapping and the reason.
func (r *Refusal) Unwrap() []error { return []error{ErrNoMapping, r.Reason} }

func refusef(format string, args ...any) error { return &Refusal{fmt.Errorf(format, args...)} }

// Options steer a search. The zero value is a default search on one thread.
type Options struct {
	Seed    uint64
	II      int // if positive, the only II to try
	Threads int // more are faster, and give the same mapping
	Effort  int // multiplies the work spent on IIs that do not come easily; 0 means 1
	// AsIs keeps a unit's slot for every node that is not an immediate, and rewrites only what the machine cannot run.
	AsIs bool
	// Wraps says that addresses may lie outside their arrays, and wrap around.
	Wraps    bool
	Progress func(Progress)
	// Algorithm, unless nil, places the loop in place of the annealer.
	Algorithm Algorithm
	Exact     Exact // by default, no solver runs
	Pins      []Pin
	Skip      []Pass // the passes of legalisation that do not suit the chip
	// OneCounter computes all counters from one, which takes fewer registers. Otherwise Map does so only if it finds no mapping.
	OneCounter bool
	// Corner, unless it is 0, keeps the search to the first so many rows and columns. The bounds remain those of the whole machine.
	Corner int
	// Steady takes even a much higher II to keep regular accesses from stalling. It is for a loop whose pace something else may set.
	Steady bool

	bindings     opgraph.Bindings
	variables    []opgraph.Variable
	setting      *opgraph.Setting
	block        *opgraph.Graph // that the setting is for
	isStraight   bool
	isNested     bool // the loop runs many times in a launch
	spare        int  // registers of each tile that the search leaves to variables
	needsStart   bool // no solver runs unless the annealer has a mapping to start it from
	plainForm    bool // no recurrence looks ahead
	ignoresBanks bool
	deadline     int32 // as in a problem; it needs II
	tries        int   // if positive, the search ends after so many failures
	toBeat       int   // if positive, a search that climbs stops short of this II
}

// Progress is the state of a search.
type Progress struct {
	II    int // being tried
	Best  int // the lowest II mapped so far, or 0
	Bound int
}

// Map returns a checked mapping of g, at the lowest II that it finds. If ctx ends, that is the best so far.
func Map(ctx context.Context, g *opgraph.Graph, m *arch.Machine, o Options) (*Mapping, error) {
	return mapWithHomes(ctx, g, m, o)
}

func mapBestForm(ctx context.Context, g *opgraph.Graph, m *arch.Machine, o Options) (*Mapping, error) {
	if o.AsIs || o.OneCounter || o.Algorithm != nil || !legalize.HasSeveralCounters(g) {
		return mapForm(ctx, g, m, o)
	}
	// The annealer tries both forms before a solver can spend all the time on the first.
	o.needsStart = o.Exact.method() != Anneal && o.Exact.anneals()
	mapping, err := mapEitherForm(ctx, g, m, o)
	if !o.needsStart {
		return mapping, err
	}
	o.needsStart, o.Exact.Cold = false, true
	switch {
	case errors.Is(err, ErrNoMapping):
		mapping, err = mapEitherForm(ctx, g, m, o)
	case err == nil && mapping.OneCounter:
		o.toBeat = mapping.II
		if better, failed := mapForm(ctx, g, m, o); failed == nil {
			return better, nil
		}
	}
	return mapping, err
}

// mapEitherForm falls back on one counter for all, which takes fewer registers. A pin may name an operation that only this form has.
func mapEitherForm(ctx context.Context, g *opgraph.Graph, m *arch.Machine, o Options) (*Mapping, error) {
	mapping, err := mapForm(ctx, g, m, o)
	if errors.Is(err, ErrNoMapping) && (o.spare > 0 || !errors.Is(err, errNoHome)) || isPinError(err) {
		o.OneCounter = true
		switch merged, failed := mapForm(ctx, g, m, o); {
		case failed == nil:
			return merged, nil
		case isPinError(err) && !isPinError(failed):
			err = failed
		}
	}
	return mapping, err
}

func mapPosed(ctx context.Context, g *opgraph.Graph, m *arch.Machine, o Options) (*Mapping, error) {
	problem, whole, bounds, err := prepare(g, m, o)
	if err != nil {
		return nil, err
	}
	if bound := bounds.Binding(); o.II > 0 && o.II < bound.II {
		return nil, belowBound(o.II, bound)
	}
	var mapping *Mapping
	switch {
	case len(problem.Ops) == 0:
		mapping = &Mapping{Graph: problem.Graph, Machine: m, II: max(1, o.II), Problem: problem}
	case o.Algorithm != nil:
		mapping, err = runAlgorithm(ctx, job.New(problem, whole), bounds, o)
	case o.Exact.method() != Anneal:
		mapping, err = prove(ctx, job.New(problem, whole), bounds.Binding(), o)
	default:
		mapping, err = searchAroundBanks(ctx, problem, whole, bounds.Binding(), o)
	}
	if refusal, ok := errors.AsType[*Refusal](err); ok && o.II == 0 && 2*bounds.Binding().II > m.Contexts && ctx.Err() == nil {
		return nil, &Refusal{tooLong{withExpansion(refusal.Reason, problem)}} // the search had few IIs left to try
	} else if err != nil {
		return nil, err
	}
	if err := mapping.bindVariables(o.Corner); err != nil {
		return nil, err
	}
	if mapping.ownBound = bounds.Binding(); o.Corner > 0 || o.spare > 0 {
		o.Corner, o.spare = 0, 0
		if unconfined, _, all, err := prepare(g, m, o); err == nil && len(unconfined.Ops) == len(problem.Ops) {
			bounds = all
		}
	}
	mapping.bounds, mapping.OneCounter = mapping.Proof.raise(bounds), o.OneCounter
	notePins(mapping.bounds[len(bounds):], o.Pins)
	if err := mapping.check(); err != nil {
		return nil, illegal(err)
	}
	return mapping, nil
}

func illegal(err error) error {
	return fmt.Errorf("the mapper made an illegal mapping, which is a fault in cgramap: %w", err)
}

func (o *Options) fabricOf(m *arch.Machine) *fabric.Fabric {
	part := fabric.Part{Spare: o.spare}
	if o.Corner > 0 {
		part.Tiles = fabric.Corner(m, o.Corner, o.Corner)
	}
	return fabric.Of(m, part)
}

func (o *Options) form() legalize.Options {
	form := legalize.Options{AsIs: o.AsIs, Wraps: o.Wraps, OneCounter: o.OneCounter, Bindings: o.bindings, Variables: o.variables, IsStraight: o.isStraight}
	for _, pass := range o.Skip {
		form.Skip = append(form.Skip, legalize.PassID(pass))
	}
	return form
}

// Pose returns the problem that Map searches first, with its bounds on II.
func Pose(g *opgraph.Graph, m *arch.Machine, o Options) (*schedule.Problem, schedule.Bounds, error) {
	problem, _, bounds, err := prepare(g, m, o)
	return problem, bounds, err
}

// prepare legalises g for the machine, and refuses what no search could map.
func prepare(g *opgraph.Graph, m *arch.Machine, o Options) (*schedule.Problem, *fabric.Fabric, schedule.Bounds, error) {
	if o.Effort < 0 || o.Effort > maxEffort {
		return nil, nil, nil, fmt.Errorf("the effort is %d, outside 1 to %d", o.Effort, maxEffort)
	}
	if err := errors.Join(o.checkExact(), g.Verify()); err != nil {
		return nil, nil, nil, err
	}
	whole := o.fabricOf(m)
	posed, err := poseBestForm(g, whole, o)
	if err != nil {
		return nil, nil, nil, err
	}
	problem, bounds := posed.problem, posed.bounds
	switch bound := bounds.Binding(); {
	case o.II > m.Contexts:
		err = fmt.Errorf("II %d needs more than the %s of %s", o.II, diag.Count(m.Contexts, "context"), m.Name)
	case bound.II > m.Contexts:
		err = tooLong{fmt.Errorf("II is at least %d (%s: %s), and %s has %s", bound.II, bound.Cause, bound.Detail, m.Name, diag.Count(m.Contexts, "context"))}
	case max(o.II, bound.II) > m.MaxII():
		return nil, nil, nil, fmt.Errorf("%w: II is at least %d, and a machine of %d resources takes up to %d\n  hint: use a smaller array", errLimit, max(o.II, bound.II), len(m.Resources), m.MaxII())
	}
	if err != nil {
		return nil, nil, nil, &Refusal{withExpansion(err, problem)}
	}
	o.findConflicts(problem)
	return problem, whole, bounds, nil
}

// withExpansion adds to a reason the operation that has made the problem large, if there is one.
func withExpansion(reason error, p *schedule.Problem) error {
	if p.Expanded == "" {
		return reason
	}
	return fmt.Errorf("%w; %s", reason, p.Expanded)
}

func belowBound(ii int, bound schedule.Bound) error {
	return refusef("II %d is below the bound of %d (%s: %s)", ii, bound.II, bound.Cause, bound.Detail)
}
