package rtl

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/arch"
	"cgramap/internal/testkit/outside"
	"cgramap/opgraph"
)

const operatorPatterns = `
[fused]
mac = "add(mul(a, b), c)"
clamp = "select(slt(a, b), b, smin(a, c))"
fmac = "fadd(fmul(a, b), c)"
norm = "sqrt(fadd(fmul(a, a), fabs(b)))"
squash = "select(slt(v, 0), ashr(v, 3), smin(v, 300))"
leaky = "select(flt(0, x), x, fmul(x, -0.1))"
steps = "select(a, -1, select(b, 2, c))"
pick = "select(flt(a, b), fneg(a), c)"
`

// operatorCase is a machine of one unit.
type operatorCase struct {
	word, bits int
	ops        []string
	fused      string
}

var operatorCases = map[string]operatorCase{
	"64":       {64, 64, []string{"all"}, operatorPatterns},
	"32":       {32, 32, []string{"all"}, operatorPatterns},
	"32 in 64": {64, 32, []string{"all"}, ""},
	"16 in 32": {32, 16, []string{"all"}, ""},
	"8 in 64":  {64, 8, []string{"all"}, ""},
	"some":     {32, 32, []string{"output", "sub", "rem", "ashr", "ule", "smax", "fsub", "fabs", "fle", "fp2int", "sqrt"}, ""},
	"others":   {64, 64, []string{"output", "div", "lshr", "slt", "umin", "fadd", "fneg", "fne", "fpcast"}, ""},
	"none":     {32, 32, []string{"output"}, ""},
}

func (c operatorCase) machine(t *testing.T) *arch.Machine {
	operands := `["k"], ["k"]`
	if c.ops[0] == "all" {
		operands += `, ["k"]`
		for _, op := range opgraph.Opcodes() {
			if op.Expansion(opgraph.I32) != nil { // the group may lack it
				c.ops = append(slices.Clip(c.ops), op.String())
			}
		}
	}
	text := fmt.Sprintf("rows = 1\ncols = 1\nword = %d\n%s\n[tiles.pe]\nconstants = [\"k\"]\nunits.alu = {bits = %d, ops = [\"%s\"], operands = [%s]}\n",
		c.word, c.fused, c.bits, strings.Join(c.ops, `", "`), operands)
	m, err := arch.Parse("operator.toml", text, []string{"rows=1"})
	require.NoError(t, err)
	return m
}

// operatorFolder returns a folder with operator.v, whose top module is named operator.
func operatorFolder(t *testing.T, m *arch.Machine) string {
	dir := t.TempDir()
	hardware, models := operatorLibrary(m)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "operator.v"), []byte(operatorModule("operator", m, &m.Units[0])+hardware+models), 0o644))
	return dir
}

func runOperatorTool(t *testing.T, dir, program string, args ...string) string {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, program, args...)
	command.Dir = dir
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
}

func TestEveryOpcodeWithAnEvaluatorHasVerilog(t *testing.T) {
	for _, op := range opgraph.Opcodes() {
		assert.Equal(t, op.Evaluator() != nil, familyOf(op) != nil, "%s: give it a case in operators_integer.v, _float.v or _model.v", op)
	}
}

func TestNoOpcodeIsInTwoFamilies(t *testing.T) {
	for _, family := range operatorFamilies {
		for _, op := range family.opcodes() {
			assert.Equal(t, family.name, familyOf(op).name, "two .v files name %s", opcodeConstant(op))
		}
	}
}

func TestOnlyAWholeWordOfCodeNamesAnOpcode(t *testing.T) {
	named := opcodesNamedIn("ADD, FP2INT: y = HAS_SUB ? MULTIPLE : abs; // OR\nXOR: y = a / b;")
	assert.Equal(t, []opgraph.Opcode{opgraph.Add, opgraph.Xor, opgraph.FloatToInt}, named())
}

func TestOnlyWhatAMachineHasIsInItsLibrary(t *testing.T) {
	hardware, models := operatorLibrary(operatorCases["16 in 32"].machine(t))
	assert.Contains(t, hardware, "module cgra_op_integer")
	assert.NotContains(t, hardware, "module cgra_op_float")
	assert.Empty(t, models)
	assert.Equal(t, []string{"sqrt"}, modelledFunctions(operatorCases["some"].machine(t)))
	modelled := modelledFunctions(operatorCases["64"].machine(t))
	assert.Subset(t, modelled, []string{"fdiv", "norm"})
	assert.NotContains(t, modelled, "fmac")
}

func TestOperatorsAreCleanUnderLint(t *testing.T) {
	outside.Need(t, "verilator")
	for name, c := range operatorCases {
		t.Run(name, func(t *testing.T) {
			// Several modules share the file.
			assert.Empty(t, runOperatorTool(t, operatorFolder(t, c.machine(t)), "verilator", "--lint-only", "-Wall", "-Wno-DECLFILENAME", "operator.v"))
		})
	}
}

