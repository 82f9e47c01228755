// Package region moves the code around loops from a host program to an array that has a program counter.
//
// A run of statements with a nest, or with several loops, becomes one routine and one launch. Its statements become a control-flow
// graph (flow.go), whose blocks are merged so that few lie on a hot path (merge.go). Each block is then evaluated symbolically (terms.go)
// and written as a graph (emit.go). What is the same throughout a launch stays with the host, which passes it in as live-ins.
//
// This package may change in any release.
package region

import (
	"fmt"
	"math"
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/frontend/lower"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// ID tells a run of statements from the others, by the places of its first and last, and how deeply it is nested.
type ID struct {
	First, Last diag.Pos
	Depth       int
}

// Routine is what one Launch statement runs. No loop in it is entered for zero trips, and no output has a predicate.
type Routine struct {
	*opgraph.Routine
	ID      ID
	Loops   map[opgraph.BlockID]lower.LoopID
	Arrays  []*ir.Array
	LiveIns map[string]opgraph.Type // each with a type that holds it; nil until [DescribeLiveIns]
	// Unpipelined holds the places of the innermost loops that run as straight blocks.
	Unpipelined []diag.Pos
	// Trips is the trip count of a routine that is one loop, if every launch has the same, and else 0.
	// A loop that only its exit ends has [math.MaxInt32].
	Trips int64
}

// IsOneLoop reports whether the host launches a loop with nothing around it.
func (r *Routine) IsOneLoop() bool { return r.ID == ID{} }

// Left is a loop around launches that stays on the host.
type Left struct {
	Pos    diag.Pos
	Reason string
}

// MovesTiles is the reason for a loop around a nest that is tiled.
const MovesTiles = "the host moves the tiles of the loops in it"

// Options says what may not go to the array.
type Options struct {
	ir.Limits
	Refused map[ID]string // the runs that the machine could not take, each with the reason
	// Spills has the runs whose variables do not all fit the registers, each with how many may stay there.
	Spills map[ID]int
	// Compact has the runs that should take the least code: no block is copied, and no address is carried in a variable.
	Compact  map[ID]bool
	Separate bool              // each run is one statement
	OnHost   map[diag.Pos]bool // the innermost loops that have no graph, and must stay on the host
	// Unpipelined holds the innermost loops that have no graph, and should run as straight blocks.
	Unpipelined map[diag.Pos]bool
}

type former struct {
	*Options
	launched []lower.Loop
	routines []Routine
	left     []Left
	computed analysis.Vars
	program  *ir.Program
	uses     map[*ir.Var]int // in the whole function
	liveness *analysis.Liveness
}

// Form returns the routines of a program that [lower.Lower] has left, and gives its Launch statements their numbers.
// Without options, as under the host's control, each is one of the launched loops.
func Form(p *ir.Program, launched []lower.Loop, o *Options) ([]Routine, []Left) {
	x := &former{Options: o, launched: launched, program: p}
	for _, f := range p.Funcs {
		if o == nil || f.Name != p.Entry { // whose arrays alone are known
			x.keepLaunches(f.Body)
			continue
		}
		x.uses, x.liveness = usesIn(f.Body), analysis.Analyze(f)
		x.findComputed(f.Body)
		for _, result := range f.Results {
			x.uses[result]++
		}
		f.Body = x.block(f.Body, 0, false)
	}
	return x.routines, x.left
}

func usesIn(b ir.Block) map[*ir.Var]int {
	uses := map[*ir.Var]int{}
	b.Inspect(func(e ir.Expr) {
		if v, isVar := e.(*ir.Var); isVar {
			uses[v]++
		}
	})
	return uses
}

func (x *former) keepLaunches(b ir.Block) {
	for launch := range ir.Find[*ir.Launch](b) {
		loop := x.launched[launch.Loop]
		launch.Loop = len(x.routines)
		trips, _ := ir.IntValue(ir.Convert(launch.Trips, opgraph.IntType(launch.Trips.Type().Bits(), false)))
		x.routines = append(x.routines, Routine{
			Routine: opgraph.OneLoop(loop.Graph), Loops: map[opgraph.BlockID]lower.LoopID{0: loop.ID}, Arrays: loop.Arrays, Trips: int64(min(uint64(trips), math.MaxInt32)),
		})
	}
}

// isWork reports whether a statement holds a loop that the array should run.
func (x *former) isWork(s ir.Stmt) bool {
	for inner := range (ir.Block{s}).All() {
		if _, isLaunch := inner.(*ir.Launch); isLaunch || x.isUnpipelined(inner) {
			return true
		}
	}
	return false
}

func (x *former) isUnpipelined(s ir.Stmt) bool {
	loop, isLoop := s.(*ir.Loop)
	return isLoop && !loop.Fallback && x.Unpipelined[loop.Pos]
}

// dependsOnWork reports whether a value may follow from memory or from what a loop has computed.
func (x *former) dependsOnWork(e ir.Expr) bool {
	return ir.ReadsMemory(e) || ir.Contains(e, func(e ir.Expr) bool { v, isVar := e.(*ir.Var); return isVar && x.computed[v] })
}

// findComputed notes the variables that depend on work, for a function whose loops have not been replaced yet.
func (x *former) findComputed(body ir.Block) {
	x.computed = analysis.Vars{}
	for s := range body.All() {
		switch s := s.(type) {
		case *ir.Assign:
			x.computed[s.Var] = x.computed[s.Var] || x.dependsOnWork(s.Value)
		case *ir.Loop, *ir.Launch:
			for _, v := range (ir.Block{s}).Assigned() {
				x.computed[v] = true
			}
		}
	}
}

// obstacle returns why a statement cannot run on the array, or "".
func (x *former) obstacle(s ir.Stmt, isRepeated bool) string {
	if branch, isIf := s.(*ir.If); isIf && slices.ContainsFunc(branch.Else, ir.IsFallback) {
		return "ordinary data never reaches one of its branches" // which would only take contexts and time to map
	} else if isIf && !isRepeated && !x.dependsOnWork(branch.Cond) && slices.ContainsFunc(branch.Then, x.isWork) && slices.ContainsFunc(branch.Else, x.isWork) {
		return "only one of its branches runs" // so the other need not be loaded
	}
	for inner := range (ir.Block{s}).All() {
		switch inner := inner.(type) {
		case *ir.Call:
			return fmt.Sprintf("it calls %s at line %d, and that call was not inlined", inner.Callee, inner.Pos.Line)
		case *ir.Guard, *ir.Transfer:
			return "it is part of a host program already"
		case *ir.Place, *ir.Move, *ir.Await:
			return MovesTiles
		case *ir.Loop:
			if inner.RunsStrips {
				return fmt.Sprintf("the loop at line %d takes several launches", inner.Pos.Line)
			} else if x.OnHost[inner.Pos] {
				return fmt.Sprintf("the loop at line %d is on the host", inner.Pos.Line)
			}
		}
	}
	return ""
}

// refusal returns why the machine cannot take a run, or "".
func (x *former) refusal(run ir.Block, id ID, isRepeated bool) string {
	if x.DividesInLoops && x.Refused[id] == "" && !isOneLaunch(run) {
		if line, divides := x.flowOf(run, isRepeated).firstDivision(); divides {
			return fmt.Sprintf("only the host can make the division at line %d", line)
		}
	}
	return x.Refused[id]
}

// block replaces the longest runs that the array can take. isRepeated says that a loop of the host lies around b.
func (x *former) block(b ir.Block, depth int, isRepeated bool) (result ir.Block) {
	for len(b) > 0 {
		if !x.isWork(b[0]) {
			result, b = append(result, b[0]), b[1:]
			continue
		}
		end, reason := 1, x.obstacle(b[0], isRepeated)
		for i := 1; reason == "" && !x.Separate && !needsHostToStore(b[0]) && i < len(b) && x.obstacle(b[i], isRepeated) == ""; i++ {
			if x.isWork(b[i]) {
				end = i + 1
			}
		}
		id := ID{b[0].Position(), b[end-1].Position(), depth + 1}
		if x.refusal(b[:end], id, isRepeated) != "" && end > 1 {
			end, id.Last = 1, id.First
		}
		if reason == "" {
			reason = x.refusal(b[:end], id, isRepeated)
		}
		switch run := b[:end]; {
		case reason != "":
			result = append(result, x.descend(b[0], depth, isRepeated, reason))
		case isOneLaunch(run):
			x.keepLaunches(run)
			result = append(result, run...)
		default:
			result = append(result, x.form(result, run, id, isRepeated)...)
		}
		b = b[end:]
	}
	return result
}

// needsHostToStore reports whether s is a launch that stores back an element which may lie outside its array, and which the
// statement before has loaded. There the host finds other bits than the array does, so a routine could not tell whether they have changed.
func needsHostToStore(s ir.Stmt) bool {
	launch, isBare := s.(*ir.Unchecked)
	return isBare && slices.ContainsFunc(slices.Collect(ir.Find[*ir.Store](launch.Body)), func(store *ir.Store) bool { return store.MayBeOutside })
}

// isOneLaunch reports whether a run has one loop with none around it. Code that runs once is cheaper on the host than its configuration is.
func isOneLaunch(run ir.Block) bool {
	launches := slices.Collect(ir.Find[*ir.Launch](run))
	return len(launches) == 1 && !slices.ContainsFunc(slices.Collect(ir.Find[*ir.Loop](run)), func(l *ir.Loop) bool { return !l.Fallback })
}

func (x *former) descend(s ir.Stmt, depth int, isRepeated bool, reason string) ir.Stmt {
	loop, isLoop := s.(*ir.Loop)
	if isLoop && loop.RunsStrips {
		x.keepLaunches(loop.Body)
		return s
	} else if isLoop && !loop.RunsTiles && !x.isUnpipelined(s) {
		x.left = append(x.left, Left{s.Position(), reason})
	}
	for _, inner := range ir.Blocks(s) {
		*inner = x.block(*inner, depth+1, isRepeated || isLoop)
	}
	return s
}

func jumpsOut(b ir.Block) bool {
	return analysis.Escape(b.Clone().Rewrite(func(s ir.Stmt) ir.Block {
		if _, isLaunch := s.(*ir.Launch); isLaunch {
			return nil
		}
		return ir.Block{s}
	})) != nil
}

func (x *former) flowOf(run ir.Block, isRepeated bool) *flow {
	exposed, _ := analysis.Inflow(run)
	inside := usesIn(run)
	// Nests often share their counters, which only liveness shows to be no results. It speaks for a run that only its last loop leaves.
	live := x.liveness.Leaving(run[len(run)-1])
	knowsLive := live != nil && !jumpsOut(run[:len(run)-1])
	var results []*ir.Var
	for _, v := range run.Assigned() {
		if (x.uses[v] > inside[v] || isRepeated && exposed[v]) && (live[v] || !knowsLive) && !slices.Contains(results, v) {
			results = append(results, v)
		}
	}
	return newFlow(run, exposed, results, x.launched, x.Limits)
}

// form makes a routine of a run, and returns the host's code in its place.
func (x *former) form(before, run ir.Block, id ID, isRepeated bool) ir.Block {
	f := x.flowOf(run, isRepeated)
	if x.SharesMemory || x.HasNarrowUnits { // where a live-in takes a load, or hides a range
		f.startFromLiterals(before)
	}
	f.merge(!x.Compact[id])
	if kept, spills := x.Spills[id]; spills {
		kernel := x.program.Kernel()
		kernel.Locals = append(kernel.Locals, f.spill(kept, ir.ArrayNames(x.program))...)
	} else if !x.Compact[id] {
		f.carryAddresses()
	}
	routine, host := f.emit(len(x.routines))
	routine.ID = id
	for s := range run.All() {
		if x.isUnpipelined(s) {
			routine.Unpipelined = append(routine.Unpipelined, s.Position())
		}
	}
	x.routines = append(x.routines, routine)
	return host
}

// TestBeforeLoops puts a copy of its condition before each innermost loop that lies in another and is not counted.
// The array then branches around a loop that does not iterate, where it would have filled and drained it.
func TestBeforeLoops(p *ir.Program) {
	var visit func(b ir.Block, isInner bool)
	visit = func(b ir.Block, isInner bool) {
		for i, s := range b {
			loop, isLoop := s.(*ir.Loop)
			if isLoop && isInner && !loop.Fallback && !ir.Has[*ir.Loop](slices.Concat(loop.Body, loop.Next)) && analysis.AsFor(loop) == nil {
				if _, isConstant := loop.Cond.(*ir.Const); !isConstant {
					b[i] = &ir.If{At: loop.At, Cond: loop.Cond, Then: ir.Block{loop}}
				}
				continue
			}
			for _, inner := range ir.Blocks(s) {
				visit(*inner, isInner || isLoop)
			}
		}
	}
	visit(p.Kernel().Body, false)
}
