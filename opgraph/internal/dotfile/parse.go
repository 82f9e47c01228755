// Package dotfile turns DOT text into flat lists of nodes and edges, and back.
// It knows the language's syntax and nothing of what the attributes mean.
//
// This package may change in any release.
package dotfile

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/graph/formats/dot/ast"

	"cgramap/internal/diag"
)

// The limits of a text, and of what a short one can expand to.
const (
	maxBytes   = 32 << 20 // of the text, and of the attributes once every node and edge has its own
	maxTokens  = 2_000_000
	maxWord    = 1 << 16 // the bytes of a name or value
	maxNesting = 100
	maxNodes   = 100_000
	maxEdges   = 250_000
	maxKeys    = 64 // of one node or edge
)

func tooLarge(at diag.Pos, limit int, what string) *diag.Error {
	return diag.Errorf(at, "the graph has more than the limit of %d %s", limit, what).WithHint("split the loop")
}

// Graph is a directed graph without subgraphs, default attributes or chains of edges.
type Graph struct {
	Name       string
	Attributes Attributes
	Nodes      []Node // in the order of their first mention
	Edges      []Edge
}

// Attributes maps lower-case keys to values without quotes or surrounding space.
type Attributes map[string]string

// Node is a node with the attributes of all its statements.
type Node struct {
	Name       string
	Line       int // of its first statement, else of its first mention
	Attributes Attributes
}

// Edge joins two indices of Graph.Nodes.
type Edge struct {
	From, To   int
	Line       int
	Attributes Attributes
}

// First returns the value of the first of these keys that has one.
func (a Attributes) First(keys ...string) (value string, found bool) {
	for _, key := range keys {
		if value := a[key]; value != "" {
			return value, true
		}
	}
	return "", false
}

// Parse reads a text that holds one directed graph. Parallel edges stay apart even in
// a strict graph, or with one key, since they may be different operands.
func Parse(file, text string) (*Graph, *diag.Error) {
	if len(text) > maxBytes {
		return nil, tooLarge(diag.Pos{File: file}, maxBytes>>20, "MB of text")
	}
	graphs, tokens, err := parseTree(file, text)
	switch {
	case err != nil:
		return nil, err
	case len(graphs) > 1:
		return nil, diag.Errorf(diag.Pos{File: file}, "the file holds %d graphs", len(graphs)).WithHint("put each in a file of its own")
	case !graphs[0].Directed:
		return nil, undirected(diag.Pos{File: file, Line: int(tokens[0].line)}, "graph")
	}
	f := flattener{at: diag.Pos{File: file}, tokens: tokens, index: map[string]int{}}
	f.graph.Name = f.text(graphs[0].ID)
	root := &scope{}
	f.statements(graphs[0].Stmts, root)
	f.graph.Attributes = root.graph
	if f.err != nil {
		return nil, f.err
	}
	return &f.graph, nil
}

// flattener walks the syntax tree in the order of the text.
type flattener struct {
	tokens   []token
	at       diag.Pos // of the latest identifier
	graph    Graph
	index    map[string]int
	declared []bool // whether a node has had a statement of its own
	spent    int    // bytes of attributes, and members of subgraphs
	err      *diag.Error
}

// scope is the graph or a subgraph. Its attributes are shared, so their maps never change.
type scope struct {
	parent            *scope
	graph, node, edge Attributes        // its own
	members           []int             // with repeats
	named             map[string]*scope // a subgraph that is opened again has its nodes and defaults still
}

// text returns the text of an identifier, which may be absent.
func (f *flattener) text(id string) string {
	number, err := strconv.Atoi(id)
	if err != nil {
		return ""
	}
	return f.read(number)
}

func (f *flattener) read(number int) string {
	f.at.Line = int(f.tokens[number].line)
	return f.tokens[number].text
}

// within reports whether the walk may go on.
func (f *flattener) within(count, limit int, what string) bool {
	if f.err == nil && count > limit {
		f.err = tooLarge(f.at, limit, what)
	}
	return f.err == nil
}

func (f *flattener) spend(bytes int) bool {
	f.spent += bytes
	return f.within(f.spent, maxBytes, "bytes, with its defaults and subgraphs written out")
}

func (f *flattener) statements(list []ast.Stmt, s *scope) {
	for _, statement := range list {
		if f.err != nil {
			return
		}
		switch statement := statement.(type) {
		case *ast.NodeStmt:
			f.nodeStatement(statement, s)
		case *ast.EdgeStmt:
			f.edgeStatement(statement, s)
		case *ast.Subgraph:
			f.subgraph(statement, s)
		case *ast.Attr:
			s.graph = f.merge(s.graph, f.attributes([]*ast.Attr{statement}))
		case *ast.AttrStmt:
			own := map[ast.Kind]*Attributes{ast.GraphKind: &s.graph, ast.NodeKind: &s.node, ast.EdgeKind: &s.edge}[statement.Kind]
			*own = f.merge(*own, f.attributes(statement.Attrs))
		}
	}
}

