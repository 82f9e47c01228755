package libm

import (
	"bytes"
	"encoding/binary"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/internal/testkit/outside"
)

var samples = flag.Int("samples", 4000, "random operands for each function")

type function struct {
	name   string
	unary  func(x float64) float64
	binary func(x, y float64) float64
}

var functions = []function{
	{"exp", Exp, nil}, {"log", Log, nil}, {"log2", Log2, nil}, {"log10", Log10, nil}, {"cbrt", Cbrt, nil},
	{"sinh", Sinh, nil}, {"cosh", Cosh, nil}, {"tanh", Tanh, nil}, {"sin", Sin, nil}, {"cos", Cos, nil}, {"tan", Tan, nil},
	{"asin", Asin, nil}, {"acos", Acos, nil}, {"pow", nil, Pow}, {"atan2", nil, Atan2}, {"hypot", nil, Hypot},
}

func (f function) of(operands [2]float64) float64 {
	if f.unary != nil {
		return f.unary(operands[0])
	}
	return f.binary(operands[0], operands[1])
}

// operands favours the places where a method changes or digits cancel. It makes the same on every system.
func operands(count int) [][2]float64 {
	random := rand.New(rand.NewPCG(1, 2))
	within := func(least, most int) float64 {
		return math.Ldexp(math.Float64frombits(random.Uint64()&(1<<63|(1<<52-1))|math.Float64bits(1)), least+random.IntN(most-least+1))
	}
	kinds := []func() float64{
		func() float64 { return within(-1074, 1023) },
		func() float64 { return within(-1074, -1015) },
		func() float64 { return within(-32, 10) },
		func() float64 { return within(-8, 3) },
		func() float64 { return within(-2, 0) },
		func() float64 { return 1 + within(-53, -5) },
		func() float64 { return float64(random.IntN(200) - 100) },
		func() float64 { return times(float64(random.IntN(1<<20)), math.Pi/2) },
		func() float64 { return []float64{709.5, -708.4, -744}[random.IntN(3)] + within(-3, 0) },
	}
	all := [][2]float64{{0x1.6ac5b262ca1ffp849, 1}} // the double nearest to a multiple of π/2
	for range count {
		kind := kinds[random.IntN(len(kinds))]
		x, y := kind(), kinds[random.IntN(len(kinds))]()
		switch random.IntN(4) {
		case 0:
			y = kind()
		case 1: // a power near the ends of the range
			x = math.Abs(x)
			if x != 0 && x != 1 {
				y = (730 - math.Abs(within(-2, 5))) / math.Copysign(Log(x), y)
			}
		}
		all = append(all, [2]float64{x, y})
	}
	return all
}

// The program gives each exact result as the double nearest to it, and the rest in units of that double's last place.
const reference = `#include <math.h>
#include <stdio.h>
static double in[2];
static void put(long double exact) {
	double near = exact, unit = fmax(ldexp(1, ilogb(near) - 52), 0x1p-1074);
	double out[2] = {near, isfinite(near) && near != 0 ? (exact - near) / unit : 0};
	fwrite(out, sizeof out, 1, stdout);
}
int main(void) {
	if (sizeof(long double) == sizeof(double)) return 0;
	while (fread(in, sizeof in, 1, stdin)) { %s }
}`

