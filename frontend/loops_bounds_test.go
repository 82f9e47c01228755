package frontend_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/frontend/data"
	"cgramap/frontend/interp"
	"cgramap/internal/testkit/kerneltest"
	"cgramap/internal/testkit/outside"
	"cgramap/opgraph"
)

var extremeNests = flag.Int("extreme-nests", 40, "the number of random nests that run at the ends of their counters' types")

var counterTypes = []struct {
	name string
	opgraph.Type
}{{"int", opgraph.I32}, {"unsigned", opgraph.U32}, {"long", opgraph.I64}, {"unsigned long", opgraph.U64}}

// extremeWriter writes nests that run between their parameters: i from a to b, and j from c to d.
type extremeWriter struct {
	nestWriter
	counter, bound int // into counterTypes
}

func (w extremeWriter) head(counter, low, high string) string {
	step := w.one("1", "1", "1", "2", "3", "4194304")
	return strings.NewReplacer("T", counterTypes[w.counter].name, "I", counter, "L", low, "H", high, "S", step).Replace("for (T I = " + w.one(
		"L; I < H; I += S", "L; I < H; I += S", "L; I < H; I++", "L; I <= H; I += S", "L; I != H; I++", "L; I + 2 <= H; I += S", "L + 1; I < H - 1; I++",
		"L; I < L + 3; I++", "0; I < H - L; I += S", "L; I < H && I < L + 4; I++",
		"H; I > L; I -= S", "H; I >= L; I -= S", "H - 1; I >= L; I--", "H; I != L; I--", "H; I-- > L;",
	) + ")")
}

// statement may be moved only if it keeps its place among those that touch its elements.
func (w extremeWriter) statement(counters ...string) string {
	first, last := counters[0], counters[len(counters)-1]
	value := fmt.Sprintf("((unsigned long)%s * 31 + (unsigned long)%s + 1)", first, last)
	row := "i - a + 4"
	return w.one(
		fmt.Sprintf("s += %s * %[1]s;", value), fmt.Sprintf("s += %s * %[1]s;", value),
		fmt.Sprintf("s += %s; v[%s] = v[%[2]s] * 3 + v[%[2]s - 1] + 1;", value, row),
		fmt.Sprintf("s += %s; v[%s] = v[%[2]s - 1] ^ v[%[2]s - 2] ^ 9;", value, row),
		fmt.Sprintf("s += 1; if (%s + 2 < b) v[%s] += v[%[2]s + 1] + 5;", last, row),
	)
}

func (w extremeWriter) kernel() (text, pragma string) {
	inner := func() string {
		return w.head("j", w.one("c", "c", "c", "i", "a"), w.one("d", "d", "d", "i", "i + 2")) + " { " + w.statement("i", "j") + " }"
	}
	loop := func(body string) string { return w.head("i", "a", "b") + " {\n" + body + "\n}\n" }
	size := w.one("2", "3", "4")
	single := []string{"hlt block(" + size + ")", "unroll " + size, "unroll", "cgra split(" + size + ")", "cgra reuse", "cgra distribute", "cgra schedule(-i)", "cgra specialize(a=0)\n#pragma unroll 2"}
	var nest string
	switch w.IntN(8) {
	case 0, 1:
		pragma, nest = w.one(single...), loop(w.statement("i"))
	case 2:
		pragma, nest = w.one(single...), "for (int r = 0; r < 2; r++, "+w.one("a++", "b--", "s++")+") {\n@"+loop(w.statement("i"))+"}\n"
	case 3:
		pragma, nest = w.one("cgra fuse", "cgra fuse(1)", "cgra together"), loop(w.statement("i"))+w.head("j", "c", "d")+" t += (unsigned long)j * 7 + 1;\n"
	case 4:
		pragma, nest = w.one(single...), loop("@"+inner())
	default:
		nest, pragma = loop(inner()), w.one("hlt block(2, "+size+")", "cgra interchange", "cgra skew("+size+")", "cgra schedule(i + j, j)", "cgra schedule((i - j) / 3)",
			"cgra unroll_and_jam("+size+")", "cgra flatten", "cgra flatten", "hlt block(3, 2)\n#pragma unroll 2 on(4)", "cgra unroll_and_jam(2)\n#pragma cgra flatten")
	}
	if !strings.Contains(nest, "@") {
		nest = "@" + nest
	}
	return fmt.Sprintf("unsigned long f(%s a, %[1]s b, %[1]s c, %[1]s d) {\nunsigned long s = 0, t = 0, v[16] = {0};\n%s", counterTypes[w.bound].name, strings.Replace(nest, "@", "#pragma "+pragma+"\n", 1)) +
		"for (int k = 0; k < 16; k++) s = s * 3 + v[k];\nreturn s ^ t;\n}\n", pragma
}

