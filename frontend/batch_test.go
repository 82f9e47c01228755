// Starting gcc costs more than compiling a small kernel. So a batch gives each kernel's
// identifiers a suffix of their own, and builds all the kernels of a test as one file.

package frontend_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"cgramap/frontend"
	"cgramap/frontend/data"
	"cgramap/frontend/native"
	"cgramap/internal/testkit/gcctest"
	"cgramap/internal/testkit/kerneltest"
	"cgramap/internal/testkit/outside"
	"cgramap/opgraph"
)

type batch struct {
	sync.Mutex
	cases []batched
}

type batched struct {
	name, text, function string
	in, out              *data.Set
	tolerance            float64
}

// newBatch returns a batch that is built and run when a test and its subtests have ended.
func newBatch(t *testing.T) *batch {
	outside.Need(t, "gcc")
	b, program := &batch{}, filepath.Join(t.TempDir(), "batch")
	t.Cleanup(func() { assert.NoError(t, b.run(program)) }) // FailNow would lose its message here
	return b
}

var (
	needsOwnFile = regexp.MustCompile(`#\s*include|#\s*pragma pack|#define.*#|\bmain\b|__attribute__|_Pragma`)
	cToken       = regexp.MustCompile(`(?m)(\b(L|u8?|U))?"(\\.|[^"\n])*"|(\b[LuU])?'(\\.|[^'\n])+'|//.*|^\s*#\s*\w+|\.?\b\d[\w.]*|\w+`)
	prototype    = regexp.MustCompile(`(?m)^(?:float|double) (\w+)\(.*\);$`)
	keywords     = strings.Fields(`auto break case char const continue default defined do double else enum extern float for goto if inline int long
		register restrict return short signed sizeof static struct switch typedef typeof union unsigned void volatile while`)
	cTypes = map[opgraph.Type]string{
		opgraph.I8: "signed char", opgraph.U8: "unsigned char", opgraph.I16: "short", opgraph.U16: "unsigned short", opgraph.I32: "int", opgraph.U32: "unsigned",
		opgraph.I64: "long long", opgraph.U64: "unsigned long long", opgraph.F32: "float", opgraph.F64: "double",
	}
)

// check requires that gcc's build of a text gives out for in. A text that cannot share a file is built alone.
func (b *batch) check(t *testing.T, text, function string, in, out *data.Set, tolerance float64) {
	t.Helper()
	if needsOwnFile.MatchString(text) || slices.ContainsFunc(in.Leaves, func(l data.Leaf) bool {
		return l.Function.Signature != "" || l.Overlays != nil || l.HoldsAddresses() || l.Hidden
	}) {
		gcctest.Check(t, native.Kernel{Sources: kerneltest.Source(text), Options: frontend.Options{Func: function}}, in, out, tolerance)
		return
	}
	b.Lock()
	defer b.Unlock()
	b.cases = append(b.cases, batched{t.Name(), text, function, in.Clone(), out.Clone(), tolerance})
}

// withSuffix renames all identifiers but C's own and those of the math library.
func withSuffix(text, suffix string) string {
	kept := slices.Clone(keywords)
	for _, match := range prototype.FindAllStringSubmatch(text, -1) {
		if _, _, isLibrary := opgraph.OpcodeOfFunction(match[1]); isLibrary {
			kept = append(kept, match[1])
		}
	}
	return cToken.ReplaceAllStringFunc(text, func(token string) string {
		if letter := token[0] | 0x20; letter >= 'a' && letter <= 'z' && !strings.ContainsAny(token, `'"`) && !slices.Contains(kept, token) {
			return token + suffix
		}
		return token
	})
}

// Words travel through standard input and output. Names that start with _ get no suffix.
const batchStart = `long read(int, void *, unsigned long), write(int, const void *, unsigned long);
static union { unsigned long long _word; float _float; double _double; } _value;
static void _get(void) { for (long n = 0; n < 8;) n += read(0, (char *)&_value + n, 8 - n); }
static void _put(void) { write(1, &_value, 8); }
`

// run returns an error for the first difference in each leaf.
func (b *batch) run(program string) (faults error) {
	text, calls := bytes.NewBufferString(batchStart), ""
	var inputs bytes.Buffer
	for i, c := range b.cases {
		fmt.Fprintf(text, "#line 1 %q\n%s\n", c.name, withSuffix(c.text+c.harness(), fmt.Sprint("_of", i)))
		calls += fmt.Sprintf("run_harness_of%d();\n", i)
		for _, leaf := range c.in.Leaves {
			if leaf.View == nil {
				faults = errors.Join(faults, binary.Write(&inputs, binary.NativeEndian, c.in.Words(&leaf)))
			}
		}
	}
	fmt.Fprintf(text, "int main(void) {\n%s}\n", calls)
	gcc := exec.Command("gcc", "-w", "-std=gnu17", "-fgnu89-inline", "-ffp-contract=off", "-fwrapv", "-fsigned-char", "-fno-builtin", "-ftrivial-auto-var-init=zero", "-pipe", "-o", program, "-xc", "-", "-lm")
	gcc.Stdin = text
	output, err := gcc.CombinedOutput()
	if err != nil {
		return fmt.Errorf("gcc: %w\n%.4000s", err, output)
	}
	command := exec.Command(program)
	command.Stdin = &inputs
	output, err = command.Output()
	results := bytes.NewReader(output)
	for _, c := range b.cases {
		for _, leaf := range c.out.Leaves {
			if leaf.View != nil {
				continue
			}
			theirs := make([]opgraph.Word, len(c.out.Words(&leaf)))
			if binary.Read(results, binary.NativeEndian, theirs) != nil {
				return errors.Join(faults, fmt.Errorf("gcc's build ended in %s:\n%s", c.name, c.text), err)
			}
			for i, word := range c.out.Words(&leaf) {
				x, y := leaf.Scalar.Float(word), leaf.Scalar.Float(theirs[i])
				isNear := leaf.Scalar.IsFloat() && (math.IsNaN(x) && math.IsNaN(y) || c.tolerance > 0 && math.Abs(x-y) <= c.tolerance*max(math.Abs(y), 1))
				if word != theirs[i] && !isNear {
					faults = errors.Join(faults, fmt.Errorf("%s: %s is %s, and gcc has %s\n%s", c.name, leaf.Element(i), leaf.Scalar.Format(word), leaf.Scalar.Format(theirs[i]), c.text))
					break
				}
			}
		}
	}
	return errors.Join(faults, err)
}