func TestErrorsAreWithinTheBound(t *testing.T) {
	outside.Need(t, "gcc")
	calls := ""
	for _, f := range functions {
		if f.unary != nil {
			calls += fmt.Sprintf("put(%sl(in[0]));", f.name)
		} else {
			calls += fmt.Sprintf("put(%sl(in[0], in[1]));", f.name)
		}
	}
	program := filepath.Join(t.TempDir(), "reference")
	gcc := exec.CommandContext(t.Context(), "gcc", "-o", program, "-xc", "-", "-lm")
	gcc.Stdin = strings.NewReader(fmt.Sprintf(reference, calls))
	log, err := gcc.CombinedOutput()
	require.NoError(t, err, "%s", log)
	all := operands(*samples)
	input, err := binary.Append(nil, binary.NativeEndian, all)
	require.NoError(t, err)
	run := exec.CommandContext(t.Context(), program)
	run.Stdin = bytes.NewReader(input)
	output, err := run.Output()
	require.NoError(t, err)
	if len(output) == 0 {
		t.Skip("long double is no wider than double here")
	}
	for i, f := range functions {
		worst := 0.0
		for j, in := range all {
			record := output[16*(j*len(functions)+i):]
			near, rest := math.Float64frombits(binary.NativeEndian.Uint64(record)), math.Float64frombits(binary.NativeEndian.Uint64(record[8:]))
			got, units := f.of(in), math.Abs(rest)
			if math.Float64bits(got) != math.Float64bits(near) && (!math.IsNaN(got) || !math.IsNaN(near)) {
				_, exponent := math.Frexp(near)
				units = math.Abs((got-near)/math.Ldexp(1, max(exponent-53, -1074)) - rest)
				require.True(t, units > 0 && units < 0.51, "%s%x is %x, not %x: %g units off", f.name, in, got, near, units)
			}
			worst = max(worst, units)
		}
		t.Logf("%s: at most %.4f units off", f.name, worst)
	}
}

func TestResultsThatADoubleHoldsAreExact(t *testing.T) {
	for n := -1074; n <= 1023; n++ {
		power := math.Ldexp(1, n)
		require.Equal(t, []float64{float64(n), power}, []float64{Log2(power), Pow(2, float64(n))})
		if n <= 1020 {
			require.Equal(t, 5*power, Hypot(3*power, -4*power))
		}
	}
	for n, power := 0.0, 1.0; n <= 22; n, power = n+1, power*10 {
		require.Equal(t, []float64{n, power}, []float64{Log10(power), Pow(10, n)})
	}
	for n := 1.0; n < 9000; n++ {
		require.Equal(t, []float64{-n, n, -n * n * n, n * n * n}, []float64{Cbrt(-n * n * n), Pow(n*n*n*n, 0.25), Pow(-n, 3), Pow(n*n, 1.5)})
	}
}

// The digest is that of the results on amd64, which the test of the errors holds against glibc.
func TestEverySystemGivesTheSameBits(t *testing.T) {
	digest := fnv.New64a()
	for _, in := range operands(4000) {
		for _, f := range functions {
			digest.Write(binary.BigEndian.AppendUint64(nil, math.Float64bits(f.of(in))))
		}
	}
	assert.Equal(t, "66e016411587b2c6", fmt.Sprintf("%x", digest.Sum64()))
}

// This finds on any processor what would change the bits on one that fuses, or for which Go has assembly.
func TestOnlyOperationsWithOneResultAreUsed(t *testing.T) {
	exact := strings.Fields("Abs Copysign FMA Float64bits Float64frombits Frexp Inf IsInf IsNaN Ldexp NaN Signbit Sqrt Trunc")
	names, err := filepath.Glob("*.go")
	require.NoError(t, err)
	files, products := token.NewFileSet(), []string{}
	for _, name := range names {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(files, name, nil, 0)
		require.NoError(t, err)
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.BinaryExpr:
				if node.Op == token.MUL {
					products = append(products, files.Position(node.Pos()).String())
				}
			case *ast.AssignStmt:
				assert.NotEqual(t, token.MUL_ASSIGN, node.Tok, files.Position(node.Pos()))
			case *ast.CallExpr:
				if callee, ok := node.Fun.(*ast.SelectorExpr); ok && fmt.Sprint(callee.X) == "math" {
					assert.Contains(t, exact, callee.Sel.Name, files.Position(node.Pos()))
				}
			}
		}
	}
	assert.Len(t, products, 1, "only times may multiply")
}

func BenchmarkFunctions(b *testing.B) {
	for _, f := range functions {
		b.Run(f.name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				f.of([2]float64{float64(i&1023+1) / 1024, 1.7})
			}
		})
	}
}
