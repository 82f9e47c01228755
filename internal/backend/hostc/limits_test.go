package hostc_test

import (
	"encoding/csv"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap"
	isa "cgramap/arch/openedge"
	"cgramap/internal/testkit/outside"
)

func TestALayoutThatDiffersOnRV32DoesNotCompile(t *testing.T) {
	t.Parallel()
	outside.Need(t, riscv)
	const loop = " { int s = 0; for (size_t i = 0; i < n; i++) s += %s; return s; }"
	for kernel, message := range map[string]string{
		"int kernel(const long a[8], size_t n)" + fmt.Sprintf(loop, "a[i & 7]"):                                       "a was mapped with elements of 8 bytes, and long has another size",
		"typedef size_t count; count limit; int kernel(int *a, size_t n)" + fmt.Sprintf(loop, "a[i] + limit"):         "limit was mapped with elements of 8 bytes, and size_t has",
		"struct s { char *name; int a[8]; }; int kernel(struct s *p, size_t n)" + fmt.Sprintf(loop, "p->a[i & 7]"):    "",
		"struct s { int x; void *next; }; int kernel(struct s *p, size_t n)" + fmt.Sprintf(loop, "p[i].x"):            "",
		"struct s { long x; int a[8]; }; int kernel(struct s *p, size_t n)" + fmt.Sprintf(loop, "p->a[i & 7]"):        "p.a was mapped for another layout",
		"struct s { int a[8]; void *next; }; int kernel(struct s *p, size_t n)" + fmt.Sprintf(loop, "p->a[i & 7]"):    "",
		"struct s { long bias; }; long kernel(int64_t *a, struct s v, size_t n)" + fmt.Sprintf(loop, "a[i] + v.bias"): "",
	} {
		bench, _ := newBench(t)
		driver, err := driverOf(t, "#include <stddef.h>\n#include <stdint.h>\n"+kernel)
		require.NoError(t, err)
		require.NoError(t, bench.Write(driver))
		assert.NoError(t, bench.Compile(t.Context(), "gcc", "-fsyntax-only", "kernel_cgra.c"), kernel)
		if err := bench.Compile(t.Context(), riscv, append(forRV32, "-fsyntax-only", "kernel_cgra.c")...); message == "" {
			assert.NoError(t, err, kernel)
		} else {
			assert.ErrorContains(t, err, message, kernel)
		}
	}
}

func TestMemoryThatTheFirmwareCannotSeeGetsAWarning(t *testing.T) {
	for c, expected := range map[string]string{
		"static int in[8];\nvoid f(int a[8]) { for (int i = 0; i < 8; i++) a[i] += in[i]; }":                       "in is static",
		"static int out[8];\nvoid f(int a[8]) { for (int i = 0; i < 8; i++) out[i] = a[i]; }":                      "out is static",
		"static int last[8];\nvoid f(int a[8]) { for (int i = 0; i < 8; i++) a[i] = last[i] += a[i]; }":            "",
		"void f(int a[8]) { int t[(a[0] & 7) + 8]; for (int i = 0; i < 8; i++) t[i] = a[i]; a[0] = t[a[1] & 7]; }": "takes 262144 bytes",
	} {
		path := filepath.Join(t.TempDir(), "f.c")
		require.NoError(t, os.WriteFile(path, []byte(c), 0o600))
		program, _ := mapped(t, path, cgramap.Inputs{Seed: 1})
		driver, err := program.Driver()
		require.NoError(t, err)
		assert.Equal(t, expected == "", len(driver.Warnings) == 0, driver.Warnings)
		assert.Contains(t, strings.Join(driver.Warnings, ""), expected)
	}
}

func TestTypesThatDifferOnRV32GetAWarning(t *testing.T) {
	t.Parallel()
	for types, expected := range map[[2]string]string{{"char", "size_t"}: "plain char", {"int64_t", "long"}: "computes long", {"uint64_t", "size_t"}: "", {"int8_t", "int"}: ""} {
		driver, err := driverOf(t, fmt.Sprintf(`#include <stddef.h>
#include <stdint.h>
struct s { char unused; %s a[8]; };
int kernel(struct s *p) { int s = sizeof *p; for (%s i = 0; i < 8; i++) s += p->a[i]; return s; }`, types[0], types[1]))
		require.NoError(t, err)
		if expected == "" {
			assert.Empty(t, driver.Warnings, types)
		} else {
			assert.Contains(t, strings.Join(driver.Warnings, ""), expected)
		}
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	const sum = "{ int s = 0; for (int i = 0; i < 8; i++) s += %s; return s; }\n"
	for kernel, message := range map[string]string{
		"static int a[8]; void fill(int i) { a[i] = i; }\nint kernel(void)" + fmt.Sprintf(sum, "a[i]"):                 "a is static, and the kernel shares it",
		"static int a[8]; int kernel(void)" + fmt.Sprintf(sum, "a[i]++") + "int main(void) { kernel(); return a[1]; }": "a is static, and the kernel shares it",
		"struct __attribute__((packed)) s { int a[8]; }; int kernel(struct s *p)" + fmt.Sprintf(sum, "p->a[i]"):        "p.a lies in a packed struct",
		"struct s { int v; struct s *next; }; int kernel(struct s *p)" + fmt.Sprintf(sum, "p->v, p = p->next"):         "link them by their indices",
		"int kernel(int **rows, const int *which)" + fmt.Sprintf(sum, "rows[which[i]][i]"):                             "cannot tell how many of the pointers rows",
		"int kernel(int *a) { static int *last; if (!last) last = a; " + fmt.Sprintf(sum, "last[i]") + "}":             "may keep a pointer from one call to the next",
	} {
		_, err := driverOf(t, kernel)
		assert.ErrorContains(t, err, message, kernel)
	}
}

func TestTwoDriversShareAChip(t *testing.T) {
	t.Parallel()
	bench, chip := newBench(t, "-O2")
	var drivers []*cgramap.Driver
	for name, operator := range map[string]string{"add": "+", "flip": "^"} {
		driver, err := driverOf(t, fmt.Sprintf("void %s(int a[4]) { static int by[4] = {1, 2, 3, 4}; for (int i = 0; i < 4; i++) a[i] %s= by[i]++; }", name, operator))
		require.NoError(t, err)
		drivers = append(drivers, driver)
	}
	link, err := bench.Build(t.Context(), drivers...)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(bench.Folder, "main.c"), []byte(`#include <stdio.h>
#include "add_cgra.h"
#include "flip_cgra.h"
static int a[4] = {16, 16, 16, 16};
int main(void) { add_cgra(a); flip_cgra(a); add_cgra(a); printf("%d %d", a[0], a[3]); }`), 0o600))
	output, err := bench.Output(t.Context(), append(link, "main.c")...)
	require.NoError(t, err)
	assert.Equal(t, "18 21", output)
	assert.EqualValues(t, 3, chip.Launches)
}

