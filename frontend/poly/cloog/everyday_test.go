package cloog

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/frontend/poly"
	"cgramap/frontend/poly/scan"
)

var update = flag.Bool("update", false, "rewrite the golden file")

// nests are what loop transformations ask for. A statement is its iterators, its domain, and its scattering dimensions,
// each an affine form or, for a tile, one over a size. The parameters are m and n.
var nests = []struct {
	name, context string
	statements    []string
}{
	{"interchange", "1<=m 1<=n", []string{"i j; 0<=i<=m-1 0<=j<=n-1; 0 j 0 i 0"}},
	{"interchange of a triangle", "", []string{"i j; 0<=i<=n-1 0<=j<=i; 0 j 0 i 0"}},
	{"skew", "1<=m 1<=n", []string{"i j; 0<=i<=m-1 0<=j<=n-1; 0 i+j 0 j 0"}},
	{"tiles that divide", "", []string{"i j; 0<=i<=15 0<=j<=3; 0 i/4 0 j/4 0 i 0 j"}},
	{"tiles of a triangle", "", []string{"i j; 0<=i<=n-1 0<=j<=i; 0 i/4 0 j/4 0 i 0 j"}},
	{"skewed tiles", "1<=m 3<=n", []string{"i j; 0<=i<=m-1 1<=j<=n-2; i/4 i+j/4 i i+j"}},
	{"tile inside its point", "", []string{"i; 0<=i<=n-1; i i/4"}},
	{"fusion", "", []string{"i; 0<=i<=m-1; 0 i 0", "i; 0<=i<=n-1; 0 i 1"}},
	{"fusion with a shift", "2<=n", []string{"i; 0<=i<=n-1; 0 i 0", "i; 0<=i<=n-1; 0 i+1 1"}},
	{"distribution", "", []string{"i; 0<=i<=n-1; 0 i 0 0", "i j; 0<=i<=n-1 0<=j<=i-1; 1 i 0 j"}},
	{"imperfect nest", "", []string{"i; 0<=i<=n-1; i 0 0", "i j; 0<=i<=n-1 0<=j<=m-1; i 1 j", "i; 0<=i<=n-1; i 2 0"}},
	{"triangular solver", "", []string{"i j; 0<=i<=n-1 0<=j<=i-1; i 0 j", "i; 0<=i<=n-1; i 1 0"}},
	{"two triangles", "2<=n", []string{"i j; 0<=i<=n-1 0<=j<=i-1; i 0 j", "i j; 0<=i<=n-1 i+1<=j<=n-1; i 1 j"}},
	{"peeled first value", "1<=n", []string{"i j; 0<=i<=n 0<=j<=i-1; i 0 j", "i; 0<=i<=n; i 1 0", "i; n<=i<=n; i 2 0"}},
	{"tiled product", "1<=m 1<=n", []string{
		"i j; 0<=i<=m-1 0<=j<=n-1; 0 i/4 0 j/4 0 0 0 i 0 j 0 0",
		"i j k; 0<=i<=m-1 0<=j<=n-1 0<=k<=29; 0 i/4 0 j/4 1 k/4 0 i 0 j 0 k",
	}},
	{"tiled imperfect nest", "1<=m 1<=n", []string{
		"i j; 0<=i<=m-1 0<=j<=n-1; i/4 j/4 i j 0 0", "i j k; 0<=i<=m-1 0<=j<=n-1 0<=k<=i-1; i/4 j/4 i j 1 k",
	}},
	{"tiled fusion", "", []string{"i; 0<=i<=17; i/4 i 0", "i; 1<=i<=16; i/4 i 1"}},
	{"unroll and jam", "1<=m 1<=n", []string{"i j; 0<=i<=m-1 0<=j<=n-1; i/2 j i"}},
	{"strides", "", []string{"i; 0<=i<=n; 4i+1", "i; 0<=i<=n; 6i+4n+3"}},
}

var termPattern = regexp.MustCompile(`([+-]?)(\d*)([a-z]?)`)

