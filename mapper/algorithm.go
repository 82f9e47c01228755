// This file is the test bench for other people's mappers. An Algorithm gets a loop as a Task and returns
// a Layout; Map routes what that leaves out, and checks the whole as it checks its own.

package mapper

import (
	"context"
	"errors"
	"sync"

	"cgramap/arch"
	"cgramap/arch/fabric"
	"cgramap/mapper/internal/job"
	"cgramap/schedule"
)

// ErrIllegal marks the error of a Layout that the machine cannot run.
var ErrIllegal = errors.New("illegal mapping")

// Algorithm places a loop.
type Algorithm interface {
	Map(ctx context.Context, task *Task) (*Layout, error)
}

// Task is a loop in the operations of a machine.
type Task struct {
	Name       string
	Machine    *arch.Machine
	Bound      int         // no lower II is possible
	Operations []Operation // each comes after those that it depends on within an iteration
	Edges      []Edge

	job    *job.Job
	tables sync.Mutex // they are filled only for the units that are asked about
}

// Operation needs one of its units for a slot.
type Operation struct {
	Name     string
	Function arch.Function
	Units    []arch.UnitID
}

// Edge is a dependence between two of a Task's operations, given by index.
// It holds if cycle(To) + Distance*II - cycle(From) is at least its Latency.
type Edge struct {
	From, To int
	Distance int
	Operand  int // of To, or -1 if the edge carries no value
}

// Latency returns the fewest cycles from start to start for an edge whose ends are on the given units.
// It reports false if no path joins them.
func (t *Task) Latency(e Edge, from, to arch.UnitID) (cycles int, joined bool) {
	if e.Operand < 0 {
		return 1, true
	}
	f := t.job.Fabric
	t.tables.Lock()
	defer t.tables.Unlock()
	f.BuildLookahead(f.SiteOf[to])
	port := f.Sites[f.SiteOf[to]].Ports[e.Operand]
	if port == nil || port.Lookahead == nil {
		return fabric.Unreachable, false
	}
	delay := port.Lookahead[f.Sites[f.SiteOf[from]].Result].Delay
	return int(delay) + int(t.Machine.Units[from].Timing(t.Operations[e.From].Function).Delay), delay < fabric.Unreachable
}

// Layout is a placement, with any of its routes. It reads a loop of the command's JSON report.
type Layout struct {
	II        int    `json:"ii"`
	Placement []Spot `json:"placement"`
	Routes    []Way  `json:"routes"`
}

// Spot places the operation of this name. Unit, a unit's name, is needed only where the tile has several that can run it.
type Spot struct {
	Name  string `json:"name"`
	Row   int    `json:"row"`
	Col   int    `json:"col"`
	Cycle int    `json:"cycle"`
	Unit  string `json:"unit"`
}

// Way gives the registers that hold a value on its way to an operand, on the producer's clock. A nil Path is left to the router.
type Way struct {
	From    string `json:"from"`
	To      string `json:"to"`
	Operand int    `json:"operand"`
	Path    []Stop `json:"path"`
}

// Stop is a register, by name, in a cycle.
type Stop struct {
	Resource string `json:"resource"`
	Cycle    int    `json:"cycle"`
}

func runAlgorithm(ctx context.Context, j *job.Job, bounds schedule.Bounds, o Options) (*Mapping, error) {
	task := &Task{Name: j.Graph.Name, Machine: j.Machine, Bound: bounds.Binding().II, job: j}
	for _, op := range j.Ops {
		task.Operations = append(task.Operations, Operation{j.Graph.Nodes[op.Node].Name, op.Function, j.Classes[op.Class].Units})
	}
	for _, e := range j.Edges {
		task.Edges = append(task.Edges, Edge{int(e.From), int(e.To), int(e.Distance), e.Operand})
	}
	layout, err := o.Algorithm.Map(ctx, task)
	if err != nil {
		return nil, err
	}
	if err := buildTablesFor(j.Fabric, layout); err != nil {
		return nil, err
	}
	return complete(ctx, task, layout, o)
}

// buildTablesFor leaves out the tiles on which a layout places nothing.
func buildTablesFor(f *fabric.Fabric, layout *Layout) error {
	used := map[arch.Tile]bool{}
	for _, spot := range layout.Placement {
		used[arch.Tile{Row: spot.Row, Col: spot.Col}] = true
	}
	var sites []fabric.SiteID
	var bytes int64
	for id := range fabric.SiteID(len(f.Sites)) {
		if used[f.Machine.Units[f.Sites[id].Unit].Tile] {
			sites, bytes = append(sites, id), bytes+f.LookaheadBytes(id)
		}
	}
	if err := checkTables(f, bytes); err != nil {
		return err
	}
	for _, site := range sites {
		f.BuildLookahead(site)
	}
	f.BuildHops()
	return nil
}
