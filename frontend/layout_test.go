package frontend_test

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/frontend/ir"
	"cgramap/frontend/ir/fieldpath"
	"cgramap/internal/testkit/outside"
	"cgramap/opgraph"
)

const layoutTypes = `
enum colour { red, green };
struct inner { _Bool on; short taps[3]; enum colour tint; };
struct wide { char tag; const char *dropped; int bits : 3; struct inner in[2][2]; long long sum; union { int i; float f; } u; char last; };
struct spaced { char c; int x __attribute__((aligned(16))); struct { char d; short anonymous[2]; }; };
struct __attribute__((packed)) tight { char c; int x[2]; };
struct even { int row[4]; };
`

const layoutKernel = layoutTypes + `
struct wide global[3];
static struct spaced hidden;
static int helper(int i) { struct spaced inlined[2] = {{1}}; inlined[i].x = i; return inlined[1 - i].x + inlined[i].anonymous[i]; }
int kernel(int n, struct wide *open, struct tight vla[n][n], struct inner value, struct even *rows, struct spaced *table) {
  struct inner local[4];
  local[n].taps[n] = value.taps[n];
  return local[1].taps[2] + global[n].last + hidden.x + helper(n) + open[n].tag + vla[0][n].c + rows[n].row[n] + table->anonymous[n];
}`

// layoutVariables declares the same objects, with 3 for each length that the kernel leaves open.
const layoutVariables = `struct wide global[3], open[3]; struct spaced hidden, inlined[2], table[1]; struct tight vla[3][3];
struct inner value, value_2, local[4]; struct even rows[3];
`

func TestLayoutsAreGccs(t *testing.T) {
	t.Parallel()
	outside.Need(t, "gcc")
	written, err := frontend.Compile([]frontend.Source{{Name: "k.c", Text: layoutKernel}}, frontend.Options{})
	require.NoError(t, err)
	transformed, err := written.Transform(frontend.DefaultPasses(), frontend.TransformOptions{})
	require.NoError(t, err)
	stored, err := frontend.ParseIR("k.ir", transformed.IR())
	require.NoError(t, err)

	text, objects := layoutTypes+layoutVariables, map[string]bool{}
	for _, p := range []*ir.Program{written.Program(), transformed.Program(), stored.Program()} {
		for _, a := range slices.Concat(p.Globals, p.Kernel().Arrays()) {
			layout := a.Layout()
			if objects[layout.Object] = true; strings.Contains(a.Name, ir.StoragePrefix) { // offsetof cannot name bit-fields
				continue
			}
			extents, count := make([]int, len(a.Dims)), 1
			for i, dim := range a.Dims {
				n, isConstant := ir.IntValue(dim.Len)
				if extents[i] = int(n); !isConstant {
					extents[i] = 3
				}
				count *= extents[i]
			}
			for flat := range count {
				element := ir.Subscripted(a, func(dim int) string {
					rest := flat
					for _, extent := range extents[dim+1:] {
						rest /= extent
					}
					return fmt.Sprint(rest % extents[dim])
				})
				text += fmt.Sprintf("_Static_assert(__builtin_offsetof(struct { __typeof__(%s) %[1]s; }, %s) == %d && sizeof %[2]s == %[4]d, %[2]q);\n",
					fieldpath.Of(a.Name).Root(), element, offsetOf(layout, flat), a.Scalar.Bits()/8)
			}
		}
	}
	assert.Len(t, objects, 10)
	gcc := exec.CommandContext(t.Context(), "gcc", "-fsyntax-only", "-xc", "-")
	gcc.Stdin = strings.NewReader(text)
	output, err := gcc.CombinedOutput()
	assert.NoError(t, err, "%s", output)
}

func offsetOf(layout opgraph.Layout, element int) int {
	offset := layout.Offset
	for _, level := range slices.Backward(layout.Levels[1:]) {
		offset, element = offset+element%level.Count*level.Stride, element/level.Count
	}
	return offset + element*layout.Levels[0].Stride
}

func TestIRWithoutPlacesIsAlignedNaturally(t *testing.T) {
	t.Parallel()
	k, err := frontend.ParseIR("k.ir", `cgramap-ir 1
entry k
func k(p[?].c i8, p[?].in[2].h i16, p[?].in[2].w[3] i32, q[?].row[4] i32, v.n i64, v.a[2] i8, one[1].a[5] i16, one[1].z i8) () {}`)
	require.NoError(t, err)
	layouts := map[string]string{}
	for _, a := range k.Program().Kernel().Arrays() {
		layouts[a.Name] = fmt.Sprint(a.Layout())
	}
	assert.Equal(t, map[string]string{
		"p.c": "{p 0 [{0 36}]}", "p.in.h": "{p 4 [{0 36} {2 16}]}", "p.in.w": "{p 8 [{0 36} {2 16} {3 4}]}",
		"q.row": "{q 0 [{0 4}]}", "v.a": "{v 8 [{0 1}]}", "one.a": "{one 0 [{0 2}]}", "one.z": "{one 10 [{0 12}]}",
	}, layouts)
}

func TestAStaticLocalStaysInMemory(t *testing.T) {
	t.Parallel()
	k, err := frontend.Compile([]frontend.Source{{Name: "k.c", Text: "int kernel(void) { static int calls = 5; return ++calls; }"}}, frontend.Options{})
	require.NoError(t, err)
	k, err = frontend.ParseIR("k.ir", k.IR())
	require.NoError(t, err)
	k, err = k.Transform(frontend.DefaultPasses(), frontend.TransformOptions{})
	require.NoError(t, err)
	assert.Contains(t, k.IR(), "calls[] = ")
}
