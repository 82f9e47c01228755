package frontend_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/frontend/data"
	"cgramap/frontend/native"
	"cgramap/internal/testkit/gcctest"
	"cgramap/internal/testkit/kerneltest"
	"cgramap/opgraph"
)

// checkValues compares with gcc's build the CPU run and the lowered program, of a kernel and of the C printed for it.
func checkValues(t *testing.T, text string) *data.Set {
	t.Helper()
	_, out := newBatch(t).checkAgainstGCC(t, text, 0)
	printed, err := kerneltest.Compile(t, text).C()
	require.NoError(t, err)
	again := kerneltest.Compile(t, printed)
	require.JSONEq(t, string(out.JSON()), string(kerneltest.Run(t, again, kerneltest.Inputs(t, again)).JSON()))
	return out
}

const specialValues = "0.0, -0.0, NAN, -NAN, INFINITY, -INFINITY, 1, -1, 0.5, -0.5, 2, -2, 3, -3, 2.5, -1.5, MAX, -MAX, MIN, -MIN, MIN * EPSILON, -MIN * EPSILON"

// The kernel keeps a result that it was given if its own is near enough, so gcc's build gives ours back only if each is.
// A zero, an infinity, a NaN and every sign must be equal.
const libraryKernel = `#include <float.h>
#include <math.h>
#define MAX %[2]s_MAX
#define MIN %[2]s_MIN
#define EPSILON %[2]s_EPSILON
typedef %[1]s real;
static const real special[] = {%[3]s}, others[][2] = {%[4]s};
enum { S = sizeof special / sizeof *special, N = S * S + sizeof others / sizeof *others };
static int settle(real *kept, real own, int units) {
  real unit = fmax(fabs(own) * EPSILON, MIN * EPSILON);
  if (!units || !isfinite(own) || own == 0 || *kept == 0 || !(fabs(own - *kept) <= units * unit)) *kept = own;
  return !!signbit(own);
}
void kernel(%[5]s) {
  for (int i = 0; i < N; i++) {
    real x = i < S * S ? special[i / S] : others[i - S * S][0], y = i < S * S ? special[i %% S] : others[i - S * S][1], part;
    %[6]s
  }
}`

func TestTheMathLibraryAgreesWithGlibc(t *testing.T) {
	// By the units in the last place that glibc's error, as its manual gives it for x86-64, and ours may add up to.
	calls := map[int]string{
		0: "sqrt(x) fabs(x) floor(x) ceil(x) round(x) rint(x) nearbyint(x) trunc(x) fmod(x,y) fmin(x,y) fmax(x,y) copysign(x,y) lround(w) llround(w) lrint(w) llrint(w)" +
			" fdim(x,y) remainder(x,u) modf(x,&part)",
		1:  "exp(x) exp2(x) log(x) sin(x) cos(x) tan(x) asin(x) acos(x) atan(x) pow(x,y) hypot(x,y)",
		2:  "log2(x) log10(x) sinh(x) cosh(x) tanh(x) atan2(x,y) log1p(x) erf(x)",
		4:  "cbrt(x) expm1(x) asinh(x) acosh(x) atanh(x) erfc(x)",
		16: "tgamma(x) lgamma(v)",
	}
	for _, c := range []struct {
		name, limits, suffix string
		exponents            int
	}{{"float", "FLT", "f", 127}, {"double", "DBL", "", 1023}} {
		random := rand.New(rand.NewPCG(1, 2))
		var others, parameters, body []string
		for i := range 300 {
			number := func() string {
				reach := []int{1, 4, 10, c.exponents}[i%4]
				return strconv.FormatFloat(math.Ldexp(2*random.Float64()-1, random.IntN(2*reach)-reach+1), 'x', -1, 64)
			}
			others = append(others, "{"+number()+", "+number()+"}")
		}
		for _, units := range []int{0, 1, 2, 4, 16} {
			for call := range strings.FieldsSeq(calls[units]) {
				name, operands, _ := strings.Cut(call, "(")
				operands = strings.NewReplacer("u", "isnan(x) ? x : y", "w", "fabs(x) < 1e18 ? x : 0", "v", "x < -2 && x > -8 ? -x : x").Replace(operands) // lgamma has zeros there
				parameters = append(parameters, fmt.Sprintf("real of_%s[N], char sign_of_%[1]s[N]", name))
				body = append(body, fmt.Sprintf("sign_of_%s[i] = settle(&of_%[1]s[i], %[1]s%s(%s, %d);", name, c.suffix, operands, units))
			}
		}
		text := fmt.Sprintf(libraryKernel, c.name, c.limits, specialValues, strings.Join(others, ", "), strings.Join(parameters, ", "), strings.Join(body, "\n"))
		// Without the kept results, the first run gives only our own.
		first := kerneltest.Compile(t, strings.Replace(text, "!units ||", "1 ||", 1))
		ours := kerneltest.Run(t, first, kerneltest.Inputs(t, first))
		gcctest.Check(t, native.Kernel{Sources: kerneltest.Source(text), Options: frontend.Options{Func: "kernel"}}, ours, ours, 0)
	}
}