func TestABatchNamesTheKernelThatDiffers(t *testing.T) {
	outside.Need(t, "gcc")
	const text = "struct s { short v[2]; } g[2]; void kernel(int a[3]) { g[1].v[0] = 7; a[2] = 1; }"
	k, b := kerneltest.Compile(t, text), &batch{}
	in := kerneltest.Inputs(t, k)
	for _, built := range []string{text, strings.Replace(text, "7", "8", 1)} {
		b.check(t, built, "kernel", in, kerneltest.Run(t, k, in), 0)
	}
	assert.Regexp(t, `^\w+: g\[1\].v\[0\] is 7, and gcc has 8\n.*$`, b.run(filepath.Join(t.TempDir(), "batch")))
}

// harness returns a function that reads the inputs, calls the kernel and writes the results.
// Its variables have the layouts of the kernel's parameters and not their types, so it calls through a cast.
func (c batched) harness() string {
	var declared, load, store, result string
	var arguments, types []string
	resultType, names := "void", map[string]string{}
	for _, variable := range byField(c.in.Leaves, 0) {
		root := variable[0].Root()
		names[root] = "harness_" + root
		if variable[0].Role == data.Global {
			names[root] = root
		}
	}
	for _, variable := range byField(c.in.Leaves, 0) {
		first := variable[0]
		root := first.Root()
		name := names[root]
		switch {
		case first.View != nil:
			address := c.in.StartOf(&first).String()
			end := strings.IndexAny(address+"[", "[.")
			arguments, types = append(arguments, "&"+names[address[1:end]]+address[end:]), append(types, "void *")
			continue
		case first.Role == data.Result:
			result, resultType = name+" = ", "__typeof__("+name+")"
		case first.Role != data.Global:
			arguments, types = append(arguments, name), append(types, "__typeof__("+name+")")
		}
		if first.Role != data.Global {
			declared += "static " + declarationOf(variable, name, 0, 0) + ";\n"
		}
		for _, leaf := range variable {
			loops, element, member := "", "", "_word"
			for depth, field := range strings.Split(name+strings.TrimPrefix(leaf.Name, root), ".") {
				element += "." + field
				for dim, extent := range leaf.Extents {
					if leaf.Dims[dim].Fields == depth {
						loops, element = loops+fmt.Sprintf("for (int _%d = 0; _%[1]d < %d; _%[1]d++) ", dim, extent), element+fmt.Sprintf("[_%d]", dim)
					}
				}
			}
			if leaf.Scalar.IsFloat() {
				member = "_" + cTypes[leaf.Scalar]
			}
			if leaf.ReadOnly {
				load += loops + "_get();\n"
			} else {
				load += fmt.Sprintf("%s_get(), %s = _value.%s;\n", loops, element[1:], member)
			}
			store += fmt.Sprintf("%s_value._word = 0, _value.%s = %s, _put();\n", loops, member, element[1:])
		}
	}
	return fmt.Sprintf("\nstatic void run_harness(void) {\n%s%s (*volatile _kernel)(%s) = (void *)%s;\n%s%s_kernel(%s);\n%s}\n",
		declared, resultType, strings.Join(types, ", "), c.function, load, result, strings.Join(arguments, ", "), store)
}

// byField splits leaves into runs whose paths have the same name at a depth.
func byField(leaves []data.Leaf, depth int) (runs [][]data.Leaf) {
	for i, leaf := range leaves {
		if i == 0 || strings.Split(leaf.Name, ".")[depth] != strings.Split(leaves[i-1].Name, ".")[depth] {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], leaf)
	}
	return runs
}

func declarationOf(leaves []data.Leaf, name string, depth, dim int) string {
	first := leaves[0]
	for ; dim < len(first.Dims) && first.Dims[dim].Fields == depth; dim++ {
		name += fmt.Sprintf("[%d]", first.Extents[dim])
	}
	if strings.Count(first.Name, ".") == depth {
		return cTypes[first.Scalar] + " " + name
	}
	fields := ""
	for _, field := range byField(leaves, depth+1) {
		fields += declarationOf(field, strings.Split(field[0].Name, ".")[depth+1], depth+1, dim) + "; "
	}
	return "struct { " + fields + "} " + name
}
