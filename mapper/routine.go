// This file maps the straight blocks of a routine around its loops, and so allocates registers to its variables. The loops
// have fixed the homes of what they read and write. The other blocks follow, hottest first. Each chooses homes for the variables
// that it is the first to touch, among the registers that no block has used while the variable is live, and the colder ones adapt.

package mapper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"cgramap/arch"
	"cgramap/arch/fabric"
	"cgramap/mapper/internal/job"
	"cgramap/mapper/internal/legalize"
	"cgramap/mapper/internal/straight"
	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
	"cgramap/schedule"
)

// ErrCrowded is the reason of a Refusal that fewer variables in registers may mend.
var ErrCrowded = errors.New("there is no room in the registers and links")

// ForBlock returns the options for one block of a routine.
func (o Options) ForBlock(r *opgraph.Routine, id opgraph.BlockID) Options {
	o.bindings, o.variables, o.isStraight = r.Blocks[id].Bindings, r.Variables, !r.Blocks[id].IsLoop
	o.AsIs, o.isNested = o.AsIs && !o.isStraight, r.Blocks[id].Weight > 1
	o.setting, o.block = r.Blocks[id].Setting, r.Blocks[id].Graph
	return o
}

// Bindings returns a text that is equal for options whose blocks have the same variables, and conflict alike in the banks.
func (o Options) Bindings() string {
	var types []string
	for _, name := range slices.Sorted(maps.Keys(o.bindings.Reads)) {
		types = append(types, o.variables[o.bindings.Reads[name]].Type.String())
	}
	return fmt.Sprint(types, o.isNested, legalize.WordsKey(o.bindings, o.variables)) + o.banksKey()
}

// VariablesOn returns the variables that the mappings of a routine's blocks number. The high words
// of integers that are too wide for the machine are variables of their own, which follow the routine's.
func VariablesOn(m *arch.Machine, variables []opgraph.Variable) []opgraph.Variable {
	return legalize.InWords(&opgraph.Routine{Variables: variables}, m).Variables
}

// Connect fills in the mappings of a routine's straight blocks, and checks the whole. blocks has, by BlockID,
// those of its loops, which [Map] has made with [Options.ForBlock], and which others as fast may replace.
// Only o's seed, effort, corner and skipped passes count.
func Connect(ctx context.Context, r *opgraph.Routine, blocks []*Mapping, m *arch.Machine, o Options) error {
	if len(r.Blocks) == 1 && r.Blocks[0].IsLoop {
		return nil
	}
	loops := slices.Clone(blocks)
	err := connect(ctx, r, blocks, nil, m, o)
	if err == nil && m.BankLayout().Count > 0 {
		reconnect(ctx, r, loops, blocks, o)
	}
	return err
}

// connect takes the straight blocks as legalised from earlier mappings, unless those are nil.
func connect(ctx context.Context, r *opgraph.Routine, blocks, earlier []*Mapping, m *arch.Machine, o Options) error {
	words := legalize.InWords(r, m)
	c := &connector{
		Routine: words, Liveness: analysis.FindLiveness(words), fabric: o.fabricOf(m), blocks: blocks, earlier: earlier,
		homes: map[opgraph.VariableID][]fabric.Node{}, liveAt: map[opgraph.VariableID][]opgraph.BlockID{},
	}
	if err := checkTables(c.fabric, c.fabric.TableBytes()); err != nil {
		return &Refusal{err}
	}
	c.fabric.BuildTables()
	var rest []opgraph.BlockID
	for id := range opgraph.BlockID(len(r.Blocks)) {
		live := maps.Clone(c.In[id])
		maps.Copy(live, c.Out[id])
		for v := range live {
			c.liveAt[v] = append(c.liveAt[v], id)
		}
		if r.Blocks[id].IsLoop {
			c.noteHomes(blocks[id])
		} else {
			rest = append(rest, id)
		}
	}
	slices.SortStableFunc(rest, func(a, b opgraph.BlockID) int { return cmp.Compare(r.Blocks[b].Weight, r.Blocks[a].Weight) })
	for _, id := range rest {
		if err := c.mapStraight(id, c.attempts(ctx, id, r.Blocks[rest[0]].Weight)*max(o.Effort, 1), o.ForBlock(r, id)); err != nil {
			return err
		}
	}
	if err := checkFlow(words, blocks); err != nil {
		return illegal(err)
	}
	return nil
}

