package differ

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/internal/testkit/outside"
	"cgramap/internal/tools/differ/gen"
	"cgramap/mapper"
)

// quickSeeds returns the first seeds, the first two for each rare check, and the first on OpenEdgeCGRA. make fuzz goes on from there.
func quickSeeds() (seeds []uint64) {
	const first, ofEachRareCheck, searched, onOpenEdge = 20, 2, 1000, 6
	auto, verilog := 0, 0
	for seed := range uint64(searched) {
		switch plan := PlanOf(seed); {
		case plan.Options.Auto && auto < ofEachRareCheck:
			auto++
		case plan.Verilog && verilog < ofEachRareCheck:
			verilog++
		case seed >= first:
			continue
		}
		seeds = append(seeds, seed)
	}
	for seed := range uint64(onOpenEdge) {
		seeds = append(seeds, gen.FirstOpenEdge+seed)
	}
	return seeds
}

// There is no time limit, so the verdicts are the same on every run.
func TestRandomPairsAgree(t *testing.T) {
	outside.Need(t, "gcc")
	t.Parallel()
	checker := Checker{Folder: t.TempDir()}
	var tally Tally
	var extras []string
	seeds := quickSeeds()
	for _, seed := range seeds {
		plan := PlanOf(seed)
		plan.Options.Exact = mapper.Exact{} // without a time limit a solver may take minutes
		v := checker.Check(t.Context(), caseOf(gen.New(seed)), plan)
		assert.NotEqual(t, Fault, v.Outcome, "go run ./internal/tools/differ/fuzz -seed %d -pairs 1 shrinks this: %s", seed, v.Detail)
		tally.Add(v)
		extras = append(extras, v.Extras...)
	}
	t.Log(&tally)
	assert.Greater(t, tally.Outcomes[Verified], len(seeds)*9/10)
	assert.Greater(t, tally.loopsRun, len(seeds))
	assert.Subset(t, extras, []string{"--auto", "overlap", "printed C"})
	assert.Equal(t, outside.Has("iverilog"), slices.Contains(extras, "Verilog"))
}

func TestKeptCasesAgree(t *testing.T) {
	outside.Need(t, "gcc")
	t.Parallel()
	paths, err := filepath.Glob("testdata/*.txtar")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			input, plan := ParseArchive(text)
			v := Checker{Folder: t.TempDir()}.Check(t.Context(), input, plan)
			assert.Equal(t, "verified", v.Class(), v.Detail)
			assert.Empty(t, v.Pragma)
		})
	}
}

func TestExactMappersAgree(t *testing.T) {
	outside.Need(t, "gcc")
	t.Parallel()
	text, err := os.ReadFile("testdata/shared_offset_constant.txtar")
	require.NoError(t, err)
	for _, exact := range exactMappers {
		t.Run(exact.Method.String()+" "+exact.Solver.String(), func(t *testing.T) {
			if exact.Solver != mapper.Builtin {
				outside.Need(t, exact.Solver.String())
			}
			input, plan := ParseArchive(text)
			plan.Options.Exact = exact
			v := Checker{Folder: t.TempDir()}.Check(t.Context(), input, plan)
			assert.Equal(t, "verified", v.Class(), v.Detail)
		})
	}
}

func TestASeedGivesOneCase(t *testing.T) {
	assert.Equal(t, caseOf(gen.New(7)), caseOf(gen.New(7)))
	assert.NotEqual(t, caseOf(gen.New(7)).Sources, caseOf(gen.New(8)).Sources)
}

func TestAnArchiveGivesItsCaseBack(t *testing.T) {
	want := caseOf(gen.New(7))
	got, plan := ParseArchive(want.Archive(7, Verdict{}))
	want.Equipped = true
	assert.Equal(t, want, got)
	assert.Equal(t, PlanOf(7), plan)
}

// A pair whose machine lacks a feature stands in for a fault.
func TestShrinkingKeepsTheVerdict(t *testing.T) {
	outside.Need(t, "gcc")
	t.Parallel()
	checker := Checker{Folder: t.TempDir()}
	for seed := range uint64(1000) {
		if gen.New(seed).Equipped {
			continue
		}
		if v := checker.Seed(t.Context(), seed); v.Outcome == Refused {
			small, after := checker.Shrink(t.Context(), seed, v)
			assert.Equal(t, v.Class(), after.Class())
			assert.Less(t, 2*len(small.Sources[0].Text), len(gen.New(seed).Sources()[0]), small.Sources[0].Text)
			return
		}
	}
	t.Fatal("no pair was refused")
}

func TestUndefinedBehaviourAndInvalidCAreFaultsOfTheCase(t *testing.T) {
	outside.Need(t, "gcc")
	for body, reason := range map[string]string{"return 1 << n;": "gcc's build ended with", "return m;": "this is not C"} {
		input, plan := ParseArchive([]byte("-- k.c --\nint kernel(int n) { " + body + " }\n-- data.json --\n{\"n\": 40}\n"))
		v := Checker{Folder: t.TempDir()}.Check(t.Context(), input, plan)
		assert.Equal(t, Fault, v.Outcome)
		assert.Contains(t, v.Detail, reason)
	}
}

func TestKernelsCoverTheLanguage(t *testing.T) {
	var all strings.Builder
	for seed := range uint64(1500) {
		all.WriteString(strings.Join(gen.New(seed).Sources(), ""))
	}
	for word := range strings.FieldsSeq(`struct typedef enum static const bool double [w] restrict sizeof NULL ** -> switch ... goto continue while do
		calloc malloc memcpy memmove memset assert exit fprintf labs isnan signbit fmod copysign lrint pow hypot cbrt
		union packed va_arg ?: _Generic __builtin_clz &&at (*const strlen memcmp
		block( unroll unroll_and_jam interchange skew schedule distribute fuse together flatten reuse split specialize on(`) {
		assert.True(t, strings.Contains(all.String(), word), word)
	}
}