func TestADriverNeedsNoLibrary(t *testing.T) {
	t.Parallel()
	outside.Need(t, riscv)
	bench, _ := newBench(t)
	driver, err := driverOf(t, `struct s { int taps[64]; };
void kernel(struct s v, int *to, const int *from, int n) { int t[64] = {0}; for (int i = 0; i < n; i++) to[i] = t[from[i] & 63] += v.taps[i & 63]; }`)
	require.NoError(t, err)
	require.NoError(t, bench.Write(driver))
	for _, level := range []string{"-O0", "-Os", "-O3"} {
		assert.NoError(t, bench.Compile(t.Context(), riscv, append(forRV32, level, "-nostdlib", "-e", "kernel_cgra", "kernel_cgra.c", "-Wl,--no-warn-rwx-segments")...))
	}
}

// Firmware is often built with -Werror.
func TestRightCodeGivesNoWarning(t *testing.T) {
	t.Parallel()
	outside.Need(t, riscv)
	for name, source := range map[string]string{
		"a table whose reads are dead": `static const int table[4] = {3, 2, 1, 7};
int five(signed char u, unsigned v) { v = table[1] ^ ++u; v = v; return 5; }
void kernel(int *a, int *b) { for (int i = 0; i < 8; i++) a[i] = b[i]; a[1] = five(a[2], 3); }`,
		"a wrap that gcc folds": `void kernel(int *a, int *b) { for (int i = 0; i < 8; i++) a[i] = ((b[i] <= 2) - 8) | 1; }`,
	} {
		bench, _ := newBench(t)
		driver, err := driverOf(t, source)
		require.NoError(t, err, name)
		require.NoError(t, bench.Write(driver))
		assert.NoError(t, bench.Compile(t.Context(), riscv, append(forRV32, "-c", "kernel_cgra.c")...), name)
	}
}

// The header's arrays and the table are read as the designers' tools read them, and must hold the same operations.
func TestTheDesignersFormsAgree(t *testing.T) {
	t.Parallel()
	bench, _ := newBench(t)
	program, _ := mapped(t, "fir", cgramap.Inputs{Seed: 1})
	driver, err := program.Driver()
	require.NoError(t, err)
	require.NoError(t, bench.Write(driver))
	name := strings.TrimSuffix(driver.Function, "_cgra")
	require.NoError(t, os.WriteFile(filepath.Join(bench.Folder, "main.c"), fmt.Appendf(nil, `#include <stdio.h>
#include "%s_bitstream.h"
int main(void) {
  unsigned descriptor = cgra_kmem_bitstream[%s_KERNEL], first = descriptor >> 5 & 127, n = (descriptor & 31) + 1;
  for (unsigned pc = 0; pc < n; pc++)
    for (unsigned cell = 0; cell < 16; cell++) printf("%%u\n", cgra_cmem_bitstream[128 * (cell / 4) + first + cell %% 4 * n + pc]);
  return descriptor >> 12 != 15 || sizeof cgra_cmem_bitstream != 512 * 4 || sizeof cgra_kmem_bitstream != 16 * 4;
}`, name, strings.ToUpper(name)), 0o600))
	require.NoError(t, bench.Compile(t.Context(), "gcc", "-Wall", "main.c", "-o", "words"))
	output, err := exec.CommandContext(t.Context(), filepath.Join(bench.Folder, "words")).Output()
	require.NoError(t, err)
	var expected [][]string
	for i, text := range strings.Fields(string(output)) {
		var word uint32
		_, err := fmt.Sscan(text, &word)
		require.NoError(t, err)
		if i%16 == 0 {
			expected = append(expected, []string{fmt.Sprint(i / 16)})
		}
		if i%4 == 0 {
			expected = append(expected, nil)
		}
		expected[len(expected)-1] = append(expected[len(expected)-1], isa.Decode(word).String())
	}
	table, err := os.ReadFile(filepath.Join(bench.Folder, "instructions.csv"))
	require.NoError(t, err)
	reader := csv.NewReader(strings.NewReader(string(table)))
	reader.FieldsPerRecord = -1
	rows, err := reader.ReadAll()
	require.NoError(t, err)
	assert.Equal(t, expected, rows)
	assert.Contains(t, string(table), "SMUL")
}
