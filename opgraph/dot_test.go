package opgraph_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cgramap/internal/diag"
	"cgramap/internal/testkit/graphtest"
	"cgramap/opgraph"
	"cgramap/opgraph/passes"
)

func requireRoundTrip(t require.TestingT, g *opgraph.Graph) {
	back, err := opgraph.ReadDOT("back.dot", g.DOT(), 99)
	require.NoError(t, err)
	require.Equal(t, g.Name, back.Name)
	require.Equal(t, g.Nodes, withoutLines(back).Nodes)
	require.ElementsMatch(t, g.Orders, back.Orders)
}

func withoutLines(g *opgraph.Graph) *opgraph.Graph {
	for i := range g.Nodes {
		g.Nodes[i].Line = 0
	}
	return g
}

func TestDOTRoundTrips(t *testing.T) {
	graphtest.ForRandomGraphs(t, func(t *rapid.T, c graphtest.Case) { requireRoundTrip(t, c.Graph) })
}

func TestDOTRoundTripsAnyName(t *testing.T) {
	awkward := rapid.SampledFrom([]string{"node", "Strict", `a\`, `"`, "a b", " a", "n2", "1x", "-", "%41", "a,b", "\n\tn1", "\ufffd", "\xff\x00", "$", "<b>", "//"})
	names := rapid.OneOf(awkward, rapid.StringN(1, 6, -1))
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.SliceOfNDistinct(names, 2, 2, rapid.ID).Draw(t, "names")
		requireRoundTrip(t, &opgraph.Graph{Name: name[0], Nodes: []opgraph.Node{
			{Name: name[0], Op: opgraph.LiveIn, Value: opgraph.Immediate{LiveIn: name[1]}},
			{Name: name[1], Op: opgraph.Load, Array: "[" + name[0] + "]", Offset: opgraph.Immediate{LiveIn: name[0]}, Args: []opgraph.Operand{
				{Node: 0, Distance: 2, Init: []opgraph.Immediate{{LiveIn: name[0]}, {LiveIn: name[1]}}},
			}},
		}})
	})
}

func TestDOTRoundTripsAnEmptyGraph(t *testing.T) {
	requireRoundTrip(t, &opgraph.Graph{Name: "idle"})
}

func TestDOTKeepsEveryBitOfAFloat(t *testing.T) {
	for _, bits := range []opgraph.Word{0x7fc0_0001, 0x8000_0000, 1, opgraph.Word(math.Float32bits(0.1))} {
		requireRoundTrip(t, &opgraph.Graph{Name: "g", Nodes: []opgraph.Node{{Name: "k", Op: opgraph.Const, Form: opgraph.Form{Type: opgraph.F32}, Value: opgraph.Immediate{Word: bits}}}})
	}
}

func TestDOTText(t *testing.T) {
	require.Equal(t, `digraph test {
  x [memory=a,opcode=load,type=u8];
  k_x0 [opcode=livein,type=i32,value="$p"];
  sum [opcode=add,type=i32];
  x -> sum [operand=1];
  k_x0 -> x [operand=0];
  sum -> sum [distance=2,init="0,1",operand=0];
  sum -> x [distance=1,kind=order,style=dashed];
}
`, graphtest.Build(t, "x = load.u8[a] $p; sum = add sum@2:0,1 x; sum -> x@1").DOT())
}

func TestAnOutputBetweenTwoDialectsIsRefused(t *testing.T) {
	const text = "digraph g { k [opcode=const, const_value=7]; x [opcode=load, memory=a]\no [opcode=output]; k -> o; x -> o }"
	_, err := opgraph.ReadDOT("g.dot", text, 1)
	require.ErrorContains(t, err, `g.dot:2: node "o": an output of two operands`)
	g, err := opgraph.ReadDOT("g.dot", strings.Replace(text, "x -> o", "x -> o [operand=pred]", 1), 1)
	require.NoError(t, err)
	require.Equal(t, 1, graphtest.Count(g, opgraph.Output))
}

