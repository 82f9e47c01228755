// These tests lower kernels under frontend.Limits, and watch every access and every division that the result makes.

package differ

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/frontend/data"
	"cgramap/frontend/interp"
	"cgramap/frontend/ir"
	"cgramap/frontend/ir/fieldpath"
	"cgramap/internal/testkit/filetest"
	"cgramap/internal/testkit/kerneltest"
	"cgramap/internal/tools/differ/gen"
	"cgramap/opgraph"
	graphpasses "cgramap/opgraph/passes"
)

var limitedKernels = flag.Uint64("limited-kernels", 40, "the number of random kernels that are lowered under limits")

var allLimits = frontend.Limits{SharesMemory: true, DividesInLoops: true}

// touch is an access to the caller's memory.
type touch struct {
	object  string
	index   int
	isStore bool
}

// recorder collects the stores of a run, and its loads through pointers. Other loads need only be within bounds.
type recorder struct {
	*data.Set
	touches     map[touch]bool
	isAsWritten bool // so every load counts
}

// note takes an address as [ir.Origin] counts them.
func (r *recorder) note(a *ir.Array, address int, isStore bool) {
	for _, object := range r.Memory.Arrays {
		if address >= 0 && address < object.Len && (isStore || a.IsOpen() || r.isAsWritten) {
			r.touches[touch{object.Name, address, isStore}] = true
		}
		address -= (object.Len/ir.OriginAlignment + 1) * ir.OriginAlignment
	}
}

func (r *recorder) run(t *testing.T, p *ir.Program, launch interp.Launcher) {
	p, taps := p.Clone(), map[*ir.Op]func(opgraph.Word){}
	noting := func(e ir.Expr, a ir.Access, isStore bool) ir.Expr {
		tap := &ir.Op{Code: opgraph.Mov, Form: opgraph.Form{Type: opgraph.I32}, Args: []ir.Expr{ir.Apply(opgraph.Add, &ir.Origin{Array: a.Array}, a.Flat())}}
		taps[tap] = func(address opgraph.Word) { r.note(a.Array, int(int32(address)), isStore) }
		return ir.Select(tap, e, e)
	}
	for _, f := range p.Funcs {
		f.Body.MapExprs(func(e ir.Expr) ir.Expr {
			if load, isLoad := e.(*ir.Load); isLoad {
				return noting(e, load.Access, false)
			}
			return e
		})
		for store := range ir.Find[*ir.Store](f.Body) {
			store.Value = noting(store.Value, store.Access, true)
		}
	}
	_, err := interp.Run(t.Context(), p, r.State, interp.Options{Launcher: launch, Taps: taps})
	require.NoError(t, err)
}

// watched evaluates a graph, and tells visit of each access that runs, with its address before that wraps.
func watched(g *opgraph.Graph, l opgraph.Launch, visit func(n *opgraph.Node, index int)) (opgraph.Outcome, error) {
	probed, name := g.Clone(), g.Namer()
	probe := func(arg opgraph.Operand, t opgraph.Type) opgraph.NodeID {
		return probed.Add(opgraph.Node{Name: name("probe"), Op: opgraph.Mov, Form: opgraph.Form{Type: t}, Args: []opgraph.Operand{arg}})
	}
	var checks []func([]opgraph.Word)
	for _, n := range g.Nodes {
		if n.Op.Class() != opgraph.ClassMemory {
			continue
		}
		address, offset := probe(n.Args[0], opgraph.I32), n.Offset.Word+l.LiveIns[n.Offset.LiveIn]
		var predicate opgraph.NodeID
		i, hasPredicate := n.Predicate()
		if hasPredicate {
			predicate = probe(n.Args[i], opgraph.U64)
		}
		checks = append(checks, func(values []opgraph.Word) {
			if !hasPredicate || values[predicate] != 0 {
				visit(&n, int(int32(values[address]+offset)))
			}
		})
	}
	return probed.Evaluate(l, func(_ int, values []opgraph.Word) {
		for _, check := range checks {
			check(values)
		}
	})
}

func (r *recorder) launcher(t *testing.T, lowered *frontend.Lowered) interp.Launcher {
	return func(number int, l opgraph.Launch) (opgraph.Outcome, error) {
		routine := lowered.Routines[number]
		return routine.Evaluate(l, func(id opgraph.BlockID, l opgraph.Launch) (opgraph.Outcome, error) {
			g := routine.Blocks[id].Graph
			require.Positive(t, l.Trips, g.Name)
			return watched(g, l, func(n *opgraph.Node, index int) {
				if array, _ := l.Memory.Find(n.Array); index < 0 || index >= array.Len {
					require.Failf(t, "out of bounds", "%s in %s touches element %d of %d", n.Name, g.Name, index, array.Len)
				}
				object := n.Array
				if view, isView := r.Views[object]; isView {
					object, index = view.Target, index+view.Offset
				}
				declared := routine.Arrays[slices.IndexFunc(routine.Arrays, func(a *ir.Array) bool { return a.Name == n.Array })]
				if declared.Storage != ir.Local && (n.Op == opgraph.Store || declared.IsOpen()) {
					r.touches[touch{object, index, n.Op == opgraph.Store}] = true
				}
			})
		})
	}
}

