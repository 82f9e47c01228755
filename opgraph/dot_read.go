// One reader serves every dialect. It takes the nodes, then the edges; finds the
// distances and types that the file implies; and draws the rest from the seed.

package opgraph

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"cgramap/internal/diag"
	"cgramap/opgraph/internal/dotfile"
)

// ReadDOT reads a graph in our own dialect or that of CGRA-ME, Pillars, GenMap or
// elastic_cgra_mapper. What the text leaves out depends on the seed and on nodes' names, not on their order.
// The graph passes Verify. An error is a *diag.Error at a place in file.
func ReadDOT(file, text string, seed uint64) (*Graph, error) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	source, err := dotfile.Parse(file, text)
	if err != nil {
		return nil, err.WithSource(text)
	}
	stem := strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
	r := &dotReader{file: file, seed: seed, source: source, marks: findMarks(source), graph: &Graph{Name: cmp.Or(source.Name, stem)}}
	for _, step := range []func() *diag.Error{r.checkVersion, r.readNodes, r.readEdges, r.connect, r.verify} {
		if err := step(); err != nil {
			return nil, err.WithSource(text)
		}
	}
	return r.graph, nil
}

type dotReader struct {
	file   string
	seed   uint64
	source *dotfile.Graph
	marks  dialectMarks
	graph  *Graph
	nodes  []dotNode // by NodeID, for the nodes of the file
	orders []*dotEdge
}

// dotNode is what the reader knows of a node beyond its Node.
type dotNode struct {
	spelling
	attributes dotfile.Attributes
	typed      bool       // the file states its type, or a neighbour has settled it
	inputs     []*dotEdge // in the file's order at first; later by operand, with nil for a missing one
}

func (r *dotReader) nodeErrorf(id NodeID, format string, args ...any) *diag.Error {
	n := &r.graph.Nodes[id]
	return diag.Errorf(diag.Pos{File: r.file, Line: n.Line}, "node %q: %s", n.Name, fmt.Sprintf(format, args...))
}

func (r *dotReader) checkVersion() *diag.Error {
	const key, newest = "cgramap_version", 1
	text, given := r.source.Attributes.First(key)
	switch version, err := strconv.Atoi(text); {
	case !given:
	case err != nil || version < 1:
		return diag.Errorf(diag.Pos{File: r.file}, "%s is %q, not a number from 1", key, text).WithHint("remove it")
	case version > newest:
		return diag.Errorf(diag.Pos{File: r.file}, "this is a file of version %d, and this cgramap reads up to %d", version, newest).WithHint("install a later one")
	}
	return nil
}

func (r *dotReader) readNodes() *diag.Error {
	if len(r.source.Nodes) == 0 && r.source.Attributes[emptyKey] != "true" {
		return diag.Errorf(diag.Pos{File: r.file}, "the graph has no nodes").WithHint("declare each as in: sum [opcode=add];")
	}
	r.nodes = make([]dotNode, len(r.source.Nodes))
	for _, source := range r.source.Nodes {
		id := r.graph.Add(Node{Name: source.Name, Line: source.Line})
		r.nodes[id].attributes = source.Attributes
		if source.Name == "" {
			return r.nodeErrorf(id, "its name is empty").WithHint("give it a name")
		}
		if err := r.readOpcode(id); err != nil {
			return err
		}
		if err := r.readType(id); err != nil {
			return err
		}
	}
	return nil
}

func (r *dotReader) readOpcode(id NodeID) *diag.Error {
	node := &r.nodes[id]
	name := cmp.Or(node.attributes["opcode"], genMapRoles[strings.ToLower(node.attributes["type"])])
	if name == "" {
		return r.nodeErrorf(id, "it has no opcode").WithHint("declare it with one, as in [opcode=add], or correct the name if it is misspelt")
	}
	var known bool
	node.spelling, known = parseSpelling(name)
	if !known {
		return r.nodeErrorf(id, "unknown opcode %q", name).WithHint("%s", diag.Suggest(name, namesOf(Opcodes())))
	}
	r.graph.Nodes[id].Op = node.op
	return nil
}

func namesOf[T fmt.Stringer](items []T) []string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = item.String()
	}
	return names
}

// connect turns the edges into operands and order edges, and fills in all that is missing.
func (r *dotReader) connect() *diag.Error {
	r.inferDistances()
	for id := range NodeID(len(r.nodes)) {
		if err := r.placeOperands(id); err != nil {
			return err
		}
	}
	r.inferFloatTypes()
	for id := range NodeID(len(r.nodes)) {
		if err := r.readSourceType(id); err != nil {
			return err
		}
		if err := r.readImmediates(id); err != nil {
			return err
		}
	}
	if err := r.nameArrays(); err != nil {
		return err
	}
	newName := r.graph.Namer()
	for id := range NodeID(len(r.nodes)) {
		if err := r.buildOperands(id, newName); err != nil {
			return err
		}
	}
	for _, e := range r.orders {
		r.graph.Orders = append(r.graph.Orders, Order{From: e.from, To: e.to, Distance: e.distance})
	}
	return nil
}

