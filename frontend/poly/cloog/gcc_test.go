package cloog

import (
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/frontend/poly"
	"cgramap/frontend/poly/scan"
	"cgramap/frontend/poly/scan/scantest"
	"cgramap/internal/files/textfile"
	"cgramap/internal/testkit/outside"
)

var (
	cases  = flag.Int("cases", 100, "the number of random problems")
	folder = flag.String("folder", "", "a folder of more .cloog files")
)

// program is printed C, with the problem that it must scan.
type program struct {
	name    string
	problem scan.Problem
	text    string
}

func joined(numbers []int64, between string) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", between)
}

// check compiles the programs as one, runs each with several lists of parameters up to most, and compares what they visit with enumeration.
// It returns the number of instances.
func check(t *testing.T, programs []program, runs int, most int64) (instances int) {
	outside.Need(t, "gcc")
	var source, main strings.Builder
	var names, want []string
	source.WriteString("#include <stdio.h>\n")
	for i, p := range programs {
		for s, statement := range p.problem.Statements {
			// An argument without parentheses would be negated wrongly, and one that is not long fails the format's check.
			var formals, values []string
			for k := range statement.Iterators {
				formals, values = append(formals, fmt.Sprint("x", k)), append(values, fmt.Sprintf(", -(0-x%d)", k))
			}
			fmt.Fprintf(&source, "#undef S%d\n#define S%[1]d(%s) printf(\"%d%s\\n\"%s)\n",
				s+1, strings.Join(formals, ", "), s, strings.Repeat(" %ld", len(values)), strings.Join(values, ""))
		}
		source.WriteString(strings.ReplaceAll(p.text, "scan", fmt.Sprint("scan", i)))
		lists := scantest.Values(p.problem, runs, most)
		require.NotEmpty(t, lists, p.name)
		for _, parameters := range lists {
			fmt.Fprintf(&main, "scan%d(%s), printf(\"end\");\n", i, joined(parameters, ", "))
			var lines strings.Builder
			for _, instance := range scantest.Enumerate(p.problem, parameters) {
				lines.WriteString(joined(instance, " ") + "\n")
				instances++
			}
			names, want = append(names, fmt.Sprint(p.name, " with ", parameters)), append(want, lines.String())
		}
	}
	binary := filepath.Join(t.TempDir(), "scan")
	gcc := exec.CommandContext(t.Context(), "gcc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wshadow", "-Werror", "-o", binary, "-xc", "-")
	gcc.Stdin = strings.NewReader(source.String() + "int main(void) {\n" + main.String() + "}\n")
	output, err := gcc.CombinedOutput()
	require.NoError(t, err, "%.2000s", output)
	output, err = exec.CommandContext(t.Context(), binary).Output()
	require.NoError(t, err)
	got := strings.Split(string(output), "end")
	for i := range want {
		require.True(t, got[i] == want[i], "%s visits\n%.300s\nand not\n%.300s", names[i], got[i], want[i])
	}
	return instances
}

func compile(t *testing.T, name, text string, separateFrom int) program {
	f, err := Read(name, text)
	require.NoError(t, err)
	f.SeparateFrom = separateFrom
	code, err := f.Generate()
	require.NoError(t, err)
	return program{fmt.Sprint(name, " from level ", separateFrom), f.Problem, f.C(code)}
}

func TestFilesVisitEachPointOnceInOrder(t *testing.T) {
	if *folder == "" {
		t.Skip("-folder is not given")
	}
	files, _ := filepath.Glob(filepath.Join(*folder, "*.cloog"))
	require.NotEmpty(t, files)
	total := 0
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			text, err := textfile.Read(file)
			require.NoError(t, err)
			programs := []program{compile(t, file, text, 0), compile(t, file, text, 2), compile(t, file, text, 100)}
			total += check(t, programs, 4, 12) + check(t, programs, 24, 4) // some statements run only if a parameter is 1
			if size := steepest(programs[0].problem); size > 12 {          // it may be a tile's size, so go past one tile
				total += check(t, programs[:1], 4, size+12)
			}
		})
	}
	t.Logf("%d files agree with enumeration, in %d instances", len(files), total)
}