func TestExactCasesAndTheEndsOfTheRange(t *testing.T) {
	out := checkValues(t, `#include <math.h>
const double tens[] = {1000, 1e6, 1e9, 1e15}, twos[] = {8, 536870912, 2147483648, 64}, cubes[] = {27, 64, 125, 1000};
void kernel(int whole[4][7], int finite[4]) {
  for (int i = 0; i < 4; i++) {
    int *w = whole[i];
    w[0] = log10(tens[i]), w[1] = ceil(log2(twos[i])), w[2] = cbrt(cubes[i]), w[3] = log2f(twos[i]), w[4] = cbrtf(cubes[i]);
    w[5] = pow(10, i + 5), w[6] = hypot(3e200 * i, 4e200 * i) / 1e200 + 0.5;
    finite[i] = isfinite(cosh(710 - i)) + isfinite(sinh(i - 710)) + isfinite(exp(709.5 - i)) + (hypot(i, 1e200) == 1e200);
  }
}`)
	require.Equal(t, []opgraph.Word{3, 3, 3, 3, 3, 100000, 0, 6, 29, 4, 29, 4, 1000000, 5}, kerneltest.Leaf(t, out, "whole").Words[:14])
	require.Equal(t, []opgraph.Word{4, 4, 4, 4}, kerneltest.Leaf(t, out, "finite").Words)
}

func TestTheMacrosOfMathHAndTheSignsOfNaN(t *testing.T) {
	for _, c := range [][2]string{{"float", "FLT"}, {"double", "DBL"}} {
		checkValues(t, strings.NewReplacer("real", c[0], "MAX", c[1]+"_MAX", "MIN", c[1]+"_MIN", "EPSILON", c[1]+"_EPSILON").Replace(`#include <float.h>
#include <math.h>
const real special[] = {`+specialValues+`};
void kernel(int of[22][9], int pairs[22][22][9], int constants[14]) {
  for (int i = 0; i < 22; i++) {
    real x = special[i];
    int *o = of[i];
    o[0] = fpclassify(x), o[1] = isnan(x), o[2] = isinf(x), o[3] = isfinite(x), o[4] = isnormal(x), o[5] = signbit(x);
    o[6] = !signbit(-x), o[7] = !signbit(fabs(x)), o[8] = !signbit((float)x);
    for (int j = 0; j < 22; j++) {
      real y = special[j];
      int *p = pairs[i][j];
      p[0] = isgreater(x, y), p[1] = isgreaterequal(x, y), p[2] = isless(x, y), p[3] = islessequal(x, y), p[4] = islessgreater(x, y), p[5] = isunordered(x, y);
      p[6] = !signbit(x - y), p[7] = !signbit(x / y), p[8] = isnan(x) && isnan(y) ? 0 : !signbit(x + y) + 2 * !signbit(x * y);
    }
  }
  int *k = constants;
  k[0] = signbit(-NAN), k[1] = signbit(NAN), k[2] = signbit(-1.0f), k[3] = sizeof NAN + 10 * sizeof INFINITY + 100 * sizeof HUGE_VAL + 1000 * sizeof HUGE_VALF;
  k[4] = FP_NAN, k[5] = FP_INFINITE, k[6] = FP_ZERO, k[7] = FP_SUBNORMAL, k[8] = FP_NORMAL, k[9] = FP_ILOGB0, k[10] = FP_ILOGBNAN;
  k[11] = MATH_ERRNO + 10 * MATH_ERREXCEPT + 100 * math_errhandling, k[12] = sizeof(float_t) + 10 * sizeof(double_t), k[13] = isnan(nan("")) + sizeof nanf("");
}`))
	}
}

func TestFminAndFmaxOfZerosAreGCCs(t *testing.T) {
	k := kerneltest.Compile(t, `#include <math.h>
void kernel(double z, double r[7]) {
  r[0] = fmax(-z, 0), r[1] = fmax(0, -z), r[2] = fmax(0.0, -0.0), r[3] = fmax(-0.0, 0.0);
  r[4] = fmin(0.0, -0.0), r[5] = fmin(-0.0, 0.0), r[6] = fmin(-0.0, z);
}`)
	require.Equal(t, []opgraph.Word{0, 0, 0, 0, 1 << 63, 1 << 63, 1 << 63}, kerneltest.Leaf(t, kerneltest.Run(t, k, kerneltest.Inputs(t, k, "z=0")), "r").Words)
}

