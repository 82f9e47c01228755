package cgramap

import (
	"cgramap/frontend"
	"cgramap/internal/driver"
	"cgramap/mapper"
)

// Report is the outcome of simulating a program. It marshals to what the command prints for --json.
type Report struct {
	Kernel   string `json:"kernel"`
	Arch     string `json:"arch"`
	Verified bool   `json:"verified"`
	// Mismatch names the first value that differs from the CPU run.
	Mismatch  string       `json:"mismatch,omitempty"`
	Loops     []LoopReport `json:"loops"`
	HostLoops []HostLoop   `json:"host_loops"`
	// Unrolled are the tiny loops that were unrolled without a pragma, as file:line.
	Unrolled []string `json:"unrolled,omitempty"`
	// Tiling says what is tiled for a scratchpad, if anything is or could not be.
	Tiling *Tiling `json:"tiling,omitempty"`
	// Unpipelined are innermost loops that are too long for the contexts, and run on the array as straight blocks.
	Unpipelined []HostLoop `json:"unpipelined"`
	// HostCode are loops around other loops that stay on the host, although the array has a program counter.
	HostCode   []HostLoop     `json:"host_code"`
	Blocks     []BlockReport  `json:"blocks"` // all that is on the array, the loops too, in the order of their contexts
	Regions    []RegionReport `json:"regions"`
	ArrayShare float64        `json:"array_share"` // of the operations executed
	Coverage   Coverage       `json:"coverage"`
	Calls      Calls          `json:"calls"`
	Cycles     Cycles         `json:"cycles"`
	DMA        *DMA           `json:"dma,omitempty"` // if the machine has a scratchpad
	CPU        CPU            `json:"cpu"`
	Speedup    float64        `json:"speedup"` // CPU.Cycles over Cycles.Total, or 0 if that is 0
	Activity   Activity       `json:"activity"`
	Energy     Energy         `json:"energy"`
	Area       Area           `json:"area,omitzero"`     // of the machine, if there is an estimate
	Timing     Timing         `json:"timing,omitzero"`   // likewise
	Listing    string         `json:"listing,omitempty"` // of a program for OpenEdgeCGRA, with Options.Explain
	Auto       *Auto          `json:"auto,omitempty"`
	Seconds    Seconds        `json:"seconds"`
	Warnings   []string       `json:"warnings,omitempty"`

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
	Launches   int64 `json:"launches"` // the times that it was entered, from the host or from another block
	Iterations int64 `json:"iterations"`
	Cycles     int64 `json:"cycles"` // on the array, stalls included
	Stalls     int64 `json:"stalls"` // cycles spent waiting for memory banks
	Cost       Cost  `json:"cost"`
	Block      int   `json:"block"` // an index into Report.Blocks
	Unverified bool  `json:"-"`     // it never ran, so the data does not verify its mapping
	Loop
}

// Cost is the cycles of a run that fall to one block. The parts add up to Total.
type Cost struct {
	Total     int64 `json:"total"`
	Steady    int64 `json:"steady"`     // II for each iteration; all of a straight block's own cycles
	FillDrain int64 `json:"fill_drain"` // what filling and draining the pipeline adds
	Stalls    int64 `json:"stalls"`
	Launch    int64 `json:"launch"` // the starts at this block, and the live words in its contexts
	Config    int64 `json:"config"` // loading its contexts
}

// BlockReport is a loop or a straight block, and what it did in a simulation.
type BlockReport struct {
	Name   string `json:"name"` // a straight block's is file:line/bN, where N is its index in Report.Blocks
	IsLoop bool   `json:"is_loop"`
	// Continues marks a later part of a straight block that is longer than a region. Each part's Explanation is that of the whole.
	Continues bool  `json:"continues,omitempty"`
	Region    int   `json:"region"` // an index into Report.Regions
	Contexts  int   `json:"contexts"`
	Ops       int   `json:"ops"`
	Runs      int64 `json:"runs"`
	Cost      Cost  `json:"cost"`
	// Those of a loop stand in Report.Loops.
	Placement   []Placement         `json:"placement,omitempty"`
	Routes      []Route             `json:"routes,omitempty"`
	Explanation *mapper.Explanation `json:"explanation,omitempty"`
}

// RegionReport is blocks that the host loads together.
type RegionReport struct {
	Contexts    int   `json:"contexts"`
	Loads       int64 `json:"loads"`
	ConfigWords int64 `json:"config_words"` // that the host wrote in all of them
	Starts      int64 `json:"starts"`       // of the array, by the host
}

// Loop is how a loop lies on the array.
type Loop struct {
	Name        string      `json:"name"`
	Ops         int         `json:"ops"`
	MII         int         `json:"mii"`   // the best proven lower bound on II
	Bound       string      `json:"bound"` // its cause: recurrence, memory, units, links, registers, pins or refutation
	BoundDetail string      `json:"bound_detail"`
	II          int         `json:"ii"`
	IICycles    int         `json:"ii_cycles,omitempty"` // on OpenEdgeCGRA, where II counts instructions: the most cycles that those take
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

// DMA is what crossed between main memory and a scratchpad. The array waits for it in Cycles.Transfer.
type DMA struct {
	Blocks      int64 `json:"blocks"`
	Bytes       int64 `json:"bytes"`
	Busy        int64 `json:"busy"`       // the cycles in which the engine had a block
	Overlapped  int64 `json:"overlapped"` // those of them in which the array ran too
	FarAccesses int64 `json:"far_accesses"`
	FarStalls   int64 `json:"far_stalls"` // the array's cycles that those took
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
	Loop     string `json:"loop"` // or the first straight block that has a copy of it
	Node     string `json:"node"`
	Opcode   string `json:"opcode"`
	File     string `json:"file,omitempty"` // of a C kernel
	Line     int    `json:"line,omitempty"`
	WasTrue  bool   `json:"was_true"`
	WasFalse bool   `json:"was_false"`
}
