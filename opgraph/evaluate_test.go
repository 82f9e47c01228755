package opgraph_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/internal/testkit/graphtest"
	"cgramap/opgraph"
)

func launchWith(trips int, elements ...opgraph.Word) opgraph.Launch {
	memory := &opgraph.Memory{}
	memory.Add("other", opgraph.I32, 1)
	memory.Elements(memory.Add("a", opgraph.I32, len(elements))).SetWords(elements)
	return opgraph.Launch{Memory: memory, LiveIns: map[string]opgraph.Word{"p": 300}, Trips: trips}
}

func TestValuesByIteration(t *testing.T) {
	for listing, want := range map[string][]opgraph.Word{
		"v = add v@1:1 v@2:0,1":                             {1, 2, 3, 5, 8},
		"v = mov v@3:4,$p,6":                                {4, 300, 6, 4, 300},
		"v = mov.u8 $p":                                     {44, 44, 44, 44, 44},
		"i = add i@1:0 1; v = phi i w@2; w = mul v 10":      {1, 2, 10, 20, 100},
		"i = add i@1:0 1; v = load[a] i":                    {20, 30, 10, 20, 30},
		"i = add i@1:0 1; odd = and i 1; v = load[a] 0 odd": {10, 0, 10, 0, 10},
		"v = load[a] 0; n = add v 1; s = store[a] 0 n":      {10, 11, 12, 13, 14},
		"v = load[a] 0; s = store[a] 0 7; s -> v@0":         {7, 7, 7, 7, 7},
		"v = add v@1:0 1; last = eq v 3; e = exit last":     {1, 2, 3},
	} {
		require.Equal(t, want, graphtest.Run(t, graphtest.Build(t, listing), launchWith(5, 10, 20, 30)).Values["v"], listing)
	}
}

func TestOutcome(t *testing.T) {
	g := graphtest.Build(t, "i = add i@1:0 1; early = slt i 3; o = output.i32 i early; never = output.i32 i 0; s = store[a] i i; stop = exit 1@3:0")
	trace := graphtest.Run(t, g, launchWith(9, 0, 0, 0))
	require.Equal(t, opgraph.Outcome{Outputs: map[string]opgraph.Word{"o": 2}, Trips: 4}, trace.Outcome)
	require.Equal(t, launchWith(0, 3, 4, 2).Memory.Words(), trace.Memory)
	require.Equal(t, opgraph.Outcome{Outputs: map[string]opgraph.Word{}}, graphtest.Run(t, g, launchWith(0, 0)).Outcome)
}

func TestOffsetsAndEmptyArrays(t *testing.T) {
	g := graphtest.Read(t, `k [opcode=const, value=2]; v [opcode=load, memory=a, offset="$p"]; k -> v`)
	require.Equal(t, []opgraph.Word{30}, graphtest.Run(t, g, launchWith(1, 10, 20, 30, 40)).Values["v"])
	require.Equal(t, []opgraph.Word{0}, graphtest.Run(t, g, launchWith(1)).Values["v"])
}

func TestIncompleteLaunch(t *testing.T) {
	_, err := graphtest.Build(t, "v = load[b] 0").Evaluate(launchWith(1), nil)
	require.ErrorContains(t, err, `no array "b"`)
	_, err = graphtest.Build(t, "v = mov v@1:$q").Evaluate(launchWith(1), nil)
	require.ErrorContains(t, err, `no live-in "q"`)
}

func TestVerifyNamesTheFault(t *testing.T) {
	const x, sum = 0, 2
	for want, damage := range map[string]func(g *opgraph.Graph){
		"has no name":                     func(g *opgraph.Graph) { g.Nodes[x].Name = "" },
		"another node has this name":      func(g *opgraph.Graph) { g.Nodes[sum].Name = "x" },
		"no opcode number 0":              func(g *opgraph.Graph) { g.Nodes[x].Op = 0 },
		"no type number 99":               func(g *opgraph.Graph) { g.Nodes[x].Type = 99 },
		"add does not work in type f64":   func(g *opgraph.Graph) { g.Nodes[sum].Type = opgraph.F64 },
		"needs an array":                  func(g *opgraph.Graph) { g.Nodes[x].Array = "" },
		"only a load or a store":          func(g *opgraph.Graph) { g.Nodes[sum].Offset.Word = 1 },
		"add takes 2 operands, not 0":     func(g *opgraph.Graph) { g.Nodes[sum].Args = nil },
		"operand 1 is node number 9":      func(g *opgraph.Graph) { g.Nodes[sum].Args[1].Node = 9 },
		"distance 2 but 1 initial values": func(g *opgraph.Graph) { g.Nodes[sum].Args[0].Distance = 2 },
		"joins node numbers 0 and 9":      func(g *opgraph.Graph) { g.Orders = []opgraph.Order{{To: 9}} },
		"distance 0: x -> sum -> x":       func(g *opgraph.Graph) { g.Orders = []opgraph.Order{{From: sum, To: x}} },
	} {
		g := graphtest.Build(t, "x = load[a] 0; sum = add sum@1:0 x")
		damaged := g.Clone()
		damage(damaged)
		require.ErrorContains(t, damaged.Verify(), want)
		require.NoError(t, g.Verify(), "a clone shares nothing")
	}
}

func TestRemoveRenumbersEdges(t *testing.T) {
	g := graphtest.Build(t, "gone = input; x = input; o = output x; gone -> x@0; o -> x@1")
	g.Remove([]bool{true, false, false})
	graphtest.RequireListing(t, "x = input; o = output x; o -> x@1", g)
}

func TestNamerAvoidsNamesInUse(t *testing.T) {
	newName := graphtest.Build(t, "x_2 = input").Namer()
	require.Equal(t, []string{"x_1", "x_3"}, []string{newName("x"), newName("x")})
}