var dialectExamples = []struct{ name, statements, want string }{
	{"CGRA-ME", `
		zero [opcode=const, constVal="0"]; one [opcode=CONST, constVal="1", bitwidth=32]; four [opcode=const, constVal="4"]
		base [opcode=input]; bb0 [opcode=input]; bb1 [opcode=input]
		i [opcode=phi]; next [opcode=add]; bytes [opcode=mult]; at [opcode=gep]
		x [opcode=load, memName="a"]; s [opcode=store, memName="a"]
		done [opcode=icmp, bitwidth=1]; b [opcode=br]; o [opcode=output]
		next -> i [operand=any2input]; zero -> i [operand=any2input]
		i -> next [operand=any2input]; one -> next [operand=any2input]
		four -> bytes [operand=RHS]; i -> bytes [operand=LHS]
		base -> at [operand=any2input]; bytes -> at [operand=any2input]
		at -> x [operand=addr]; done -> s [operand=pred]; x -> s [operand=data]; at -> s [operand=addr]
		next -> done [operand=LHS]; four -> done [operand=RHS]
		bb1 -> b [operand=branch_false]; bb0 -> b [operand=branch_true]; done -> b [operand=branch_cond]
		x -> o; s -> x [kind=alias, dist=2]`,
		`base = input; bb0 = input; bb1 = input; i = phi 0 next@1; next = add i 1; bytes = mul i 4; at = add base bytes
		x = load[a] at; s = store[a] at x done; done = eq next 4; b = br done bb0 bb1; o = output x; s -> x@2`},
	{"CGRA-ME's conversions", `
		x [opcode=input]; t [opcode=trunc, bitwidth=8]; z [opcode=zext]; s [opcode=sext, bitwidth=64]
		f [opcode=int2fp]; r [opcode=sqrt]; n [opcode=fp2int]; m [opcode=nop]
		x -> t -> z -> f -> r -> n -> m; t -> s`,
		"x = input; t = cast.i8.i32 x; z = cast.i32.u8 t; s = cast.i64.i8 t; f = int2fp.f32.i32 z; r = sqrt.f32 f; n = fp2int.i32.f32 r; m = mov n"},
	{"CGRA-ME's select", `
		node [opcode=input] c; a; b; s [opcode=select]; b -> s [operand=RHS]; c -> s [operand=pred]; a -> s [operand=LHS]`,
		"c = input; a = input; b = input; s = select c a b"},
	{"phi off any cycle", `
		k [opcode=const, value=1]; x [opcode=load]; p [opcode=phi]; k -> x; x -> p [operand=LHS]; k -> p [operand=RHS]`,
		"x = load[x] 1; p = phi 1 x@1"},
	{"phi with a computed first value", `
		n [opcode=mov]; k [opcode=const, value=1]; x [opcode=load]; p [opcode=phi]; k -> x; n -> p; x -> p; p -> n`,
		"n = mov p; x = load[x] 1; p = phi x n@1"},
	{"phi with its first value on the edge", `p [opcode=phi]; p -> p [distance=1, init=4]`, "p = phi 4 p@1:4"},
	{"GenMap", `
		"IN_%1" [type=input] # a comment
		"8" [type=const, datatype=int, value=8]; a [type=op, opcode=SR]; b [type=op, opcode=GT]; out [type=output]
		"8" -> a [operand=1]; "IN_%1" -> a; a -> b; "8" -> b; b -> out`,
		"IN_%1 = input; a = lshr IN_%1 8; b = slt 8 a; out = output b"},
	{"output of an address and a value", `
		k [opcode=const, const_value=" 7"]; x [opcode=input]; o [opcode=output]; k -> o [operand=0]; x -> o [operand=1]`,
		"x = input; o = store[o] 7 x"},
	{"output of an address and a value, without a constant", `
		x [opcode=input]; c [opcode=icmp]; o [opcode=output]; x -> c; x -> c; x -> o [operand=0]; c -> o [operand=1]`,
		"x = input; c = eq x x; o = store[o] x c"},
	{"output with a numbered predicate", `
		x [opcode=input]; p [opcode=input]; o [opcode=output]; p -> o [operand=1]; x -> o [operand=0]`,
		"x = input; p = input; o = output x p"},
	{"output with a predicate in the file's order", `
		x [opcode=input]; k [opcode=const, value=1]; o [opcode=output]; x -> o; k -> o`,
		"x = input; o = output x 1"},
	{"output with a predicate", `
		x [opcode=input]; o [opcode=output]; x -> o [operand=pred]; x -> o`,
		"x = input; o = output x x"},
	{"edge that closes a cycle", `
		a [opcode=mov]; b [opcode=mov]; c [opcode=mov]; c -> a [init=1]; b -> c; a -> b`,
		"a = mov c@1:1; b = mov a; c = mov b"},
	{"floats spread to their neighbours", `
		k [opcode=const, value=2]; at [opcode=input]; x [opcode=load]; m [opcode=fmul, type=double]; o [opcode=output]
		at -> x -> m -> o; k -> m`,
		"at = input; x = load.f64[x] at; m = fmul.f64 x 2; o = output.f64 m"},
	{"subgraphs, ports and defaults", `
		rankdir=LR; graph [splines=true]
		subgraph cluster_in { node [opcode=input]; a; b }
		s [opcode=sub, color=red, label=<<b>s</b>>]; edge [operand=0]
		{ edge [operand=1]; a:out -> s:in:n } b -> s; s -> { o [opcode=output]; p [opcode=output] }`,
		"a = input; b = input; s = sub b a; o = output s; p = output s"},
	{"arrays of their own", `
		k [opcode=const, value=0]; a [opcode=load]; b [opcode=load, memory=a]; k -> {a b}`,
		"a = load[a_1] 0; b = load[a] 0"},
}

