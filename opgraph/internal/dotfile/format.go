package dotfile

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/emicklei/dot"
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
	var subjects []string // of the statements, in the order in which the library writes them
	for i, node := range g.Nodes {
		nodes[i] = out.Node(fmt.Sprintf("%010d", i)) // it sorts by this key
		nodes[i].Delete("label")
		setAttributes(nodes[i].AttributesMap, node.Attributes)
		subjects = append(subjects, quote(node.Name))
	}
	for _, edge := range slices.SortedStableFunc(slices.Values(g.Edges), func(a, b Edge) int { return cmp.Compare(a.From, b.From) }) {
		setAttributes(out.Edge(nodes[edge.From], nodes[edge.To]).AttributesMap, edge.Attributes)
		subjects = append(subjects, subjects[edge.From]+" -> "+subjects[edge.To])
	}
	// The library calls all nodes n1, n2 and so on. Their statements are the last lines before the brace.
	lines := slices.DeleteFunc(strings.Split(out.String(), "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	statements := lines[len(lines)-1-len(subjects):]
	for i, subject := range subjects {
		statements[i] = "  " + subject + " " + statements[i][strings.IndexAny(statements[i], "[;"):]
	}
	return strings.Join(lines, "\n") + "\n"
}

func setAttributes(target dot.AttributesMap, attributes Attributes) {
	for key, value := range attributes {
		target.Attr(key, dot.Literal(quote(value)))
	}
}

// quote returns an identifier that both Graphviz and gonum accept, whatever bytes text holds.
func quote(text string) string {
	const digits, letters = "0123456789", "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	consistsOf := func(text, set string) bool { return text != "" && strings.Trim(text, set) == "" }
	if consistsOf(strings.TrimPrefix(text, "-"), digits) || consistsOf(text, digits+letters) && !isDigit(rune(text[0])) && !isKeyword(text) {
		return text
	}
	return strings.ReplaceAll(strconv.Quote(text), "\ufffd", `\ufffd`)
}
