package frontend_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/frontend/ir"
	"cgramap/frontend/region"
	"cgramap/frontend/tiling"
	"cgramap/internal/testkit/kerneltest"
	"cgramap/opgraph"
)

// loggedScratchpad lists what a host program asks of it.
type loggedScratchpad struct {
	opgraph.Scratchpad
	log []string
}

func (p *loggedScratchpad) Place(at opgraph.Placement) error {
	if at.Address < 0 {
		p.log = append(p.log, "far "+at.Name)
	}
	return nil
}

func (p *loggedScratchpad) Move(m opgraph.Move) error {
	p.log = append(p.log, fmt.Sprintf("%s %s[%d:%d]", map[bool]string{false: "in", true: "out"}[m.Out], m.Host.Name, m.First, m.First+m.Length))
	return p.Scratchpad.Move(m)
}

func (p *loggedScratchpad) Await(byArray bool) error {
	p.log = append(p.log, map[bool]string{false: "wait", true: "hold"}[byArray])
	return nil
}

func withScratchpad(bytes int) frontend.Plan {
	return frontend.Plan{Limits: ir.Limits{Scratchpad: ir.Scratchpad{Bytes: bytes, Banks: 1, WordBytes: 4, Arrays: 32, BytesPerCycle: 4}}, Tiling: tiling.Choice{When: tiling.Never}}
}

func TestResidencyMovesWhatIsKnownToExist(t *testing.T) {
	for source, want := range map[string]string{
		"void kernel(int *y, const int *x, int n) { for (int i = 0; i < n; i++) y[i] = x[i + 2]; }":             "in x[2:8], hold, launch, out y[0:6], wait",
		"void kernel(int *y, const int *x, int n) { for (int i = 0; i < n; i++) if (x[i] > 0) y[i] = 1; }":      "far y, in x[0:6], hold, launch, wait",
		"void kernel(int y[8], const int *x, int n) { for (int i = 0; i < n; i++) if (x[i] > 0) y[i] = 1; }":    "in y[0:6], in x[0:6], hold, launch, out y[0:6], wait",
		"int kernel(int *x, int n) { int s = 0; for (int i = 0; i < n; i++) s += x[i]; return s + x[0]; }":      "in x[0:6], hold, launch, wait",
		"int kernel(int *x, int n) { for (int i = 0; i < n; i++) x[i]++; return x[0]; }":                        "in x[0:6], hold, launch, wait, out x[0:6], wait",
		"int kernel(int n) { int t[6]; for (int i = 0; i < 6; i++) t[i] = i * n; return t[n - 1] + t[n / 2]; }": "hold, launch, wait, wait",
		// The hotter array gets the room.
		"int kernel(int a[12], int b[12], int n) { int s = 0; for (int i = 0; i < 12; i++) s += a[i] * b[i] * b[11 - i]; return s; }": "far a, in b[0:12], hold, launch, wait",
		// Each loop runs while the other's array moves.
		"void kernel(int *a, int *b, int n) { for (int i = 0; i < n; i++) a[i]++; for (int i = 0; i < n; i++) b[i]--; }": "in a[0:6], hold, in b[0:6], launch, out a[0:6], hold, launch, out b[0:6], wait",
		// A field with two levels cannot be far.
		"typedef struct { int a[4], b; } S; void kernel(S s[6], int n) { for (int i = 0; i < n; i++) s[i].a[i & 3]++; }": "s.a is not in the scratchpad",
	} {
		k, plan := kerneltest.Compile(t, source), withScratchpad(64)
		host, routines := loweredBy(t, k, plan)
		stored, err := frontend.ParseHost("host", host.IR())
		require.NoError(t, err)
		require.Equal(t, host.IR(), stored.IR())

		in, pad := kerneltest.Inputs(t, k, "n=6"), &loggedScratchpad{Scratchpad: plan.Scratchpad.Instant()}
		got := in.Clone()
		counts, err := host.RunOn(t.Context(), got, func(routine int, l opgraph.Launch) (opgraph.Outcome, error) {
			pad.log = append(pad.log, "launch")
			return evaluating(routines)(routine, l)
		}, pad)
		require.NoError(t, err, source)
		assert.Nil(t, got.Difference(kerneltest.Run(t, k, in)), source)
		unmet, _, _ := strings.Cut(counts.UnmetNeed, ",")
		assert.Equal(t, want, strings.Join(pad.log, ", ")+unmet, source)
	}
}

func TestOnlyTheLoadsOfDoubtfulArraysKeepTheirConditions(t *testing.T) {
	const source = `int kernel(const int *open, const int declared[8], const int *sure, const char *text) {
  int sum = 0;
  for (int i = 0; i < 8; i++) if (sure[i] > 0) sum += open[i] + declared[i];
  for (int i = 0; i < 8 && text[i]; i++) sum++;
  return sum;
}`
	_, routines := loweredBy(t, kerneltest.Compile(t, source), withScratchpad(1024))
	assert.Equal(t, []string{"open", "text"}, predicatedLoads(routines))
}

func TestABlockThatTakesInABranchKeepsItsLoadsFromStraying(t *testing.T) {
	const source = `void kernel(const int *a, int b[8][8], int n) {
  for (int i = 0; i < n && b[i & 7][0] != 1; i++)
    if (a[i] > 0) for (int k = 0; k < 8; k++) b[i & 7][k] += 2;
}`
	plan := withScratchpad(1024)
	plan.HasRoutines = true
	_, routines := loweredBy(t, kerneltest.Compile(t, source), plan)
	loads := 0
	for _, b := range routines[0].Blocks {
		loads += len(slices.DeleteFunc(slices.Clone(b.Graph.Nodes), func(n opgraph.Node) bool { return n.Array != "a" }))
	}
	assert.Positive(t, loads)
	assert.Len(t, predicatedLoads(routines), loads)
}

func predicatedLoads(routines []region.Routine) (arrays []string) {
	for _, r := range routines {
		for _, b := range r.Blocks {
			for _, n := range b.Graph.Nodes {
				if _, isPredicated := n.Predicate(); isPredicated && n.Op == opgraph.Load {
					arrays = append(arrays, n.Array)
				}
			}
		}
	}
	slices.Sort(arrays)
	return arrays
}