func TestDialects(t *testing.T) {
	for _, example := range dialectExamples {
		t.Run(example.name, func(t *testing.T) { graphtest.RequireListing(t, example.want, graphtest.Read(t, example.statements)) })
	}
}

func TestSpellingsOfOneFile(t *testing.T) {
	const plain = "digraph g {\nk [opcode=const, value=10];\nx [opcode=add, type=u8];\nk -> x [operand=1];\nx -> x [operand=0, distance=1, init=3];\n}\n"
	for name, replacements := range map[string][]string{
		"CRLF":        {"\n", "\r\n"},
		"CR":          {"\n", " // note\r"},
		"letter case": {"opcode=add", "OpCode=ADD", "u8", "U8", "digraph", "DIGRAPH", "operand", "Operand"},
		"quotes":      {"x", `"x"`, "=1,", `=" 1 ",`, "opcode", `"opcode"`},
		"comments":    {";", "; /* x -> k */ /* ; */ # k\n", "}\n", "} // end"},
		"separators":  {";", "", ",", ";", " [", "\t["},
		"strict":      {"digraph", "strict digraph"},
		"numbers":     {"10", `"0xA"`, "=3", "=3.0"},
		"Latin-1":     {"]", ", label=\"caf\xe9 \ufffd\"] /* \xe9 */ // \xe9\n", "k", "k\xe9"},
		"joined":      {"add", `"a" + /* */ "d"+"d"`, "const", "\"con\\\nst\""},
		"HTML":        {"]", `, label=<<b>"<!-- <i> --></b>>]`},
		"keywords":    {"digraph g {", "sTrict dIgraph g { nOde [shape=box]; cgramap_version=1"},
		"blanks":      {" ", "\u00a0", "\n", "\f\n\n"},
	} {
		g, err := opgraph.ReadDOT("g.dot", strings.NewReplacer(replacements...).Replace(plain), 1)
		require.NoError(t, err, name)
		graphtest.RequireListing(t, "x = add.u8 x@1:3 10", g)
	}
}

