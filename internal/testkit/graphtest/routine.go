package graphtest

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stretchr/testify/require"

	"cgramap/opgraph"
)

var (
	variablePattern = regexp.MustCompile(`(?m)^\s*var (\w+) (\w+)$`)
	blockPattern    = regexp.MustCompile(`(?m)^\s*(cold )?(block|loop) (\w+)(?: x(\d+))?(?: to (\w+)(?: else (\w+))?)?:`)
)

// BuildRoutine makes a routine from lines of the form "var NAME TYPE", and then blocks. Each is a listing for [Build] after
//
//	[cold] block|loop NAME [xWEIGHT] [to NAME [else NAME]]:
//
// A name that no block has leaves the routine. The live-in $v reads the variable v, and an output named set_v writes it.
// Outputs named trips and branch write the controller's registers.
func BuildRoutine(t require.TestingT, listing string) *opgraph.Routine {
	r, reads := &opgraph.Routine{}, map[string]opgraph.VariableID{}
	writes := map[string]opgraph.VariableID{"trips": opgraph.TripCount, "branch": opgraph.Condition}
	for id, m := range variablePattern.FindAllStringSubmatch(listing, -1) {
		r.Variables = append(r.Variables, opgraph.Variable{Name: m[1], Type: Build(t, "v = input."+m[2]).Nodes[0].Type})
		reads[m[1]], writes["set_"+m[1]] = opgraph.VariableID(id), opgraph.VariableID(id)
	}
	headers, bodies := blockPattern.FindAllStringSubmatch(listing, -1), blockPattern.Split(listing, -1)[1:]
	named := func(name string) opgraph.BlockID {
		return opgraph.BlockID(slices.IndexFunc(headers, func(m []string) bool { return m[3] == name }))
	}
	for id, m := range headers {
		weight, _ := strconv.Atoi(m[4])
		g := &opgraph.Graph{}
		if strings.TrimSpace(bodies[id]) != "" {
			g = Build(t, bodies[id])
		}
		b := opgraph.Block{
			Graph: g, IsLoop: m[2] == "loop", IsCold: m[1] != "", Weight: float64(max(weight, 1)), TakenShare: 0.5,
			Taken: named(m[5]), Next: named(cmp.Or(m[6], m[5])),
		}
		b.Graph.Name, b.Reads, b.Writes = m[3], map[string]opgraph.VariableID{}, map[string]opgraph.VariableID{}
		for name, v := range reads {
			if b.Graph.LiveIns()[name] {
				b.Reads[name] = v
			}
		}
		for i, n := range b.Graph.Nodes {
			if v, isRead := reads[n.Value.LiveIn]; isRead && r.Variables[v].Type.Bits() == 64 {
				b.Graph.Nodes[i].Type = r.Variables[v].Type
			}
			if v, isWrite := writes[n.Name]; isWrite {
				b.Writes[n.Name] = v
			}
		}
		r.Blocks = append(r.Blocks, b)
	}
	require.NotEmpty(t, r.Blocks, listing)
	return r
}