type connector struct {
	*opgraph.Routine
	analysis.Liveness
	fabric          *fabric.Fabric
	blocks, earlier []*Mapping
	homes           map[opgraph.VariableID][]fabric.Node
	liveAt          map[opgraph.VariableID][]opgraph.BlockID
}

// attempts spends the most on the small blocks that run most often.
func (c *connector) attempts(ctx context.Context, id opgraph.BlockID, heaviest float64) int {
	const most, few, large = 24, 4, 64
	switch b := &c.Blocks[id]; {
	case b.IsCold || ctx.Err() != nil:
		return 1
	case b.Weight < heaviest/4 || len(b.Graph.Nodes) > large:
		return few
	}
	return most
}

func (c *connector) noteHomes(loop *Mapping) {
	note := func(v opgraph.VariableID, home arch.ResourceID) {
		if n := c.fabric.NodeOf[home]; !slices.Contains(c.homes[v], n) {
			c.homes[v] = append(c.homes[v], n)
		}
	}
	for _, read := range loop.Reads {
		note(read.Variable, read.Path[0].Resource)
	}
	for _, write := range loop.Writes {
		note(write.Variable, write.Path[1].Resource)
	}
}

// open returns, by Node, the registers in which a variable could live.
func (c *connector) open(v opgraph.VariableID) []bool {
	open := make([]bool, len(c.fabric.Nodes))
	for n := range open {
		open[n] = c.fabric.Nodes[n].Holds
	}
	for _, id := range c.liveAt[v] {
		if m := c.blocks[id]; m != nil {
			for _, register := range m.overwritten() {
				open[c.fabric.NodeOf[register]] = false
			}
		}
		for _, live := range []analysis.Variables{c.In[id], c.Out[id]} {
			for other := range live {
				for _, home := range c.homes[other] {
					open[home] = open[home] && !live[v]
				}
			}
		}
	}
	return open
}

func (c *connector) problemOf(id opgraph.BlockID, o Options) (*schedule.Problem, error) {
	if c.earlier != nil {
		return c.earlier[id].Problem, nil
	}
	problem, err := legalize.Problem(c.Blocks[id].Graph, c.fabric, o.form())
	if err == nil {
		o.findConflicts(problem)
	}
	return problem, err
}

func (c *connector) mapStraight(id opgraph.BlockID, attempts int, o Options) error {
	g := c.Blocks[id].Graph
	problem, err := c.problemOf(id, o)
	if err != nil {
		return &Refusal{err}
	}
	if len(problem.Ops) > maxOperations {
		return &Refusal{withExpansion(fmt.Errorf("%s has %d operations, and a block may have %d", g.Name, len(problem.Ops), maxOperations), problem)}
	}
	registers := straight.Registers{LiveIn: c.In[id], LiveOut: c.Out[id], Homes: c.homes, Open: map[opgraph.VariableID][]bool{}}
	for _, v := range slices.Concat(slices.Collect(maps.Values(c.Blocks[id].Reads)), slices.Collect(maps.Values(c.Blocks[id].Writes))) {
		if v >= 0 && c.homes[v] == nil {
			registers.Open[v] = c.open(v)
		}
	}
	j := job.New(problem, c.fabric)
	s := straight.Run(j, registers, attempts, job.NewRandom(o.Seed, uint64(id)))
	if s == nil {
		return &Refusal{withExpansion(fmt.Errorf("%w of %s for the values in %s", ErrCrowded, c.fabric.Machine.Name, g.Name), problem)}
	}
	for v, home := range s.Settled {
		c.homes[v] = []fabric.Node{home}
	}
	m := newMapping(j, &s.Solution)
	m.IsStraight, c.blocks[id] = true, m
	for i, w := range problem.Writes {
		if w.Variable < 0 {
			m.Writes = append(m.Writes, Write{w, []Step{m.resultOf(w.Op)}})
		}
		for _, path := range s.Deliveries[i] {
			m.Writes = append(m.Writes, Write{w, m.stepsOf(c.fabric, path)})
		}
	}
	if err := m.check(); err != nil {
		return illegal(fmt.Errorf("%s: %w", g.Name, err))
	}
	return nil
}
