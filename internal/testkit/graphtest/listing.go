package graphtest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"cgramap/opgraph"
)

// Read parses the statements of a DOT graph.
func Read(t require.TestingT, text string) *opgraph.Graph {
	g, err := opgraph.ReadDOT("test.dot", "digraph {"+text+"}", 1)
	require.NoError(t, err)
	return g
}

var (
	statementPattern = regexp.MustCompile(`^(\w+) = (\w+)(?:\.(\w+))?(?:\.(\w+))?(?:\[(\w+)\])?(?: (.*))?$`)
	operandPattern   = regexp.MustCompile(`^([^@]+)(?:@(\d+))?(?::(.+))?$`)
	orderPattern     = regexp.MustCompile(`^(\w+) -> (\w+)@(\d+)$`)
)

// Build makes a graph from a listing. Its statements, with semicolons or newlines between them, are
//
//	name = opcode.type.from[array] operand...
//	from -> to@distance
//
// where an operand is a number, a $livein or a node's name, perhaps followed by @distance:init,init.
func Build(t require.TestingT, listing string) *opgraph.Graph {
	var nodes, edges strings.Builder
	for _, statement := range Statements(listing) {
		if m := orderPattern.FindStringSubmatch(statement); m != nil {
			fmt.Fprintf(&edges, "%s -> %s [kind=order, distance=%s]\n", m[1], m[2], m[3])
			continue
		}
		m := statementPattern.FindStringSubmatch(statement)
		require.NotNil(t, m, statement)
		fmt.Fprintf(&nodes, "%s [opcode=%s, type=%q, from=%q, memory=%q]\n", m[1], m[2], m[3], m[4], m[5])
		for i, operand := range strings.Fields(m[6]) {
			parts := operandPattern.FindStringSubmatch(operand)
			source := parts[1]
			if strings.ContainsAny(source[:1], "$-0123456789") {
				source = fmt.Sprintf("k_%s%d", m[1], i)
				fmt.Fprintf(&nodes, "%s [opcode=const, value=%q]\n", source, parts[1])
			}
			fmt.Fprintf(&edges, "%s -> %s [operand=%d, distance=\"0%s\", init=%q]\n", source, m[1], i, parts[2], parts[3])
		}
	}
	return Read(t, nodes.String()+edges.String())
}

// ReadCase reads a case of a file test: DOT if its name ends in .dot, and else a listing.
func ReadCase(t require.TestingT, name, text string) *opgraph.Graph {
	if !strings.HasSuffix(name, ".dot") {
		return Build(t, text)
	}
	g, err := opgraph.ReadDOT(name, text, 1)
	require.NoError(t, err)
	return g
}

// Statements cuts a listing at its semicolons and newlines.
func Statements(listing string) []string {
	var all []string
	for _, statement := range strings.FieldsFunc(listing, func(r rune) bool { return r == ';' || r == '\n' }) {
		all = append(all, strings.TrimSpace(statement))
	}
	return slices.DeleteFunc(all, func(s string) bool { return s == "" })
}

// List prints a graph's operations and order edges as build reads them.
func List(g *opgraph.Graph) (lines []string) {
	for _, n := range g.Nodes {
		if n.IsImmediate() {
			continue
		}
		line := n.Name + " = " + n.Op.String()
		if n.Type != opgraph.I32 || n.Op.IsConversion() {
			line += "." + n.Type.String()
		}
		if n.Op.IsConversion() {
			line += "." + n.From.String()
		}
		if n.Offset.LiveIn != "" {
			line += "[" + n.Array + "+$" + n.Offset.LiveIn + "]"
		} else if n.Offset.Word != 0 {
			line += fmt.Sprintf("[%s%+d]", n.Array, int32(n.Offset.Word))
		} else if n.Array != "" {
			line += "[" + n.Array + "]"
		}
		for _, arg := range n.Args {
			line += " " + listOperand(g, arg)
		}
		lines = append(lines, line)
	}
	for _, o := range g.Orders {
		lines = append(lines, fmt.Sprintf("%s -> %s@%d", g.Nodes[o.From].Name, g.Nodes[o.To].Name, o.Distance))
	}
	return lines
}

func listOperand(g *opgraph.Graph, arg opgraph.Operand) string {
	producer := g.Nodes[arg.Node]
	immediate := func(m opgraph.Immediate) string {
		if m.LiveIn != "" {
			return "$" + m.LiveIn
		}
		return producer.ResultType().Format(m.Word)
	}
	text := producer.Name
	if producer.IsImmediate() {
		text = immediate(producer.Value)
	}
	if arg.Distance > 0 {
		text += fmt.Sprintf("@%d", arg.Distance)
	}
	separator := ":"
	for _, initial := range arg.Init {
		text, separator = text+separator+immediate(initial), ","
	}
	return text
}

// RequireListing checks that g has the statements of want, in any order.
func RequireListing(t require.TestingT, want string, g *opgraph.Graph) {
	require.ElementsMatch(t, Statements(want), List(g), "got: %s", strings.Join(List(g), "; "))
}

// NodeNamed fails if g has no such node.
func NodeNamed(t require.TestingT, g *opgraph.Graph, name string) opgraph.Node {
	index := slices.IndexFunc(g.Nodes, func(n opgraph.Node) bool { return n.Name == name })
	require.GreaterOrEqual(t, index, 0, "no node %s", name)
	return g.Nodes[index]
}

// Count returns how many nodes have an opcode.
func Count(g *opgraph.Graph, op opgraph.Opcode) (n int) {
	for _, node := range g.Nodes {
		if node.Op == op {
			n++
		}
	}
	return n
}
