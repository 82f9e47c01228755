// Package gcctest runs a kernel under gcc 12 or later, as a second oracle for tests and benchmarks.
//
// It includes the kernel's file in a program of its own, whose main reads the inputs as raw words,
// calls the kernel, and writes the results likewise.
package gcctest

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/frontend/data"
	"cgramap/internal/testkit/outside"
	"cgramap/opgraph"
)

// Kernel says what to compile. The first source must define the function.
type Kernel struct {
	Sources []frontend.Source
	Options frontend.Options // Func must be set
	// Strict makes undefined behaviour end the run. It builds without optimisation, which is also quicker.
	Strict bool
	// Untouched names globals that start as gcc's build has them, and not as the inputs do.
	Untouched []string
}

// Accepts returns an error unless gcc takes the sources for valid C.
func Accepts(ctx context.Context, sources []frontend.Source) error {
	for _, source := range sources {
		command := exec.CommandContext(ctx, "gcc", "-std=gnu17", "-fsyntax-only", "-Werror=implicit", "-xc", "-")
		command.Stdin = strings.NewReader(source.Text)
		if output, err := command.CombinedOutput(); err != nil {
			return fmt.Errorf("gcc: %w\n%s", err, output)
		}
	}
	return nil
}

// Check fails the test unless [Compare] finds no difference. Without gcc it skips the test, unless the environment variable CI is set.
func Check(t testing.TB, k Kernel, inputs, got *data.Set, tolerance float64) {
	t.Helper()
	outside.Need(t, "gcc")
	require.NoError(t, Compare(t.Context(), t.TempDir(), k, inputs, got, tolerance))
}

// Compare returns an error unless got equals what gcc's build, which it leaves in dir, computes from the inputs. Floats may differ
// by the relative tolerance, which should be 0 unless the kernel calls a function, such as exp, that libraries round differently.
func Compare(ctx context.Context, dir string, k Kernel, inputs, got *data.Set, tolerance float64) error {
	program, err := build(ctx, dir, k, Leaves(inputs))
	if err != nil {
		return err
	}
	isPointer := func(l Leaf) bool { return l.Address != "" } // its elements are another's
	leaves, gotLeaves := slices.DeleteFunc(Leaves(inputs), isPointer), slices.DeleteFunc(Leaves(got), isPointer)
	if err := run(ctx, program, leaves); err != nil {
		return err
	}
	for i, want := range leaves {
		for at, wanted := range want.Words {
			word := gotLeaves[i].Words[at]
			x, y := want.Type.Float(word), want.Type.Float(wanted)
			isNear := want.Type.IsFloat() && tolerance > 0 && math.Abs(x-y) <= tolerance*max(math.Abs(y), 1)
			areNaN := want.Type.IsFloat() && math.IsNaN(x) && math.IsNaN(y) // whose signs gcc's optimiser changes
			if word != wanted && !isNear && !areNaN {
				return fmt.Errorf("element %d of %s is %s, and gcc has %s", at, want.Path, want.Type.Format(word), want.Type.Format(wanted))
			}
		}
	}
	return nil
}

// run replaces the leaves' words with those that the program leaves.
func run(ctx context.Context, program string, leaves []Leaf) error {
	var stdin, stderr bytes.Buffer
	for _, leaf := range leaves {
		if err := binary.Write(&stdin, binary.NativeEndian, leaf.Words); err != nil {
			return err
		}
	}
	command := exec.CommandContext(ctx, program)
	command.Stdin, command.Stderr = &stdin, &stderr
	output, err := command.Output()
	if err != nil {
		return fmt.Errorf("gcc's build of the kernel failed: %w\n%s", err, &stderr)
	}
	results := bytes.NewReader(output)
	for _, leaf := range leaves {
		if err := binary.Read(results, binary.NativeEndian, leaf.Words); err != nil {
			return fmt.Errorf("gcc's build of the kernel did not give %s: %w", leaf.Path, err)
		}
	}
	return nil
}