// steepest returns the largest coefficient of a variable in the domains.
func steepest(p scan.Problem) (size int64) {
	for _, s := range p.Statements {
		for _, part := range s.Domain {
			for _, a := range part.Inequalities() {
				size = max(size, slices.Max(a.With(0, 0)))
			}
		}
	}
	return size
}

// format writes a problem as a file.
func format(p scan.Problem) string {
	var b strings.Builder
	write := func(set poly.Set, first, last int) {
		fmt.Fprintln(&b, len(set))
		for _, part := range set {
			fmt.Fprintln(&b, part.Rows(), last-first+1+p.Parameters+2)
			for i, a := range slices.Concat(part.Zero, part.NonNegative) {
				a = a.With(last+1, 0)
				fmt.Fprintln(&b, min(1, max(0, i+1-len(part.Zero))), joined(slices.Concat(a[first:last+1], a[1:1+p.Parameters], a[:1]), " "))
			}
		}
	}
	outer := p.Parameters + p.Levels
	fmt.Fprintln(&b, "c")
	write(poly.Set{p.Context}, p.Parameters+1, p.Parameters)
	fmt.Fprintf(&b, "0\n%d\n", len(p.Statements))
	for _, s := range p.Statements {
		write(s.Domain, outer+1, outer+s.Iterators)
		fmt.Fprintln(&b, "0 0 0")
	}
	fmt.Fprintf(&b, "0\n%d\n", len(p.Statements))
	for _, s := range p.Statements {
		write(s.Scattering, p.Parameters+1, outer+s.Iterators)
	}
	return b.String() + "0\n"
}

func TestRandomFilesVisitEachPointOnceInOrder(t *testing.T) {
	var programs []program
	for seed := range *cases {
		p := scantest.Random(seed)
		made := compile(t, fmt.Sprint("seed ", seed), format(p), p.SeparateFrom)
		made.problem = p // so that the reader is checked too
		programs = append(programs, made)
	}
	total := 0
	for batch := range slices.Chunk(programs, 100) {
		total += check(t, batch, 4, 7)
	}
	require.Greater(t, total, 50**cases)
	t.Logf("%d random problems agree with enumeration, in %d instances", *cases, total)
}

func TestPrintedLoopsAbortBeforeTheyOverflow(t *testing.T) {
	outside.Need(t, "gcc")
	// S1(i) runs for n <= i <= n+2, at the time 1000*i.
	p := compile(t, "far", "c\n0 3\n1\nn\n1\n2 4\n1 1 -1 0\n1 -1 1 2\n0 0 0\n0\n1\n1 5\n0 -1 1000 0 0\n0\n", 0)
	binary := filepath.Join(t.TempDir(), "scan")
	gcc := exec.CommandContext(t.Context(), "gcc", "-fsanitize=undefined", "-fsanitize-undefined-trap-on-error", "-o", binary, "-xc", "-")
	gcc.Stdin = strings.NewReader("#include <stdio.h>\n#include <stdlib.h>\n#define abort() exit(puts(\"refused\") < 0)\n#define S1(i) printf(\"%ld\", i - n)\n" +
		strings.Replace(p.text, "void abort(void);", "", 1) + "int main(int count, char **words) { scan(atol(words[1])); }")
	output, err := gcc.CombinedOutput()
	require.NoError(t, err, "%s", output)
	for n, want := range map[int64]string{1 << 53: "012", -1 << 53: "012", 1 << 54: "refused\n", 1<<63 - 1: "refused\n", -1 << 63: "refused\n"} {
		output, err := exec.CommandContext(t.Context(), binary, fmt.Sprint(n)).Output()
		require.NoError(t, err, n)
		require.Equal(t, want, string(output), n)
	}
}