func (r *dotReader) readImmediates(id NodeID) *diag.Error {
	n, attributes := &r.graph.Nodes[id], r.nodes[id].attributes
	var err error
	if text, given := attributes.First("offset"); given && n.Op.Class() == ClassMemory {
		n.Offset, err = parseImmediate(text, I32)
		if err != nil {
			return r.nodeErrorf(id, "offset: %v", err).WithHint("write a number of elements, or $name for a live-in")
		}
	}
	if !n.IsInvariant() {
		return nil
	}
	switch text, given := attributes.First(valueKeys...); {
	case given:
		n.Value, err = parseValue(text, n.Type)
		if err != nil {
			return r.nodeErrorf(id, "%v", err).WithHint("write a number, and state a type that holds it, as in type=i64 or type=f32")
		}
	case n.Op == Const:
		n.Value.Word = seededConstant(r.seed, n.Name, n.Type)
	default:
		n.Value.LiveIn = n.Name
	}
	if n.IsImmediate() {
		n.Op = n.Value.Opcode()
	}
	return nil
}

// nameArrays gives each access without a memory an array of its own, named after the node if that name is free.
func (r *dotReader) nameArrays() *diag.Error {
	const maxArrays = 2000 // the seed fills each with thousands of words
	taken := map[string]bool{}
	var unnamed []*Node
	for id := range r.nodes {
		if n := &r.graph.Nodes[id]; n.Op.Class() == ClassMemory {
			var given bool
			n.Array, given = r.nodes[id].attributes.First(memoryKeys...)
			if given {
				taken[n.Array] = true
			} else {
				unnamed = append(unnamed, n)
			}
			if len(taken)+len(unnamed) > maxArrays {
				return r.nodeErrorf(NodeID(id), "the graph has more than the limit of %d arrays", maxArrays).WithHint("let accesses share one, as with memory=a")
			}
		}
	}
	for _, n := range unnamed {
		n.Array = n.Name
		for suffix := 1; taken[n.Array]; suffix++ {
			n.Array = n.Name + "_" + strconv.Itoa(suffix)
		}
		taken[n.Array] = true
	}
	return nil
}

// buildOperands sets a node's Args. A missing operand becomes a constant.
func (r *dotReader) buildOperands(id NodeID, newName func(stem string) string) *diag.Error {
	inputs := r.nodes[id].inputs
	args := make([]Operand, len(inputs))
	for i, e := range inputs {
		if e == nil {
			continue
		}
		initial, err := r.initialValues(e)
		if err != nil {
			return err
		}
		args[i] = Operand{Node: e.from, Distance: e.distance, Init: initial}
	}
	for i, e := range inputs {
		if e != nil {
			continue
		}
		n := &r.graph.Nodes[id]
		name, t := newName(fmt.Sprintf("%s_operand%d", n.Name, i)), n.Op.OperandType(n.Form, i, I32)
		value := Immediate{Word: seededConstant(r.seed, name, t)}
		if n.Op == Phi && i == PhiFirst && len(args[PhiLater].Init) > 0 {
			value = args[PhiLater].Init[0]
		}
		args[i].Node = r.graph.Add(Node{Name: name, Op: value.Opcode(), Form: Form{Type: t}, Value: value, Line: n.Line})
	}
	if len(args) > 0 {
		r.graph.Nodes[id].Args = args
	}
	return nil
}

// initialValues returns one for each iteration that e reaches back. All seeded ones are the same number,
// so that counters which the file does not start stay in step, and their accesses do not collide.
func (r *dotReader) initialValues(e *dotEdge) ([]Immediate, *diag.Error) {
	producer := &r.graph.Nodes[e.from]
	var values []Immediate
	for _, text := range strings.FieldsFunc(e.attributes["init"], isListSeparator) {
		value, err := parseImmediate(text, producer.ResultType())
		if err != nil {
			return nil, r.edgeErrorf(e, "init: %v", err).WithHint("write numbers, or $name for a live-in, with commas between them")
		}
		values = append(values, value)
	}
	switch {
	case len(values) == e.distance:
		return values, nil
	case len(values) > 1:
		return nil, r.edgeErrorf(e, "it has distance %d but %d initial values", e.distance, len(values)).
			WithHint("give one for each of the first iterations, or one for all")
	case e.distance == 0:
		return nil, r.edgeErrorf(e, "it has an initial value but no distance").WithHint("add distance=1, or remove init")
	case len(values) == 1:
	case r.graph.Nodes[e.to].Op == Phi && r.nodes[e.to].inputs[PhiLater] == e:
		return nil, nil
	default:
		values = []Immediate{{Word: seededConstant(r.seed, "", producer.ResultType())}}
	}
	return slices.Repeat(values, e.distance), nil
}

func (r *dotReader) verify() *diag.Error {
	err := r.graph.Verify()
	if err == nil {
		return nil
	}
	pos := diag.Pos{File: r.file}
	if fault, ok := errors.AsType[*nodeError](err); ok {
		pos.Line = r.graph.Nodes[fault.node].Line
	}
	if errors.As(err, new(cycleError)) {
		return diag.Errorf(pos, "%v", err).WithHint("give distance=1 to the edge that carries a value to the next iteration")
	}
	return diag.Errorf(pos, "%v", err).WithHint("integer and floating-point operations have opcodes of their own, such as add and fadd")
}
