// Package rv32 counts the instructions that a kernel executes on a 32-bit RISC-V processor: gcc -O2 builds it, and qemu-user runs it.
package rv32

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"cgramap/frontend"
	"cgramap/frontend/baseline"
	"cgramap/frontend/data"
	"cgramap/opgraph"
)

// The programs that Compare runs.
const (
	Compiler = "riscv64-unknown-elf-gcc"
	Emulator = "qemu-riscv32"
)

// library declares what kernels use of the C library, which the cross compiler comes without. gcc has these built in.
const library = "#include <stddef.h>\nint abs(int);\nfloat fabsf(float);\ndouble fabs(double);\n"

// Comparison is the estimate for a kernel beside the count.
type Comparison struct{ Estimated, Executed baseline.Instructions }

// Excess returns the estimate less the count, as a share of the count.
func (c Comparison) Excess() float64 { return float64(c.Estimated.Total)/float64(c.Executed.Total) - 1 }

// Compare estimates and counts the instructions of the kernel in a C file, on the data of seed 1.
// All of that data must be parameters, and hold no pointers.
func Compare(ctx context.Context, path string, defines ...string) (c Comparison, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return c, err
	}
	k, err := frontend.Compile([]frontend.Source{{Name: path, Text: string(text)}}, frontend.Options{Defines: defines})
	if err != nil {
		return c, err
	}
	inputs, err := k.Inputs(ctx, 1, frontend.Given{})
	if err != nil {
		return c, err
	}
	if _, c.Estimated, err = k.Measure(ctx, inputs.Clone()); err != nil {
		return c, err
	}
	c.Executed, err = count(ctx, path, defines, caller(k.Name(), inputs))
	return c, err
}

// caller returns a program that holds the inputs, calls the kernel, and exits.
func caller(kernel string, inputs *data.Set) string {
	var roots, types, arguments []string
	objects := map[string][]byte{}
	for i := range inputs.Leaves {
		switch leaf := &inputs.Leaves[i]; leaf.Role {
		case data.Argument:
			t, word := leaf.Scalar, inputs.Scalars[leaf.Name]
			name := map[opgraph.Type]string{opgraph.F32: "float", opgraph.F64: "double", opgraph.I64: "long long", opgraph.U64: "long long"}[t]
			if name == "" {
				name = "int"
			}
			types, arguments = append(types, name), append(arguments, fmt.Sprintf("(%s)%s", name, t.Format(word)))
		case data.ArrayArgument:
			if !slices.Contains(roots, leaf.Root()) {
				roots, types, arguments = append(roots, leaf.Root()), append(types, "void *"), append(arguments, "data_"+leaf.Root())
			}
			objects[leaf.Root()] = laidOut(objects[leaf.Root()], leaf.Layout(), inputs.Elements(leaf))
		}
	}
	var c strings.Builder
	for _, root := range roots {
		fmt.Fprintf(&c, "static unsigned char data_%s[] __attribute__((aligned(8))) = \"", root)
		for _, b := range objects[root] {
			fmt.Fprintf(&c, "\\%o", b)
		}
		c.WriteString("\";\n")
	}
	fmt.Fprintf(&c, "void %[1]s(%s);\nvoid _start(void) {\n  %[1]s(%[3]s);\n  __asm__ volatile(\"li a0, 0; li a7, 93; ecall\");\n}\n", kernel, strings.Join(types, ", "), strings.Join(arguments, ", "))
	return c.String()
}

// laidOut puts elements among the bytes of their object.
func laidOut(object []byte, layout opgraph.Layout, elements opgraph.Elements) []byte {
	size := elements.Type.Size()
	for i := range elements.Len() {
		at, rest := layout.Offset, i
		for _, level := range slices.Backward(layout.Levels[1:]) {
			at, rest = at+rest%level.Count*level.Stride, rest/level.Count
		}
		at += rest * layout.Levels[0].Stride
		object = append(object, make([]byte, max(at+size-len(object), 0))...)
		copy(object[at:], elements.Bytes[i*size:(i+1)*size])
	}
	return object
}

func count(ctx context.Context, path string, defines []string, caller string) (none baseline.Instructions, _ error) {
	folder, err := os.MkdirTemp("", "cgramap-rv32")
	if err != nil {
		return none, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	for name, text := range map[string]string{"caller.c": caller, "stdlib.h": library, "math.h": library} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			return none, err
		}
	}
	// Loops stay loops, since a call of memset would measure some library's.
	program, trace := filepath.Join(folder, "program"), filepath.Join(folder, "trace")
	build := []string{
		"-O2", "-march=rv32imfd", "-mabi=ilp32d", "-ffreestanding", "-fbuiltin", "-fno-tree-loop-distribute-patterns", "-nostdlib", "-static", "-Wl,--no-relax",
		"-I", folder, "-o", program, path, filepath.Join(folder, "caller.c"), "-lgcc",
	}
	for _, define := range defines {
		build = append(build, "-D"+define)
	}
	for _, command := range []*exec.Cmd{exec.CommandContext(ctx, Compiler, build...), exec.CommandContext(ctx, Emulator, "-d", "in_asm,exec,nochain", "-D", trace, program)} {
		if output, err := command.CombinedOutput(); err != nil {
			return none, fmt.Errorf("%s: %w\n%s", command.Args[0], err, output)
		}
	}
	log, err := os.ReadFile(trace)
	return sumBlocks(log), err
}

var isAccess = regexp.MustCompile(`^(f?[ls][bhwd]|l[bh]u)$`).MatchString

// sumBlocks reads qemu's log, which lists each block once, and then has a line for each time that it runs.
func sumBlocks(log []byte) (total baseline.Instructions) {
	blocks, listed := map[string]baseline.Instructions{}, baseline.Instructions{}
	for lines := bufio.NewScanner(bytes.NewReader(log)); lines.Scan(); {
		switch fields := strings.Fields(lines.Text()); {
		case len(fields) >= 3 && strings.HasPrefix(fields[0], "0x"): // address, bits, mnemonic
			if listed.Total++; isAccess(fields[2]) {
				listed.Accesses++
			}
		case len(fields) >= 4 && fields[0] == "Trace": // processor, block, its state, function
			if listed.Total > 0 {
				blocks[fields[2]], listed = listed, baseline.Instructions{}
			}
			if fields[len(fields)-1] != "_start" {
				total.Total, total.Accesses = total.Total+blocks[fields[2]].Total, total.Accesses+blocks[fields[2]].Accesses
			}
		}
	}
	return total
}