// arguments returns two short ranges, each at a place where some type or guard ends.
func (w extremeWriter) arguments() (words [4]opgraph.Word) {
	t := counterTypes[w.bound].Type
	for i := 0; i < len(words); i += 2 {
		end := []opgraph.Word{0, 1 << (t.Bits() - 1), 1 << 31, 1 << 32, 1 << (t.Bits() - 2 - w.IntN(4)), -opgraph.Word(1 << (t.Bits() - 2 - w.IntN(4)))}[w.IntN(3)*w.IntN(3)+w.IntN(2)]
		if i > 0 && w.IntN(2) == 0 {
			end = words[0]
		}
		words[i] = t.Wrap(end + opgraph.Word(w.IntN(12)-8))
		words[i+1] = t.Wrap(words[i] + opgraph.Word(w.IntN(10)-2))
		if w.IntN(8) == 0 { // far apart: a loop has long steps or no iteration
			words[i+w.IntN(2)] = t.Wrap(1<<(t.Bits()-w.IntN(2)) + opgraph.Word(w.IntN(6)-3))
		}
	}
	return words
}

func TestTransformedLoopsAreRightAtTheEndsOfTheirTypes(t *testing.T) {
	t.Parallel()
	var functions, calls strings.Builder
	accepted, texts, runs := map[string]bool{}, map[string]string{}, 0
	for seed := uint64(0); seed < uint64(*extremeNests) || len(accepted) < transformations && seed < 1000; seed++ {
		w := extremeWriter{nestWriter: nestWriter{rand.New(rand.NewPCG(seed, 13))}, counter: int(seed % 4), bound: int(seed % 4)}
		if w.IntN(5) == 0 {
			w.bound = w.IntN(4)
		}
		var text, pragma string
		var k, transformed *frontend.Kernel
		for transformed == nil {
			var err error
			text, pragma = w.kernel()
			k = kerneltest.Compile(t, text)
			transformed, err = k.Transform(frontend.DefaultPasses(), frontend.TransformOptions{})
			if err != nil {
				require.ErrorContains(t, err, "#pragma ", text)
			}
		}
		name := regexp.MustCompile(`^(cgra |hlt )?\w+`).FindString(pragma)
		if accepted[name] && seed >= uint64(*extremeNests) { // the further nests are for the transformations that chance has left out
			continue
		}
		accepted[name] = true
		stored, err := frontend.ParseIR("k.ir", transformed.IR())
		require.NoError(t, err)
		printed, err := stored.C()
		require.NoError(t, err)
		host, loops := lowered(t, stored)
		plainHost, plainLoops := lowered(t, kerneltest.Compile(t, regexp.MustCompile("#pragma.*").ReplaceAllString(text, "")))
		texts[fmt.Sprint(seed)] = text + printed
		own := regexp.MustCompile(`\b(f|m(in|ax)_[iu]\d+)\(`)
		functions.WriteString(own.ReplaceAllString(text, fmt.Sprintf("written%d(", seed)) + own.ReplaceAllString(printed, fmt.Sprintf("${1}_%d(", seed)))
		for range 24 {
			words, bound := w.arguments(), counterTypes[w.bound]
			given := frontend.Given{MaxSteps: 20_000}
			for i, word := range words {
				given.Values = append(given.Values, fmt.Sprintf("%c=%s", 'a'+i, bound.Format(word)))
			}
			in, err := k.Inputs(t.Context(), 1, given)
			if err != nil {
				continue
			}
			want := in.Clone()
			if _, err := k.Run(t.Context(), want); err != nil {
				continue // as written it goes on for too long, or leaves its array
			}
			given.MaxSteps *= 1000
			in, err = k.Inputs(t.Context(), 1, given)
			require.NoError(t, err)
			for way, run := range map[string]func(*data.Set) (interp.Counts, error){
				"stored IR": func(d *data.Set) (interp.Counts, error) { return stored.Run(t.Context(), d) },
				"lowered": func(d *data.Set) (interp.Counts, error) {
					return host.Run(t.Context(), d, briefly(reordering(loops)))
				},
				"without pragmas": func(d *data.Set) (interp.Counts, error) {
					return plainHost.Run(t.Context(), d, briefly(reordering(plainLoops)))
				},
			} {
				got := in.Clone()
				_, err := run(got)
				require.NoError(t, err, "%s, seed %d, %v\n%s\n%s", way, seed, given.Values, text, printed)
				require.Nil(t, got.Difference(want), "%s, seed %d, %v\n%s\n%s", way, seed, given.Values, text, printed)
			}
			runs++
			fmt.Fprintf(&calls, "CHECK(%d, %dul, %dul, %dul, %dul, %dul)\n", seed, kerneltest.Leaf(t, want, "return").Words[0], words[0], words[1], words[2], words[3])
		}
	}
	assert.Len(t, accepted, transformations, "every transformation is accepted somewhere: %v", accepted)
	assert.Greater(t, runs, 12**extremeNests)
	outside.Need(t, "gcc")
	for _, flags := range [][]string{{"-fwrapv", "-DWRAPS=1"}, {"-DWRAPS=0"}} {
		binary := filepath.Join(t.TempDir(), "nests")
		gcc := exec.CommandContext(t.Context(), "gcc", append(flags, "-w", "-fsanitize=undefined", "-fsanitize-undefined-trap-on-error", "-o", binary, "-xc", "-")...)
		gcc.Stdin = strings.NewReader(functions.String() + strings.Replace(extremeMain, "@", calls.String(), 1))
		output, err := gcc.CombinedOutput()
		require.NoError(t, err, "%.2000s", output)
		output, err = exec.CommandContext(t.Context(), binary).Output()
		require.NoError(t, err)
		for line := range strings.Lines(string(output)) {
			seed, _, _ := strings.Cut(line, " ")
			t.Errorf("with %v, seed %s%s", flags, line, texts[seed])
			delete(texts, seed)
		}
	}
}