func TestOperatorsHaveNoLatchAndOnlyTheirOwnHardware(t *testing.T) {
	outside.Need(t, "yosys")
	for name, expected := range map[string]string{
		"32 in 64": "select -assert-count 1 t:cgra_op_model; select -assert-count 8 t:$mul", // six are the dot products'
		"some":     "select -assert-none t:$mul",
	} {
		log := runOperatorTool(t, operatorFolder(t, operatorCases[name].machine(t)), "yosys", "-p",
			"read_verilog operator.v; hierarchy -check -top operator; proc; flatten; opt; check -assert; "+expected)
		assert.NotContains(t, log, "Latch inferred", name)
		assert.NotContains(t, log, "Warning", name)
	}
}

func TestOperatorsAgreeWithTheTableUnderIcarus(t *testing.T) {
	outside.Need(t, "iverilog")
	for name, c := range operatorCases {
		t.Run(name, func(t *testing.T) {
			checkOperator(t, c.machine(t), func(dir string) {
				assert.Empty(t, runOperatorTool(t, dir, "iverilog", "-g2005", "-o", "bench", "bench.v", "operator.v"))
				runOperatorTool(t, dir, "vvp", "-n", "bench")
			})
		})
	}
}

// With CGRAMAP_OPERATOR_VECTORS=N, each function gets N random vectors in each type, and Verilator runs them too.
func TestOperatorsAgreeWithTheTableUnderVerilator(t *testing.T) {
	if os.Getenv("CGRAMAP_OPERATOR_VECTORS") == "" {
		t.Skip("compiling takes long; set CGRAMAP_OPERATOR_VECTORS")
	}
	outside.Need(t, "verilator")
	for _, name := range []string{"64", "32"} {
		t.Run(name, func(t *testing.T) {
			checkOperator(t, operatorCases[name].machine(t), func(dir string) {
				runOperatorTool(t, dir, "verilator", "--binary", "-o", "bench", "bench.v", "operator.v")
				runOperatorTool(t, dir, filepath.Join(dir, "obj_dir", "bench"))
			})
		})
	}
}

const operatorBench = `module bench;
  reg [207:0] vectors [0:%d];
  reg [207:0] v;
  wire [%d:0] y;
  integer i, file;
  operator dut (v[206:200], v[199:196], v[195:192], v[128 +: %d], v[64 +: %[3]d], v[0 +: %[3]d], y);
  initial begin
    $readmemh("vectors.hex", vectors);
    file = $fopen("values.hex", "w");
    for (i = 0; i <= %[1]d; i = i + 1) begin
      v = vectors[i];
      #1 $fdisplay(file, "%%h", y);
    end
    $fclose(file);
    $finish;
  end
endmodule
`

func checkOperator(t *testing.T, m *arch.Machine, simulate func(dir string)) {
	count, err := strconv.Atoi(os.Getenv("CGRAMAP_OPERATOR_VECTORS"))
	if err != nil {
		count = 20
	}
	vectors := operatorVectors(m, rand.New(rand.NewPCG(1, uint64(m.Bits))), count)
	var text strings.Builder
	for _, v := range vectors {
		fmt.Fprintf(&text, "%02x%x%x%016x%016x%016x\n", v.function, uint8(v.Type), uint8(v.From), v.a, v.b, v.c)
	}
	dir := operatorFolder(t, m)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "vectors.hex"), []byte(text.String()), 0o644))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "bench.v"), fmt.Appendf(nil, operatorBench, len(vectors)-1, m.Bits-1, m.Bits), 0o644))
	simulate(dir)
	output, err := os.ReadFile(filepath.Join(dir, "values.hex"))
	require.NoError(t, err)
	values := strings.Fields(string(output))
	require.Len(t, values, len(vectors))
	failures := map[arch.Function]int{}
	for i, v := range vectors {
		var want opgraph.Word
		if m.Units[0].Has(v.function) && m.Evaluator(v.function) != nil {
			want = m.WordType().Wrap(m.Evaluator(v.function)(v.Form, v.a, v.b, v.c))
		}
		got, err := strconv.ParseUint(values[i], 16, 64)
		if err == nil && (opgraph.Word(got) == want || m.Units[0].Has(v.function) && v.tolerates(want, opgraph.Word(got))) {
			continue
		}
		failures[v.function]++
		if failures[v.function] <= 3 {
			t.Errorf("%s in %s from %s of %#x, %#x, %#x gives %s, not %x", m.FunctionName(v.function), v.Type, v.From, v.a, v.b, v.c, values[i], want)
		}
	}
}

type operatorVector struct {
	function arch.Function
	opgraph.Form
	a, b, c opgraph.Word
}