func nest(context string, statements []string) *File {
	f := &File{Problem: scan.Problem{Parameters: 2, Levels: len(strings.Fields(strings.Split(statements[0], ";")[2]))}}
	f.names = identifiers([]nameList{{[]string{"m", "n"}, 2, parameterName}, {nil, f.Levels, levelName}, {nil, 3, iteratorName}})
	form := func(text string) (a poly.Affine) {
		for _, term := range termPattern.FindAllStringSubmatch(text, -1) {
			n, err := strconv.ParseInt(term[1]+term[2], 10, 64)
			if err != nil {
				n, _ = strconv.ParseInt(term[1]+"1", 10, 64)
			}
			a = a.Plus(poly.Variable(slices.Index(f.names, term[3])).Times(n))
		}
		return a
	}
	chains := func(text string) (p poly.Polyhedron) {
		for chain := range strings.FieldsSeq(text) {
			for sides := strings.Split(chain, "<="); len(sides) > 1; sides = sides[1:] {
				p = p.And(poly.Where(form(sides[1]).Minus(form(sides[0]))))
			}
		}
		return p
	}
	f.Context = chains(context)
	for _, text := range statements {
		parts := strings.Split(text, ";")
		var function poly.Polyhedron
		for level, dimension := range strings.Fields(parts[2]) {
			value, size, _ := strings.Cut(dimension, "/")
			n := max(form("0"+size).At(0), 1)
			offset := form(value).With(3+level, -n)
			function = function.And(poly.Where(offset, poly.Constant(n-1).Minus(offset)))
		}
		f.Statements = append(f.Statements,
			scan.Statement{Iterators: len(strings.Fields(parts[0])), Domain: poly.Set{chains(parts[1])}, Scattering: poly.Set{function}})
	}
	return f
}

func TestEverydayNestsGiveCleanCode(t *testing.T) {
	const golden = "testdata/everyday.txt"
	var got strings.Builder
	var programs []program
	for _, n := range nests {
		f := nest(n.context, n.statements)
		code, err := scan.Generate(f.Problem)
		require.NoError(t, err)
		text := f.C(code)
		got.WriteString("// " + n.name + "\n" + text[strings.Index(text, "void scan"):] + "\n")
		programs = append(programs, program{n.name, f.Problem, text})
	}
	if *update {
		require.NoError(t, os.WriteFile(golden, []byte(got.String()), 0o600))
	}
	want, err := os.ReadFile(golden)
	require.NoError(t, err)
	require.Equal(t, string(want), got.String())
	check(t, programs, 6, 9)
}

// hasInvariantGuard reports whether an innermost loop tests what does not depend on its variable.
// v is the variable of the innermost loop that the code lies in, or 0.
func hasInvariantGuard(code []scan.Node, v int) bool {
	isInvariant := func(c scan.Condition) bool {
		sum, isSum := c.Value.(scan.Sum)
		return v > 0 && (!isSum || sum.Affine.At(v) == 0)
	}
	return slices.ContainsFunc(code, func(node scan.Node) bool {
		switch node := node.(type) {
		case *scan.Loop:
			if scan.Measure(node.Body).Loops == 0 {
				return hasInvariantGuard(node.Body, node.Var)
			}
			return hasInvariantGuard(node.Body, 0)
		case *scan.Guard:
			return slices.ContainsFunc(node.Conditions, isInvariant) || hasInvariantGuard(node.Body, v)
		}
		return false
	})
}

func TestEverydayInnermostLoopsHaveNoInvariantGuard(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	for range 500 {
		var statements []string
		order := pick("i %s j", "j %s i", "i+j %s j", "i %s i+j", "i/4 j/4 i %s j", "j/3 i %s j", "i/2 %s j i", "i/4 i+j/4 i %s j")
		for s := range 1 + r.IntN(3) {
			domain := pick("0", "1") + "<=i<=" + pick("n", "n-1", "m", "9") + " " + pick("0", "1", "i", "i+1") + "<=j<=" + pick("n", "m-1", "i", "i-1", "9")
			statements = append(statements, fmt.Sprintf("i j; %s; %s "+order+" %d", domain, pick("0", "0", "0", "1"), pick("0", "0", "1"), s))
		}
		code, err := scan.Generate(nest(pick("", "1<=m 1<=n"), statements).Problem)
		require.NoError(t, err)
		if hasInvariantGuard(code, 0) {
			t.Errorf("%q", statements)
		}
	}
}

func BenchmarkEverydayNests(b *testing.B) {
	for _, n := range nests {
		b.Run(n.name, func(b *testing.B) {
			f := nest(n.context, n.statements)
			for b.Loop() {
				_, _ = scan.Generate(f.Problem)
			}
		})
	}
}