// In each kernel something wraps that a dependence test or a trip count would take for a whole number.
func TestLoopsWhoseArithmeticWrapsGiveWhatGCCDoes(t *testing.T) {
	b := newBatch(t)
	t.Parallel()
	eachCase(t, "testdata/wrapping.txtar", func(t *testing.T, _, text string) {
		header := strings.Fields(text[:strings.IndexByte(text, '\n')])
		k := kerneltest.Compile(t, text)
		in := kerneltest.Inputs(t, k, header[3:]...)
		out := checkLowering(t, k, in)
		result := kerneltest.Leaf(t, out, "return")
		assert.Equal(t, header[1], result.Type.Format(result.Words[0]))
		b.check(t, text, k.Name(), in, out, 0)
	})
}

func TestALoopTooLongForOneLaunchIsAFault(t *testing.T) {
	k := kerneltest.Compile(t, "long f(long n) { long s = 1;\nfor (long i = 0; i < n; i++) s = s * 3 + 1;\nreturn s; }")
	host, _ := lowered(t, k)
	in := kerneltest.Inputs(t, k, "n=5")
	_, err := host.Run(t.Context(), in, func(int, opgraph.Launch) (opgraph.Outcome, error) { return opgraph.Outcome{Trips: 1<<31 - 1}, nil })
	require.ErrorContains(t, err, "k.c:2:1: this loop reaches 2147483647 iterations")
}

// briefly keeps a launch with a wrong trip count from taking hours.
func briefly(launch interp.Launcher) interp.Launcher {
	return func(loop int, l opgraph.Launch) (opgraph.Outcome, error) {
		l.Trips = min(l.Trips, 10_000)
		return launch(loop, l)
	}
}

// extremeMain prints each call in which a kernel differs from the CPU run, or only the printed one has undefined behaviour.
const extremeMain = `
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
static sigjmp_buf trapped;
static void trap(int signal) { siglongjmp(trapped, 1); }
typedef unsigned long word;
static void check(int seed, word (*written)(), word (*printed)(), word want, word a, word b, word c, word d) {
  static const char *fault;
  setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value = {.tv_usec = 200000}}, 0); // an overflow that gcc folds away may make a loop endless
  fault = WRAPS ? "as written" : 0;
  if (!sigsetjmp(trapped, 1) && written(a, b, c, d) == want) {
    fault = "as printed";
    if (printed(a, b, c, d) == want) return;
  }
  if (fault) printf("%d %s: %ld %ld %ld %ld\n", seed, fault, a, b, c, d);
}
#define CHECK(seed, ...) check(seed, written##seed, f_##seed, __VA_ARGS__);
int main(void) {
  sigaction(SIGILL, &(struct sigaction){.sa_handler = trap}, 0);
  sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = trap}, 0);
  sigaction(SIGTRAP, &(struct sigaction){.sa_handler = trap}, 0);
@return 0; }
`
