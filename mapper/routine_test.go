package mapper

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/arch"
	"cgramap/internal/testkit/graphtest"
	"cgramap/opgraph"
)

// MapRoutine returns the mapping of each block on a built-in machine, which gets a program counter.
func MapRoutine(t *testing.T, r *opgraph.Routine, name string, overrides ...string) (blocks []*Mapping, err error) {
	m := machine(t, name, slices.Concat(overrides, []string{"control=array"})...)
	blocks = make([]*Mapping, len(r.Blocks))
	for id := range opgraph.BlockID(len(blocks)) {
		if r.Blocks[id].IsLoop {
			if blocks[id], err = Map(t.Context(), r.Blocks[id].Graph, m, Options{}.ForBlock(r, id)); err != nil {
				return nil, err
			}
		}
	}
	return blocks, Connect(t.Context(), r, blocks, m, Options{})
}

// diamond sets k on both sides of a branch, and keeps w across a loop that reads k and accumulates in s.
const diamond = `
var k i32
var w i32
var s i32
var sum i32
block entry to left else right: x = load[a] 0; set_w = output x; set_s = output 7; branch = output x
block left to ready: set_k = output 2
block right to ready: y = load[a] 1; set_k = output y
block ready to inner: trips = output 4
loop inner to end: acc = add acc@1:$s $k; set_sum = output acc
block end: z = add $sum $w; result = output z`

const (
	leftBlock opgraph.BlockID = iota + 1
	_
	readyBlock
	innerBlock
	endBlock
)

func TestAnAccumulatorLivesInTheRegisterOfItsRecurrence(t *testing.T) {
	blocks, err := MapRoutine(t, graphtest.BuildRoutine(t, diamond), "4x4")
	require.NoError(t, err)
	loop := blocks[innerBlock]
	assert.Equal(t, 1, loop.II)
	assert.Len(t, loop.Placement, 1, "the output takes no slot")
	assert.Equal(t, readOf(t, loop, Preloaded).Path[0].Resource, loop.Writes[0].Path[1].Resource)
}

func readOf(t *testing.T, m *Mapping, kind ReadKind) *Read {
	i := slices.IndexFunc(m.Reads, func(r Read) bool { return r.Kind == kind })
	require.GreaterOrEqual(t, i, 0)
	return &m.Reads[i]
}

func TestTheCheckerFollowsVariablesFromBlockToBlock(t *testing.T) {
	r := graphtest.BuildRoutine(t, diamond)
	legal, err := MapRoutine(t, r, "4x4")
	require.NoError(t, err)
	const w = 1
	homeOfW := legal[endBlock].Reads[slices.IndexFunc(legal[endBlock].Reads, func(r Read) bool { return r.Variable == w })].Path[0].Resource
	for _, c := range []struct {
		what, want string
		block      opgraph.BlockID
		damage     func(*Mapping)
	}{
		{"a clobbered home", "end reads w from", leftBlock, func(m *Mapping) {
			m.Constants = append(m.Constants, Route{Path: []Step{m.resultOf(0), {homeOfW, 1}}})
		}},
		{"no write on one path", "inner reads k from", leftBlock, func(m *Mapping) { m.Writes = nil }},
		{"a write to another register", "inner reads k from", leftBlock, func(m *Mapping) { m.Writes[0].Path[len(m.Writes[0].Path)-1].Resource = m.Writes[0].Path[0].Resource }},
		{"a stale copy", "end reads w from", readyBlock, func(m *Mapping) {
			stale := Write{Path: []Step{m.resultOf(0)}}
			stale.Variable = w
			m.Writes = append(m.Writes, stale)
		}},
		{"a wrong preloaded register", "inner reads s from", innerBlock, func(m *Mapping) { readOf(t, m, Preloaded).Path[0].Resource = homeOfW }},
		{"no trip count", "inner has no trip count", readyBlock, func(m *Mapping) { m.Writes = nil }},
	} {
		blocks := slices.Clone(legal)
		blocks[c.block] = legal[c.block].clone()
		require.NoError(t, checkFlow(r, blocks))
		c.damage(blocks[c.block])
		assert.ErrorContains(t, checkFlow(r, blocks), c.want, c.what)
	}
}

func TestTheCheckerRefusesEverySmallChangeToReadsAndWrites(t *testing.T) {
	for _, name := range []string{"4x4", "torus", "multicycle"} {
		blocks, err := MapRoutine(t, graphtest.BuildRoutine(t, diamond), name)
		require.NoError(t, err)
		for _, legal := range blocks {
			refuses := func(what string, change func(m *Mapping)) {
				m := legal.clone()
				change(m)
				assert.Error(t, m.check(), "%s in %s on %s", what, legal.Graph.Name, name)
			}
			for i, read := range legal.Reads {
				refuses("a missing read", func(m *Mapping) { m.Reads = slices.Delete(m.Reads, i, i+1) })
				refuses("another variable", func(m *Mapping) { m.Reads[i].Variable++ })
				refuses("a home that the operand does not reach", func(m *Mapping) { m.Reads[i].Path[0].Resource = farthestHome(m.Machine, read.Path[0].Resource) })
			}
			for i, write := range legal.Writes {
				refuses("a missing write", func(m *Mapping) {
					m.Writes = slices.DeleteFunc(m.Writes, func(w Write) bool { return w.Write == write.Write })
				})
				for step := range write.Path {
					refuses("a late step", func(m *Mapping) { m.Writes[i].Path[step].Cycle++ })
				}
			}
		}
	}
}

// farthestHome returns a register half the machine away.
func farthestHome(m *arch.Machine, from arch.ResourceID) arch.ResourceID {
	count := arch.ResourceID(len(m.Resources))
	id := (from + count/2) % count
	for !m.Resources[id].Holds {
		id = (id + 1) % count
	}
	return id
}

// neighbourly's operands look to the registers of other tiles first.
const neighbourly = `
rows = 1
cols = 3
topology = "torus"
control = "array"
[tiles.pe]
constants = ["k"]
registers.a = {from = ["alu", "[+0,+1].a"], hold = true}
registers.b = {from = ["alu", "[+0,+1].a"], hold = true}
units.alu = {ops = ["all"], operands = [["k", "[+0,-1].a", "[+0,+1].a", "b"], ["k", "[+0,-1].a", "[+0,+1].a", "b"]]}`

func TestHomesStayInTheCorner(t *testing.T) {
	m, err := arch.Parse("neighbourly", neighbourly, nil)
	require.NoError(t, err)
	r := graphtest.BuildRoutine(t, "var v i32\nloop only: x = add $v 1")
	loop, err := Map(t.Context(), r.Blocks[0].Graph, m, Options{Corner: 1}.ForBlock(r, 0))
	require.NoError(t, err)
	assert.Equal(t, "r0c0.b", m.Resources[loop.Reads[0].Path[0].Resource].Name)
}