func TestTgmathPicksTheTypeOfItsOperands(t *testing.T) {
	checkValues(t, `#include <tgmath.h>
const float values[] = {2, 0.1f, 7.3f};
void kernel(double out[3][12], int sizes[12]) {
  for (int i = 0; i < 3; i++) {
    float f = values[i];
    double *o = out[i], d = f;
    __typeof__(sqrt(f)) root = sqrt(d);
    o[0] = sqrt((float)i), o[1] = sqrt(i), o[2] = sqrt(d), o[3] = sqrt(f + i), o[4] = sqrt(f * 1.5), o[5] = sqrt(i ? f : 3), o[6] = root;
    o[7] = fmod(f, 0.03f) / 3, o[8] = fmod(f, 3) / 3, o[9] = sqrt(fabs(fmax(-f, 1.5f * f))), o[10] = (sqrt)(f), o[11] = sqrt(3L * f) + lround(f);
  }
  int *s = sizes;
  s[0] = sizeof(exp(1.0f)), s[1] = sizeof(exp(1)), s[2] = sizeof(exp(1.0)), s[3] = sizeof(pow(1.0f, 2)), s[4] = sizeof(pow(1.0f, 2.0f)), s[5] = sizeof(pow(1.0f, 2.0));
  s[6] = sizeof(fabs('a')), s[7] = sizeof(lrint(1.0f)), s[8] = sizeof(cos(values[0])), s[9] = sizeof(sin(sqrtf(1))), s[10] = sizeof(tan(INFINITY)), s[11] = sizeof(log(-*values));
}`)
}

func TestUndefinedOperationsThatGCCGivesAValue(t *testing.T) {
	out := checkValues(t, `#include <math.h>
float values[] = {300, -5.5, 70000, 255.9, 2147483520, 3e9, -1e10, NAN, INFINITY};
int counts[] = {0, 31, 32, 33, 63, 64, 65, -1, 100};
void kernel(int narrow[9][4], long shifted[9][3], long folded[10]) {
  for (int i = 0; i < 9; i++) {
    narrow[i][0] = (unsigned char)values[i], narrow[i][1] = (signed char)values[i];
    narrow[i][2] = (unsigned short)values[i], narrow[i][3] = (short)(values[i] + 0.25);
    shifted[i][0] = 5 << counts[i], shifted[i][1] = -500 >> counts[i], shifted[i][2] = 5UL << counts[i];
  }
  long *f = folded;
  f[0] = (unsigned char)300.0, f[1] = (unsigned char)-3.0f, f[2] = (short)-1e30, f[3] = (signed char)NAN;
  f[4] = 1 << 32, f[5] = -5 >> 33, f[6] = 5u >> 32, f[7] = 1L << 64, f[8] = 1L << 32, f[9] = (-2147483647 - 1) / -1;
}`)
	require.Equal(t, []opgraph.Word{44, 44, 300, 300, 251}, kerneltest.Leaf(t, out, "narrow").Words[:5])
}

func TestUndefinedOperationsThatFault(t *testing.T) {
	for _, c := range []struct{ expression, fits, fails, message string }{
		{"(int)x", "x=2147483647.9", "x=2147483648", "2.147483648e+09 does not fit the integer type i32"},
		{"(int)x", "x=-2147483648.9", "x=nan", "nan does not fit"},
		{"(unsigned)x", "x=-0.9", "x=-1", "-1 does not fit the integer type u32"},
		{"(long)x", "x=-9223372036854775808", "x=9223372036854775808", "does not fit the integer type i64"},
		{"(unsigned long)(float)x", "x=1e19", "x=inf", "inf does not fit the integer type u64"},
		{"lround(x)", "x=1e18", "x=1e19", "does not fit the integer type i64"},
		{"n ? (int)1e10 : 0", "n=0", "n=1", "1e+10 does not fit"},
		{"(-2147483647 - 1) / n", "n=1", "n=-1", "the division of -2147483648 by -1 overflows"},
		{"(-9223372036854775807 - 1) % n", "n=1", "n=-1", "by -1 overflows the type i64"},
	} {
		k := kerneltest.Compile(t, "#include <math.h>\nlong kernel(double x, int n) {\n  return "+c.expression+";\n}")
		kerneltest.Run(t, k, kerneltest.Inputs(t, k, "x=0", "n=1", c.fits))
		in, err := k.Inputs(t.Context(), 1, frontend.Given{Values: []string{"x=0", "n=1", c.fails}})
		if err == nil {
			_, err = k.Run(t.Context(), in)
		}
		require.ErrorContains(t, err, "k.c:3:", c.expression)
		require.ErrorContains(t, err, c.message)
	}
}

func TestAGuardedConversionDoesNotFaultWhereItIsHoisted(t *testing.T) {
	k := kerneltest.Compile(t, `void kernel(double x, int a[8][8]) {
  for (int i = 0; i < 8; i++)
    for (int j = 0; j < 8; j++) a[i][j] = x < 100 ? (int)x + j : j > 8 ? (int)1e10 : i;
}`)
	require.EqualValues(t, 7, kerneltest.Leaf(t, checkLowering(t, k, kerneltest.Inputs(t, k, "x=1e30")), "a").Words[63])
}

func TestPrintedCRenamesOnlyWhatHidesAFunctionThatItCalls(t *testing.T) {
	text, err := kerneltest.Compile(t, "#include <math.h>\nfloat root(float x) { return cbrt(x); }\nfloat kernel(float log2, float cbrt) { return root(log2) + cbrt; }").C()
	require.NoError(t, err)
	require.Contains(t, text, "kernel(float log2, float cbrt_2)")
}
