package cgramap

import (
	"slices"

	"cgramap/arch"
	"cgramap/frontend"
	"cgramap/frontend/lower"
	"cgramap/internal/driver"
	"cgramap/mapper"
)

// Report is the outcome of simulating a program. It marshals to what the command prints for --json.
type Report struct {
	Kernel   string `json:"kernel"`
	Arch     string `json:"arch"`
	Verified bool   `json:"verified"`
	// Mismatch names the first value that differs from the CPU run.
	Mismatch   string       `json:"mismatch,omitempty"`
	Loops      []LoopReport `json:"loops"`
	HostLoops  []HostLoop   `json:"host_loops"`
	ArrayShare float64      `json:"array_share"` // of the operations executed
	Coverage   Coverage     `json:"coverage"`
	Calls      Calls        `json:"calls"`
	Cycles     Cycles       `json:"cycles"`
	Activity   Activity     `json:"activity"`
	Energy     Energy       `json:"energy"`
	Area       Area         `json:"area"` // of the machine
	Auto       *Auto        `json:"auto,omitempty"`
	Seconds    Seconds      `json:"seconds"`
	Warnings   []string     `json:"warnings,omitempty"`

	final driver.Values
}

// Data returns the kernel's final values as the simulated array left them, as JSON.
// It returns nil if the simulation did not reach the kernel's end.
func (r *Report) Data() []byte {
	if r.final == nil {
		return nil
	}
	return r.final.JSON()
}

// LoopReport is a loop's mapping, and what it did in a simulation.
type LoopReport struct {
	Launches   int64 `json:"launches"`
	Iterations int64 `json:"iterations"`
	Cycles     int64 `json:"cycles"` // on the array, stalls included
	Stalls     int64 `json:"stalls"` // cycles spent waiting for memory banks
	Unverified bool  `json:"-"`      // it never ran, so the data does not verify its mapping
	Loop
}

// Loop is how a loop lies on the array.
type Loop struct {
	Name        string      `json:"name"`
	Ops         int         `json:"ops"`
	MII         int         `json:"mii"`   // the best proven lower bound on II
	Bound       string      `json:"bound"` // its cause: recurrence, memory, units, links, registers, pins or refutation
	BoundDetail string      `json:"bound_detail"`
	II          int         `json:"ii"`
	Optimal     bool        `json:"optimal"`
	Stopped     bool        `json:"stopped,omitempty"` // a time limit or an interrupt ended the search
	Placement   []Placement `json:"placement"`
	Routes      []Route     `json:"routes"`

	Exact       *mapper.Proof       `json:"exact,omitempty"`
	Explanation *mapper.Explanation `json:"explanation,omitempty"`
}

// Placement is where and when an operation starts. Cycle counts from the start of an iteration.
type Placement struct {
	Name   string `json:"name"`
	Opcode string `json:"opcode"`
	Unit   string `json:"unit"`
	Row    int    `json:"row"`
	Col    int    `json:"col"`
	Cycle  int    `json:"cycle"`
	Line   int    `json:"line,omitempty"` // in the source
}

// Route is the way of a value from its producer to one operand of a consumer.
type Route struct {
	From    string `json:"from"`
	To      string `json:"to"`
	Operand int    `json:"operand"`
	Path    []Hop  `json:"path"`
}

// Hop is the register or registered link that holds a value in a cycle of the producer's iteration.
type Hop struct {
	Resource string `json:"resource"`
	Row      int    `json:"row"`
	Col      int    `json:"col"`
	Cycle    int    `json:"cycle"`
}

// HostLoop is an innermost loop that the array cannot run.
type HostLoop struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// Calls counts the function calls of one run, without that of the kernel itself.
type Calls struct {
	Before int64 `json:"before"` // as the kernel is written
	After  int64 `json:"after"`  // in the host program
}

// Cycles is the time of a whole kernel, at the machine's prices. The parts add up to Total.
type Cycles struct {
	Total    int64 `json:"total"`
	Array    int64 `json:"array"`
	Launch   int64 `json:"launch"`
	Config   int64 `json:"config"`
	Transfer int64 `json:"transfer"`
	Host     int64 `json:"host"`
}

// Seconds is the time that cgramap itself took.
type Seconds struct {
	Total float64 `json:"total"`
	Map   float64 `json:"map"` // bounds, scheduling, placement and routing at every II tried
}

// Auto is what Options.Auto has chosen.
type Auto struct {
	Pragmas []frontend.Pragmas `json:"pragmas"`           // none if nothing was better
	Before  Cycles             `json:"before"`            // without them
	Stopped bool               `json:"stopped,omitempty"` // a time limit or an interrupt ended the search
}

