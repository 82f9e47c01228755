package sweep

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const scale = "void k(int a[N]) { for (int i = 0; i < N; i++) a[i] *= 3; }\n"

func workAmongKernels(t *testing.T) {
	workIn(t, map[string]string{
		"reads.c": scale, "replaces.c": "#define N 16\n" + scale, "broken.c": "void k( {",
		"modes.c":  "#if A == 2 && B == 1\nenum { N = SIZE };\n#else\nenum { N = 4 };\n#endif\n" + scale,
		"unused.c": "enum { N = 4, OTHER = SIZE };\n" + scale,
		"pragma.c": "void k(int a[8]) {\n#if WIDE\n#pragma unroll 2\n#endif\nfor (int i = 0; i < 8; i++) a[i]++; }",
		"table.c":  "static const int t[] = {1, LAST};\nint k(int i) { return t[i & 1]; }",
		"beside.c": "#include \"n.h\"\n" + scale, "n.h": "#define N 4",
		"far.c": "#include <n.h>\n" + scale, "a/n.h": "#define N 8", "b/n.h": "#define N 9",
	})
}

func TestASweepRefusesAKeyWithoutEffect(t *testing.T) {
	workAmongKernels(t)
	for text, want := range map[string]string{
		"kernels = 'replaces.c'\n[vary]\ndefine.N = [64, 1024]":                   "s.toml:4: vary.define.N: N has no effect, since replaces.c:1 replaces the macro",
		"kernels = ['reads.c', 'replaces.c']\n[vary]\ndefine.N = [4, 8]":          "replaces.c:1 replaces the macro",
		"kernels = 'replaces.c'\ndefine = 'N=64'":                                 "s.toml:3: define: N has no effect",
		"kernels = 'fir'\n[vary]\ndefine.NTAP = [16, 64]":                         "s.toml:4: vary.define.NTAP: NTAP has no effect, since no kernel reads the macro",
		"kernels = 'fir'\n[vary]\ndefine = ['TAPS=4', 'TAPS=8', 'TPAS=9']":        "s.toml:4: vary.define: TPAS has no effect",
		"kernels = ['fir', 'broken.c']\ndefine = 'N=4'":                           "unless it is for a kernel that does not compile: broken.c:1",
		"kernels = 'unused.c'\n[vary]\ndefine.SIZE = [2, 3]":                      "vary.define.SIZE: this has no effect, since each kernel compiles to the same program",
		"kernels = 'beside.c'\n[vary]\ninclude = ['a', 'b']":                      "s.toml:4: vary.include: this has no effect",
		"kernels = 'far.c'\n[vary]\ninclude = ['a', 'c']":                         "s.toml:4: vary.include: there is no folder c",
		"kernels = 'fir'\nSeed = 2\n[vary]\nseed = [3, 4]":                        "s.toml:3: seed: this has no effect, since vary.seed replaces it",
		"kernels = 'fir'\nset = 'cols=2'\n[vary]\nset = ['rows=2']":               "s.toml:3: set: this has no effect",
		"kernels = 'fir'\nset = 'Rows=2'\n[vary]\nrows = [3]":                     "s.toml:3: set: this has no effect, since vary.rows",
		"kernels = 'fir'\n[vary]\narg = ['n=2', 'n=4']\n'arg.n' = [3]":            "vary.arg: this has no effect, since vary.arg.n",
		"kernels = 'fir'\nsample_seed = 2":                                        "s.toml:3: sample_seed: this has no effect without a sample",
		"kernels = 'fir'\nmapper = 'anneal'\n[vary]\nsolver = ['cbc', 'highs']":   "s.toml:5: vary.solver: this has no effect",
		"kernels = 'fir'\n[vary]\nsolver = ['builtin', 'cbc']":                    "s.toml:4: vary.solver: the built-in solver serves two mappers",
		"kernels = 'fir'\ndefine = 'TAPS=2'\n[vary]\ndefine.TAPS = [3]\nii = [1]": "s.toml:3: define: this has no effect, since vary.define.TAPS",
	} {
		require.NoError(t, os.WriteFile("s.toml", []byte("arch = '4x4'\n"+text), 0o600))
		_, err := Load("s.toml")
		assert.ErrorContains(t, err, want, text)
	}
}

func TestAKeyWithAnEffectSomewhereIsTaken(t *testing.T) {
	workAmongKernels(t)
	for _, text := range []string{
		"kernels = ['fir', 'reads.c']\n[vary]\ndefine.TAPS = [4, 8]\ndefine.N = [4, 8]",
		"kernels = 'modes.c'\n[vary]\ndefine.A = [1, 2, 3]\ndefine.B = [0, 1, 2]\ndefine.SIZE = [2, 3]",
		"kernels = ['beside.c', 'far.c']\n[vary]\ninclude = ['a', 'b']",
		"kernels = 'broken.c'\n[vary]\ndefine.N = [4, 8]",
		"kernels = 'pragma.c'\n[vary]\ndefine.WIDE = [0, 1]",
		"kernels = 'table.c'\n[vary]\ndefine.LAST = [2, 3]",
	} {
		require.NoError(t, os.WriteFile("s.toml", []byte("arch = '4x4'\n"+text), 0o600))
		_, err := Load("s.toml")
		assert.NoError(t, err, text)
	}
}

func TestTheAnnealersRowsRunNoSolver(t *testing.T) {
	s, _ := load(t, "kernels = 'fir'\narch = '4x4'\nsolver = 'cbc'\n[vary]\nmapper = ['anneal', 'ilp']")
	for position, want := range []string{"cgramap map fir --arch 4x4", "cgramap map fir --arch 4x4 --mapper ilp --solver cbc"} {
		row, _, err := s.point(position)
		require.NoError(t, err)
		assert.Equal(t, want, row.Command)
	}
}

func TestASuiteRefusesAKeyWithoutEffect(t *testing.T) {
	workAmongKernels(t)
	const fir, reads = "[[case]]\nkernel = 'fir'\n", "[[case]]\nkernel = 'reads.c'\n"
	for text, want := range map[string]string{
		"define = 'N=4'\n" + fir + reads:                               "",
		"define = 'N=4'\n" + fir:                                       "s.toml:2: define: N has no effect, since no kernel reads",
		reads + "define = 'N=4'\n" + fir + "define = 'N=4'":            "s.toml:5: define: N has no effect",
		"define = 'N=4'\n" + reads + "[[case]]\nkernel = 'replaces.c'": "s.toml:5: define: N has no effect, since replaces.c:1 replaces",
		fir + "mapper = 'anneal'\nsolver = 'cbc'":                      "s.toml:2: solver: this has no effect",
		"solver = 'cbc'\n" + fir + "mapper = 'anneal'":                 "s.toml:2: solver: this has no effect",
	} {
		require.NoError(t, os.WriteFile("s.toml", []byte("arch = '4x4'\n"+text), 0o600))
		_, err := LoadSuite("s.toml")
		if want == "" {
			assert.NoError(t, err, text)
		} else {
			assert.ErrorContains(t, err, want, text)
		}
	}
}