func build(ctx context.Context, dir string, k Kernel, leaves []Leaf) (string, error) {
	program := filepath.Join(dir, "kernel")
	// The linker drops what the kernel does not reach, such as a main that calls a library that is not there.
	args := []string{
		"-O1", "-w", "-std=gnu17", "-fgnu89-inline", "-ffp-contract=off", "-fwrapv", "-fsigned-char", "-fno-strict-aliasing", "-fno-builtin",
		"-ftrivial-auto-var-init=zero", "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections", "-Dmain=original_main", "-o", program,
	}
	if k.Strict {
		args = append(args, "-O0", "-fsanitize=undefined,float-cast-overflow,bounds-strict", "-fsanitize-undefined-trap-on-error")
	}
	for _, define := range k.Options.Defines {
		args = append(args, "-D"+define)
	}
	for _, folder := range k.Options.IncludeDirs {
		args = append(args, "-I"+folder)
	}
	for i, source := range k.Sources {
		text := source.Text
		if i == 0 {
			text += harness(k, leaves)
		}
		file := filepath.Join(dir, fmt.Sprintf("source%d.c", i))
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			return "", err
		}
		args = append(args, "-iquote", filepath.Dir(source.Name), file)
	}
	if output, err := exec.CommandContext(ctx, "gcc", append(args, "-lm")...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("gcc: %w\n%s", err, output)
	}
	return program, nil
}

var cTypes = map[opgraph.Type]string{
	opgraph.I8: "signed char", opgraph.U8: "unsigned char", opgraph.I16: "short", opgraph.U16: "unsigned short",
	opgraph.I32: "int", opgraph.U32: "unsigned", opgraph.I64: "long long", opgraph.U64: "unsigned long long",
	opgraph.F32: "float", opgraph.F64: "double",
}

// The harness includes no header and prefixes its names, so that it cannot clash with the kernel's file.
const harnessStart = `
#undef main
extern long h_read(int, void *, unsigned long) __asm__("read"), h_write(int, const void *, unsigned long) __asm__("write");
static union { unsigned long long h_word; float h_float; double h_double; } h_value;
static void h_get(void) { for (long n = 0; n < 8;) n += h_read(0, (char *)&h_value + n, 8 - n); }
static void h_put(void) { h_write(1, &h_value, 8); }
int main(void) {
`

func harness(k Kernel, leaves []Leaf) string {
	function := k.Options.Func
	var declare, read, write strings.Builder
	var arguments, types []string
	result, resultType, passesStructs := "", "void", false
	for group := range groups(leaves, 0) {
		first := group[0]
		root := strings.Split(first.Path, ".")[0]
		name, isStruct := "h_arg_"+root, root != first.Path
		isPointer := len(first.Depths) > 0 && first.Depths[0] == 0
		if first.Address != "" {
			arguments, types = append(arguments, "(void *)"+addressOf(first.Address, leaves)), append(types, "void *")
			continue
		}
		switch first.Role {
		case data.Global:
			name = root
		case data.Result:
			result, resultType = name+" = ", "__typeof__("+name+")"
		default:
			arguments, types = append(arguments, name), append(types, "__typeof__("+name+")")
			if isPointer {
				arguments[len(arguments)-1] = "(void *)" + name
				types[len(types)-1] = "void *"
			}
		}
		if first.Role != data.Global {
			fmt.Fprintf(&declare, "static %s;\n", declaration(group, name, 0, 0))
			passesStructs = passesStructs || isStruct && !isPointer
		}
		for _, leaf := range group {
			loops, element, member := elementOf(leaf, name)
			if leaf.Const || slices.Contains(k.Untouched, root) {
				fmt.Fprintf(&read, "%s h_get();\n", loops)
			} else {
				fmt.Fprintf(&read, "%s h_get(), %s = h_value.%s;\n", loops, element, member)
			}
			fmt.Fprintf(&write, "%s h_value.h_word = 0, h_value.%s = %s, h_put();\n", loops, member, element)
		}
	}
	if passesStructs { // the harness's structs have the kernel's layout, but not its names
		fmt.Fprintf(&declare, "%s (*volatile h_kernel)(%s) = (void *)%s;\n", resultType, strings.Join(types, ", "), function)
		function = "h_kernel"
	}
	call := fmt.Sprintf("%s%s(%s);\n", result, function, strings.Join(arguments, ", "))
	return harnessStart + declare.String() + read.String() + call + write.String() + "return 0;\n}\n"
}

