package dotfile

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/emicklei/dot"
)

var (
	plainID = regexp.MustCompile(`^([A-Za-z_]\w*|-?\d+)$`)

	// The library calls its nodes n1, n2 and so on, and begins each statement on a new line.
	numberedStatement = regexp.MustCompile(`^\tn(\d+)(?:->n(\d+))?`)
)

// String returns g as DOT from which Parse gives the same nodes in the same order,
// and the same edges grouped by their source.
func (g *Graph) String() string {
	out := dot.NewGraph(dot.Directed)
	if g.Name != "" {
		out.ID(quote(g.Name))
	}
	setAttributes(out.AttributesMap, g.Attributes)
	nodes := make([]dot.Node, len(g.Nodes))
	for i, node := range g.Nodes {
		nodes[i] = out.Node(fmt.Sprintf("%010d", i)) // the library sorts by this key
		nodes[i].Delete("label")
		setAttributes(nodes[i].AttributesMap, node.Attributes)
	}
	for _, edge := range g.Edges {
		setAttributes(out.Edge(nodes[edge.From], nodes[edge.To]).AttributesMap, edge.Attributes)
	}
	return g.restoreNames(out.String())
}

func setAttributes(target dot.AttributesMap, attributes Attributes) {
	for key, value := range attributes {
		target.Attr(key, dot.Literal(quote(value)))
	}
}

// restoreNames puts the nodes' names in place of the library's numbers, and drops its blank lines.
func (g *Graph) restoreNames(text string) string {
	name := func(number string) string {
		position, _ := strconv.Atoi(number)
		return quote(g.Nodes[position-1].Name)
	}
	var b strings.Builder
	for line := range strings.Lines(text) {
		switch parts := numberedStatement.FindStringSubmatch(line); {
		case strings.TrimSpace(line) == "":
		case parts == nil:
			b.WriteString(line)
		case parts[2] == "":
			fmt.Fprintf(&b, "  %s %s", name(parts[1]), line[len(parts[0]):])
		default:
			fmt.Fprintf(&b, "  %s -> %s %s", name(parts[1]), name(parts[2]), line[len(parts[0]):])
		}
	}
	return b.String()
}

// quote returns an identifier that both Graphviz and gonum accept, whatever bytes text holds.
func quote(text string) string {
	if plainID.MatchString(text) && !isKeyword(text) {
		return text
	}
	return strings.ReplaceAll(strconv.Quote(text), "\ufffd", `\ufffd`)
}