func (f *flattener) nodeStatement(statement *ast.NodeStmt, s *scope) {
	nodes := f.mention(statement.Node, s)
	line, stated := f.at.Line, f.attributes(statement.Attrs)
	for _, index := range nodes {
		node := &f.graph.Nodes[index]
		if !f.declared[index] {
			f.declared[index], node.Line = true, line
		}
		node.Attributes = f.merge(node.Attributes, stated)
	}
}

func (f *flattener) edgeStatement(statement *ast.EdgeStmt, s *scope) {
	attributes := f.merge(f.defaults(s, ast.EdgeKind), f.attributes(statement.Attrs))
	tails := f.vertex(statement.From, s)
	for link := statement.To; link != nil; link = link.To {
		heads := f.vertex(link.Vertex, s)
		count := len(tails) * len(heads)
		if !f.within(len(f.graph.Edges)+count, maxEdges, "edges") || !f.spend(max(count-1, 0)*attributes.bytes()) {
			return
		}
		for _, from := range tails {
			for _, to := range heads {
				f.graph.Edges = append(f.graph.Edges, Edge{From: from, To: to, Line: f.at.Line, Attributes: attributes})
			}
		}
		tails = heads
		if link.To != nil {
			f.spend(attributes.bytes())
		}
	}
}

// vertex returns the nodes at one end of an edge. A subgraph gives each of its own once.
func (f *flattener) vertex(v ast.Vertex, s *scope) []int {
	if node, isNode := v.(*ast.Node); isNode {
		return f.mention(node, s)
	}
	inner := f.subgraph(v.(*ast.Subgraph), s)
	if !f.spend(len(inner.members)) {
		return nil
	}
	seen := map[int]bool{}
	return slices.DeleteFunc(slices.Clone(inner.members), func(node int) bool {
		repeated := seen[node]
		seen[node] = true
		return repeated
	})
}

func (f *flattener) subgraph(tree *ast.Subgraph, s *scope) *scope {
	name := f.text(tree.ID)
	inner := s.named[name]
	if inner == nil {
		inner = &scope{parent: s}
	}
	if name != "" {
		if s.named == nil {
			s.named = map[string]*scope{}
		}
		s.named[name] = inner
	}
	before := len(inner.members)
	f.statements(tree.Stmts, inner)
	if added := inner.members[before:]; f.spend(8 * len(added)) {
		s.members = append(s.members, added...)
	}
	return inner
}

// mention returns a node, and those that follow it with commas between them.
func (f *flattener) mention(first *ast.Node, s *scope) (nodes []int) {
	number, _ := strconv.Atoi(first.ID)
	for ; nodes == nil || f.tokens[number].listed; number++ { // a brace ends the text
		name := f.read(number)
		index, known := f.index[name]
		if !known {
			index = len(f.graph.Nodes)
			if !f.within(index+1, maxNodes, "nodes") {
				return nil
			}
			f.index[name] = index
			f.graph.Nodes = append(f.graph.Nodes, Node{Name: name, Line: f.at.Line, Attributes: f.defaults(s, ast.NodeKind)})
			f.declared = append(f.declared, false)
		}
		nodes = append(nodes, index)
	}
	s.members = append(s.members, nodes...)
	return nodes
}

// defaults returns the attributes that a new node or edge has in a scope.
func (f *flattener) defaults(s *scope, kind ast.Kind) Attributes {
	switch {
	case s == nil:
		return nil
	case kind == ast.NodeKind:
		return f.merge(f.defaults(s.parent, kind), s.node)
	}
	return f.merge(f.defaults(s.parent, kind), s.edge)
}

func (f *flattener) attributes(list []*ast.Attr) Attributes {
	if len(list) == 0 {
		return nil
	}
	attributes := Attributes{}
	for _, attribute := range list {
		attributes[strings.ToLower(f.text(attribute.Key))] = strings.TrimSpace(f.text(attribute.Val))
	}
	return attributes
}

// merge returns base, overridden by more. It changes neither.
func (f *flattener) merge(base, more Attributes) Attributes {
	if len(more) == 0 || f.err != nil {
		return base
	}
	if len(base) > 0 {
		base = maps.Clone(base)
		maps.Copy(base, more)
		more = base
	}
	f.within(len(more), maxKeys, "attributes on one node or edge")
	f.spend(more.bytes())
	return more
}

// bytes is about what the attributes take as text.
func (a Attributes) bytes() (total int) {
	for key, value := range a {
		total += len(key) + len(value) + len(`="", `)
	}
	return total
}