// tolerates reports whether two results differ no more than our library may from C's.
func (v operatorVector) tolerates(want, got opgraph.Word) bool {
	if v.function.Opcode().Rounding() != opgraph.Approximates {
		return false
	}
	x, y := v.Type.Float(want), v.Type.Float(got)
	return max(want, got)-min(want, got) <= 1 || math.Abs(x-y) <= 1e-14*min(math.Abs(x), math.Abs(y))
}

// operatorVectors returns, in a random order, vectors for each function in each form that fits the unit.
func operatorVectors(m *arch.Machine, random *rand.Rand, count int) []operatorVector {
	var vectors []operatorVector
	unit, types := &m.Units[0], opgraph.Types()
	for _, f := range m.Functions() {
		op := m.Opcode(f)
		for i := range len(types) * len(types) {
			form := opgraph.Form{Type: types[i/len(types)], From: types[i%len(types)]}
			refuses := func(op opgraph.Opcode) bool { return !op.Accepts(form) || !unit.Fits(op, form) }
			if fused := m.FusedOf(f); slices.ContainsFunc(opcodesIn(m, f), refuses) || fused != nil && fused.Body(form.Type) == nil || !op.IsConversion() && form.From != form.Type {
				continue
			}
			read, computed := form.From, unit.Has(f) && m.Evaluator(f) != nil
			add := func(a, b opgraph.Word) {
				v := operatorVector{f, form, a, b, randomOperand(random, read)}
				if !op.IsConversion() {
					v.From = types[random.IntN(len(types))]
				}
				for _, operand := range []*opgraph.Word{&v.a, &v.b, &v.c} {
					if random.IntN(2) == 0 { // bits above the type must not matter, other than in a condition
						*operand ^= opgraph.Word(random.Uint64()) << read.Bits()
					}
					*operand = m.WordType().Wrap(*operand)
				}
				vectors = append(vectors, v)
			}
			add(randomOperand(random, read), randomOperand(random, read))
			if computed {
				_, most := op.Arity()
				operandPairs(random, read, most > 1, count, add)
			}
		}
	}
	random.Shuffle(len(vectors), func(i, j int) { vectors[i], vectors[j] = vectors[j], vectors[i] })
	return vectors
}

// operandPairs gives each edge of a type, or each pair of edges, and then random operands, which are often close.
func operandPairs(random *rand.Rand, t opgraph.Type, binary bool, count int, add func(a, b opgraph.Word)) {
	edges := edgeOperands(t)
	for _, a := range edges {
		if !binary {
			add(a, randomOperand(random, t))
			continue
		}
		for _, b := range edges {
			add(a, b)
		}
	}
	if t.IsFloat() {
		count *= 8
	}
	for range count {
		a, b := randomOperand(random, t), randomOperand(random, t)
		if random.IntN(3) == 0 {
			b = a ^ b>>random.IntN(t.Bits()) ^ opgraph.Word(random.IntN(2))<<(t.Bits()-1)
		}
		add(a, b)
	}
}

func edgeOperands(t opgraph.Type) []opgraph.Word {
	sign := opgraph.Word(1) << (t.Bits() - 1)
	if !t.IsFloat() {
		return []opgraph.Word{0, 1, 33, sign - 1, sign, math.MaxUint64}
	}
	infinity := t.FromFloat(math.Inf(1))
	leastNormal := infinity & -infinity
	var edges []opgraph.Word
	for _, size := range []opgraph.Word{0, 1, leastNormal - 1, leastNormal, t.FromFloat(0.5), t.FromFloat(1), infinity - 1, infinity, infinity + 1} {
		edges = append(edges, size, size|sign)
	}
	return edges
}

// randomOperand favours runs of ones and zeros, which make ties and carries, and exponents near a type's limits.
func randomOperand(random *rand.Rand, t opgraph.Type) opgraph.Word {
	bit := func() opgraph.Word { return 1 << random.IntN(t.Bits()) }
	noise, one := opgraph.Word(random.Uint64()), bit()
	word := [...]opgraph.Word{noise, noise & (one - 1), one - bit(), one + bit() + bit(), 0}[random.IntN(5)]
	if !t.IsFloat() {
		return word + opgraph.Word(random.IntN(3)-1)
	}
	centres := []int{0, 0, 0, 7, 15, 31, 63, -64, -126, -149, 127}
	if t == opgraph.F64 {
		centres = append(centres, -1022, -1070, -520, 512, 1023)
	}
	exponent := centres[random.IntN(len(centres))] + random.IntN(5) - 2
	if random.IntN(4) == 0 {
		exponent += random.IntN(120) - 60
	}
	infinity := t.FromFloat(math.Inf(1))
	significand := t.Float(t.FromFloat(1) | word&(infinity&-infinity-1))
	return t.FromFloat(math.Ldexp(significand, exponent)) | opgraph.Word(random.IntN(2))<<(t.Bits()-1)
}