// vouchesFor reports whether the kernel as written makes a store, or shows that an element exists by touching it or some on both sides.
func (r *recorder) vouchesFor(x touch) bool {
	below, above := false, false
	for own := range r.touches {
		if !x.isStore && fieldpath.Of(own.object).Root() == fieldpath.Of(x.object).Root() {
			below, above = below || own.index <= x.index, above || own.index >= x.index
		}
	}
	return r.touches[x] || below && above
}

// lowerAndWatch returns the kernel as lowered for some inputs, once it has computed the right results within the limits.
func lowerAndWatch(t *testing.T, written *frontend.Kernel, inputs *data.Set, plan frontend.Plan) (*frontend.Lowered, error) {
	fitted, _ := written.For(t.Context(), inputs)
	k, err := fitted.Transform(frontend.DefaultPasses(), frontend.TransformOptions{Limits: plan.Limits})
	if err != nil {
		return nil, err
	}
	lowered, err := k.Lower(plan)
	require.NoError(t, err)
	for _, r := range lowered.Routines {
		for _, b := range r.Blocks {
			require.NoError(t, graphpasses.Run(b.Graph, graphpasses.Default(), nil))
			hasFloats := slices.ContainsFunc(b.Graph.Nodes, func(n opgraph.Node) bool { return n.Type.IsFloat() || n.Op == opgraph.FloatToInt })
			for _, n := range b.Graph.Nodes {
				if ir.IsDivision(n.Op) && !hasFloats {
					_, isLiteral := b.Graph.Literal(n.Args[1])
					require.True(t, isLiteral, "%s divides by a variable", b.Graph.Name)
				}
				_, hasPredicate := n.Predicate()
				require.False(t, n.Op == opgraph.Output && hasPredicate, b.Graph.Name)
			}
		}
		graphpasses.PruneRoutine(r.Routine)
	}
	want, got := &recorder{inputs.Clone(), map[touch]bool{}, true}, &recorder{inputs.Clone(), map[touch]bool{}, false}
	want.run(t, written.Program(), nil)
	_, err = lowered.Host.Run(t.Context(), got.Set, got.launcher(t, lowered))
	require.NoError(t, err)
	require.Nil(t, got.Difference(want.Set))

	host, err := ir.Parse("host", lowered.Host.IR())
	require.NoError(t, err)
	got.Set = inputs.Clone()
	got.run(t, host, got.launcher(t, lowered))
	for x := range got.touches {
		require.True(t, want.vouchesFor(x), "the kernel as written gives no right to %+v", x)
	}
	return lowered, nil
}

func TestRandomKernelsKeepToTheLimits(t *testing.T) {
	for seed := range *limitedKernels {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			c := caseOf(gen.New(seed))
			for set := 0; set < len(c.Data); set++ {
				written, err := frontend.Compile(c.Sources, frontend.Options{})
				require.NoError(t, err)
				inputs, err := kerneltest.FromJSON(t, written, c.Data[set])
				require.NoError(t, err)
				_, err = lowerAndWatch(t, written, inputs, frontend.Plan{Limits: allLimits, HasRoutines: set == 0 || seed%2 == 0})
				if _, isRefusal := pragmaRefusal(err); isRefusal {
					for i := range c.Sources {
						c.Sources[i].Text = strings.ReplaceAll(c.Sources[i].Text, "#pragma", "//")
					}
					set--
					continue
				}
				require.NoError(t, err)
			}
		})
	}
}

// Each case starts with lines of data, and shows the accesses of each block. "if" marks one with a predicate.
func TestKernelsThatTemptLowering(t *testing.T) {
	filetest.Run(t, "testdata/limits/cases.txtar", func(t *testing.T, _, c string) string {
		written := kerneltest.Compile(t, c)
		var text strings.Builder
		for line := range strings.Lines(c) {
			json, isData := strings.CutPrefix(line, "// ")
			if !isData {
				continue
			}
			inputs, err := kerneltest.FromJSON(t, written, json)
			require.NoError(t, err)
			for _, hasRoutines := range []bool{false, true} {
				lowered, err := lowerAndWatch(t, written, inputs, frontend.Plan{Limits: allLimits, HasRoutines: hasRoutines})
				require.NoError(t, err)
				text.Reset()
				describe(&text, lowered)
			}
		}
		return text.String()
	})
}

func describe(text *strings.Builder, lowered *frontend.Lowered) {
	for _, r := range lowered.Routines {
		text.WriteString("routine\n")
		for _, b := range r.Blocks {
			var accesses []string
			for _, n := range b.Graph.Nodes {
				if _, hasPredicate := n.Predicate(); hasPredicate {
					accesses = append(accesses, fmt.Sprintf("%s %s if", n.Op, n.Array))
				} else if n.Op.Class() == opgraph.ClassMemory {
					accesses = append(accesses, fmt.Sprintf("%s %s", n.Op, n.Array))
				}
			}
			if b.IsLoop || accesses != nil {
				fmt.Fprintln(text, " ", strings.TrimSpace(b.Graph.Name+": "+strings.Join(accesses, ", ")))
			}
		}
	}
}