func TestListsAndSubgraphsMeanWhatTheyDoInGraphviz(t *testing.T) {
	want := graphtest.Read(t, "a [opcode=input]; b [opcode=input]; s [opcode=sub]; a -> s; b -> s")
	for _, statements := range []string{
		"a, b [opcode=input] s [opcode=sub] a, b -> s",
		"node [opcode=input] a b s [opcode=sub] {a {b a}} -> s:in:n",
		"subgraph ins { node [opcode=input] a } subgraph ins { b } s [opcode=sub] subgraph ins {} -> s",
		"subgraph ins { empty=true } node [opcode=input] subgraph ins { a b } { edge [distance=1] } s [opcode=sub] a -> s b -> s",
	} {
		require.Equal(t, want.DOT(), graphtest.Read(t, statements).DOT(), statements)
	}
}

func numbered(format string, count int) string {
	var b strings.Builder
	for i := range count {
		fmt.Fprintf(&b, format, i)
	}
	return b.String()
}

func TestDOTPastALimitIsRefused(t *testing.T) {
	for want, statements := range map[string]string{
		"limit of 32 MB":                  strings.Repeat(" ", 32<<20),
		"limit of 2000000 names":          strings.Repeat("a;", 1_000_001),
		"limit of 100000 nodes":           numbered("n%d ", 100_001),
		"limit of 250000 edges":           "{" + numbered("a%d ", 501) + "} -> {" + numbered("b%d ", 500) + "}",
		"limit of 64 attributes":          "a [" + numbered("k%d=1 ", 65) + "]",
		"defaults and subgraphs written":  "node [label=" + strings.Repeat("x", 1<<16) + "]" + numbered("n%d ", 600),
		"limit of 65536 bytes":            strings.Repeat("x", 1<<17),
		"limit of 2000 arrays":            numbered("n%d [opcode=load] ", 2001),
		"nest more than 100 deep":         strings.Repeat("{", 1<<20),
		"more than the limit of 262144":   "node [opcode=mov] edge [distance=1024]" + numbered("n%d -> n%[1]d ", 257),
		"this is a file of version 2, an": "cgramap_version=2; a [opcode=novelty]",
	} {
		_, err := opgraph.ReadDOT("big.dot", "digraph {"+statements+"}", 1)
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, err, "big.dot:")
	}
}

// FuzzReadDOT holds that whatever is read can be written, read again and run.
func FuzzReadDOT(f *testing.F) {
	for _, example := range dialectExamples {
		f.Add("digraph {" + example.statements + "}")
	}
	f.Add(`strict digraph "g" + "h" { node [opcode=add] subgraph s { a, b } -> c:p [init="$n" distance=1 label=<<b>>] /* */ }`)
	f.Fuzz(func(t *testing.T, text string) {
		g, err := opgraph.ReadDOT("f.dot", text, 1)
		if err != nil {
			require.ErrorContains(t, err, "f.dot:")
			return
		}
		requireRoundTrip(t, withoutLines(g))
		graphtest.RequireSameMeaning(t, g, cleaned(t, g), g.SeededLaunch(1, 3))
	})
}