// addressOf returns an address such as &src[1] with the harness's name for its variable.
func addressOf(address string, leaves []Leaf) string {
	root := address[1:strings.IndexAny(address+"[", "[.")]
	if slices.ContainsFunc(leaves, func(l Leaf) bool { return l.Role == data.Global && strings.Split(l.Path, ".")[0] == root }) {
		return address
	}
	return "&h_arg_" + address[1:]
}

// groups yields the runs of leaves whose paths have the same name at a depth.
func groups(leaves []Leaf, depth int) func(func([]Leaf) bool) {
	name := func(l Leaf) string { return strings.Split(l.Path, ".")[depth] }
	return func(yield func([]Leaf) bool) {
		for rest := leaves; len(rest) > 0; {
			end := slices.IndexFunc(rest, func(l Leaf) bool { return name(l) != name(rest[0]) })
			if end < 0 {
				end = len(rest)
			}
			if !yield(rest[:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}

// declaration rebuilds the C declaration of the variable or field that holds the leaves.
func declaration(leaves []Leaf, name string, depth, dim int) string {
	first := leaves[0]
	for ; dim < len(first.Depths) && first.Depths[dim] == depth; dim++ {
		name += fmt.Sprintf("[%d]", first.Extents[dim])
	}
	if strings.Count(first.Path, ".") == depth {
		return cTypes[first.Type] + " " + name
	}
	fields := ""
	for group := range groups(leaves, depth+1) {
		fields += declaration(group, strings.Split(group[0].Path, ".")[depth+1], depth+1, dim) + "; "
	}
	return "struct { " + fields + "} " + name
}

// elementOf returns loops over a leaf's elements, the C expression for one, and the member of h_value that fits it.
func elementOf(leaf Leaf, root string) (loops, element, member string) {
	dim := 0
	for depth, field := range strings.Split(leaf.Path, ".") {
		if element += "." + field; depth == 0 {
			element = root
		}
		for ; dim < len(leaf.Depths) && leaf.Depths[dim] == depth; dim++ {
			loops += fmt.Sprintf("for (int h_%d = 0; h_%[1]d < %d; h_%[1]d++) ", dim, leaf.Extents[dim])
			element += fmt.Sprintf("[h_%d]", dim)
		}
	}
	if leaf.Type.IsFloat() {
		return loops, element, "h_" + cTypes[leaf.Type]
	}
	return loops, element, "h_word"
}

// Leaf is a scalar or an array of scalars: a whole variable, or one leaf field of a struct.
type Leaf struct {
	Path    string // such as p.pos.x
	Role    data.Role
	Type    opgraph.Type
	Extents []int
	// Depths says, for each extent, how many fields of the path precede its subscript in C.
	Depths []int
	Const  bool
	// Address, such as &src[1], is set if the leaf lies behind a pointer into another.
	Address string
	Words   []opgraph.Word // a copy, in row-major order
}

// Leaves lists the parameters in order, then the globals, then the result.
func Leaves(d *data.Set) []Leaf {
	leaves := make([]Leaf, len(d.Leaves))
	for i, leaf := range d.Leaves {
		leaves[i] = Leaf{Path: leaf.Name, Role: leaf.Role, Type: leaf.Scalar, Const: leaf.ReadOnly}
		leaves[i].Extents = append(leaves[i].Extents, leaf.Extents...)
		leaves[i].Words = append(leaves[i].Words, d.Words(&leaf)...)
		if leaf.View != nil {
			leaves[i].Address = d.Address(&leaf)
		}
		for _, dim := range leaf.Dims {
			leaves[i].Depths = append(leaves[i].Depths, dim.Fields)
		}
	}
	return leaves
}