// Coverage says which of the conditions on the array went both ways. Those of the host program are not among them.
type Coverage struct {
	Conditions int               `json:"conditions"`
	BothWays   int               `json:"both_ways"`
	Missed     []MissedCondition `json:"missed"`
	// GeneratedGlobals names a C kernel's globals whose values came from the seed.
	GeneratedGlobals []string `json:"generated_globals"`
}

// MissedCondition is a branch, select or predicate that did not go both ways. If it was neither true nor false, it never ran.
type MissedCondition struct {
	Loop     string `json:"loop"`
	Node     string `json:"node"`
	Opcode   string `json:"opcode"`
	File     string `json:"file,omitempty"` // of a C kernel
	Line     int    `json:"line,omitempty"`
	WasTrue  bool   `json:"was_true"`
	WasFalse bool   `json:"was_false"`
}

// newReport returns the report of a simulation, without its seconds.
func (p *Program) newReport(run *Run, o *driver.Outcome) *Report {
	r := &Report{
		Kernel: p.kernel.Name, Arch: p.machine.Name, Verified: o.Mismatch == "", Mismatch: o.Mismatch, final: o.Results,
		Loops: []LoopReport{}, HostLoops: append([]HostLoop{}, p.hostLoops...), Warnings: slices.Concat(run.Warnings, o.Warnings),
		Calls: Calls{Before: o.CPUCalls, After: o.Work.Host.Calls}, Cycles: Cycles(o.Cycles), Area: EstimateArea(p.machine.Machine),
		Coverage: Coverage{Conditions: len(o.Conditions), Missed: []MissedCondition{}, GeneratedGlobals: append([]string{}, run.GeneratedGlobals...)},
		Activity: activityOf(o, p.machine.Machine),
	}
	r.Energy = r.Activity.weigh(p.machine.Energy)
	var onArray int64
	for i, work := range o.Work.Loops {
		r.Loops = append(r.Loops, LoopReport{Launches: work.Launches, Iterations: work.Iterations, Cycles: work.Cycles, Stalls: work.Stalls, Loop: p.loops[i]})
		onArray += work.Iterations * int64(p.loops[i].Ops)
	}
	if onArray > 0 {
		r.ArrayShare = float64(onArray) / float64(onArray+r.Activity.HostOperations+r.Activity.HostAccesses)
	}
	for _, c := range o.Conditions {
		if c.WasTrue && c.WasFalse {
			r.Coverage.BothWays++
		} else {
			r.Coverage.Missed = append(r.Coverage.Missed, MissedCondition(c))
		}
	}
	if auto := p.compiled.Auto; auto != nil {
		r.Auto = &Auto{Pragmas: append([]frontend.Pragmas{}, auto.Pragmas...), Before: Cycles(auto.Before), Stopped: auto.Stopped}
	}
	return r
}

func hostLoopsOf(kept []lower.Loop) (loops []HostLoop) {
	for _, loop := range kept {
		loops = append(loops, HostLoop{Name: loop.ID.String(), Reason: loop.Reason})
	}
	return loops
}

func describe(name string, mapping *mapper.Mapping) Loop {
	m, nodes, bound := mapping.Machine, mapping.Graph.Nodes, mapping.Bound()
	loop := Loop{
		Name: name, Ops: len(mapping.Placement), MII: bound.II, Bound: bound.Cause, BoundDetail: bound.Detail,
		II: mapping.II, Optimal: mapping.II == bound.II, Stopped: mapping.Stopped, Exact: mapping.Proof, Placement: []Placement{}, Routes: []Route{},
	}
	for _, p := range mapping.Placement {
		unit, n := &m.Units[p.Unit], &nodes[p.Node]
		loop.Placement = append(loop.Placement, Placement{
			Name: n.Name, Opcode: m.FunctionName(p.Function), Unit: unit.Name, Row: unit.Row, Col: unit.Col, Cycle: p.Cycle, Line: n.Line,
		})
	}
	for _, r := range mapping.Routes {
		route := Route{From: nodes[r.From].Name, To: nodes[r.To].Name, Operand: r.Operand, Path: []Hop{}}
		for _, step := range r.Path {
			if resource := &m.Resources[step.Resource]; resource.Kind == arch.Register {
				route.Path = append(route.Path, Hop{Resource: resource.Name, Row: resource.Row, Col: resource.Col, Cycle: step.Cycle})
			}
		}
		loop.Routes = append(loop.Routes, route)
	}
	return loop
}