func TestBadDOT(t *testing.T) {
	// Each text continues line 4 of a graph.
	const start = "// n -> x\ndigraph g { /* x\n*/ x [opcode=input]; n [opcode=add]\n"
	for text, want := range map[string]string{
		`m [opcode=mull]`:                                   `node "m": unknown opcode "mull"`,
		`x -> m`:                                            `node "m": it has no opcode`,
		`"" [opcode=add]`:                                   "its name is empty",
		`m [opcode=add, type=i33]`:                          `unknown type "i33"`,
		`m [opcode=add, type=f32]`:                          "add does not work in type f32",
		`m [opcode=add, bitwidth=128]`:                      "from 1 to 64",
		`m [opcode=const, value=ten]`:                       `"ten" is not a value of type i32`,
		`m [opcode=const, type=u8, value=256]`:              "256 does not fit type u8",
		`m [opcode=const, value=99999999999999999999]`:      "is not a value",
		`m [opcode=load, offset=near]`:                      "offset:",
		`m [opcode=cast, from=wide]`:                        `unknown type "wide"`,
		`x -> n [operand=2]`:                                "there is no operand 2",
		`x -> n [operand=left]`:                             `unknown operand "left"`,
		`x -> n [operand=0]; n -> n [operand=0]`:            `operand 0 already comes from "x"`,
		`x -> n; x -> n; x -> n`:                            "add takes 2 operands, but 3 edges enter it",
		`x -> n [distance=-1]`:                              "from 0 to 1024",
		`x -> n [distance=99999999999]`:                     "from 0 to 1024",
		`x -> n [init=1]`:                                   "an initial value but no distance",
		`x -> n [distance=3, init="1,2"]`:                   "distance 3 but 2 initial values",
		`x -> n [distance=1, init=one]`:                     "init:",
		`x -> n [kind=ordre]`:                               `did you mean "order"?`,
		`m [opcode=mov]; m -> m [distance=0]`:               "cycle of distance 0: m -> m",
		`x -- n`:                                            "the edge is undirected",
		`x [label="open]`:                                   `this " is never closed`,
		`x /* open`:                                         "this comment is never closed",
		`x [weight=+1]`:                                     "unexpected '+'",
		`x [opcode input]`:                                  `expected "=", not "input"`,
		`x -> [operand=0]`:                                  "not valid DOT",
		strings.Repeat("{", 200) + strings.Repeat("}", 200): "nest more than",
	} {
		_, err := opgraph.ReadDOT("bad.dot", start+text+"\n}", 1)
		var fault *diag.Error
		require.ErrorAs(t, err, &fault, text)
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, err, "bad.dot:4:")
		require.NotEmpty(t, fault.Hint, text)
	}
	for text, want := range map[string]string{
		" \n":                     "the file is empty",
		"digraph {}":              "no nodes",
		"graph { a -- b }":        "undirected",
		"graph { a -> b }":        "undirected",
		"digraph {a} digraph {b}": "holds 2 graphs",
		"digraph { a [opcode=add": "not valid DOT",
		"\x00\xff":                "not valid DOT",
	} {
		_, err := opgraph.ReadDOT("bad.dot", text, 1)
		require.ErrorContains(t, err, want)
	}
}

func TestDamagedDOTGivesAValidGraphOrAnError(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := strings.Fields(rapid.SampledFrom(dialectExamples).Draw(t, "example").statements)
		position := rapid.IntRange(0, len(words)-1)
		for range rapid.IntRange(1, 3).Draw(t, "changes") {
			words[position.Draw(t, "to")] = words[position.Draw(t, "from")]
		}
		g, err := opgraph.ReadDOT("damaged.dot", "digraph {"+strings.Join(words, "\n")+"\n}", 1)
		if err != nil {
			require.ErrorContains(t, err, "damaged.dot:")
			return
		}
		graphtest.RequireSameMeaning(t, g, cleaned(t, g), g.SeededLaunch(1, 3))
	})
}

func TestSeededValuesFollowNamesNotPositions(t *testing.T) {
	lines := []string{"k [opcode=const]", "x [opcode=load]", "y [opcode=load]", "in [opcode=input]", "sum [opcode=add]", "m [opcode=mul]",
		"k -> x", "in -> y", "x -> sum [operand=0]", "sum -> sum [operand=1]", "y -> m [operand=1]"}
	run := func(seed uint64) map[string][]opgraph.Word {
		g, err := opgraph.ReadDOT("g.dot", "digraph {"+strings.Join(lines, ";")+"}", seed)
		require.NoError(t, err)
		return graphtest.Run(t, g, g.SeededLaunch(seed, 4)).Values
	}
	forward := run(1)
	slices.Reverse(lines)
	require.Equal(t, forward, run(1))
	require.NotEqual(t, forward, run(2))
}

func cleaned(t require.TestingT, g *opgraph.Graph) *opgraph.Graph {
	defaults := passes.Default()
	g = g.Clone()
	require.NoError(t, passes.Run(g, defaults, nil))
	return g
}

func TestMain(m *testing.M) { graphtest.Main(m) }
