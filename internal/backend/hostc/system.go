// This file writes a small firmware that calls a driver on the data of a run, and the harness that joins it to the machine's Verilog.

package hostc

import (
	"bytes"
	_ "embed"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"cgramap/arch"
	"cgramap/frontend/data"
	"cgramap/frontend/interp"
	"cgramap/frontend/ir"
	"cgramap/frontend/ir/cdecl"
	"cgramap/opgraph"
)

var (
	//go:embed system.cpp.txt
	systemHarness string
	//go:embed system.h.txt
	systemHeader string
)

// guardBytes lie before and after each object. They keep the alignment that the simulator gives it.
const guardBytes = 4096

const systemPrelude = `/* Calls the driver on the data of a run. Written by cgramap rtl. */
#include <stddef.h>

#include "system.h"

static struct system_bus system_bus;
#define system_fail(cause) (system_bus.fail(cause), __builtin_trap())

#define CGRA_WRITE(address, word) system_bus.write(address, word)
#define CGRA_READ(address) system_bus.read(address)
#define CGRA_TRAP() system_fail("the driver traps")

/* The kernel's globals must not take the place of the C library's. */
#undef __USER_LABEL_PREFIX__
#define __USER_LABEL_PREFIX__ firmware_

#include "%s.c"

#define system_float(bits) ((union { uint32_t word; float value; }){bits}.value)
#define system_double(bits) ((union { uint64_t word; double value; }){bits}.value)

`

// Run is a simulated run of a program on a machine with a scratchpad.
type Run struct {
	Inputs, Results *data.Set
	// Clocks are the device's, from the host's first access to its last. The array runs in ArrayCycles of them.
	Clocks, ArrayCycles int64
}

// firmware is one that is being written.
type firmware struct {
	*driver
	Run
	objects []systemObject
	text    strings.Builder
}

// systemObject is a variable in memory.
type systemObject struct {
	root   string
	leaves []*data.Leaf
	// isOwn says that it is the driver's own static variable, in which pointers are the words of [ir.Address].
	isOwn bool
}

// System returns the files that run a driver against the Verilog of a machine with a scratchpad, and check it against a run.
func (d *Driver) System(m *arch.Machine, run Run) ([]File, error) {
	f := &firmware{driver: d.written, Run: run}
	f.findObjects()
	fmt.Fprintf(&f.text, systemPrelude, f.name)
	images := f.defineObjects()
	if err := f.defineCall(); err != nil {
		return nil, err
	}
	port := m.Port()
	var harness strings.Builder
	_ = template.Must(template.New("").Parse(systemHarness)).Execute(&harness, map[string]any{ // the template is fixed, and a Builder cannot fail
		"OffsetMask": 1<<port.Bits - 1, "Status": arch.StatusRegister, "Busy": arch.StatusBusy,
		"Scratchpad": port.Scratchpad.First, "ScratchpadBytes": m.Scratchpad.Bytes, "Wait": m.Scratchpad.DMA.BusWait(),
	})
	return []File{{"system.h", systemHeader}, {"system.cpp", harness.String()}, {"system_call.c", f.text.String()}, {"system.bin", string(images)}}, nil
}

func (f *firmware) findObjects() {
	for i := range f.Inputs.Leaves {
		leaf := &f.Inputs.Leaves[i]
		if !leaf.InMemory() || leaf.View != nil || leaf.IsNull {
			continue
		}
		if f.objectNamed(leaf.Root()) < 0 {
			isOwn := leaf.Role == data.Global && !leaf.ReadOnly && f.printed.Variables[leaf.Root()] != ""
			f.objects = append(f.objects, systemObject{root: leaf.Root(), isOwn: isOwn})
		}
		o := &f.objects[f.objectNamed(leaf.Root())]
		o.leaves = append(o.leaves, leaf)
	}
}

func (f *firmware) objectNamed(root string) int {
	return slices.IndexFunc(f.objects, func(o systemObject) bool { return o.root == root })
}

// isWritten reports whether the driver may change an object, through its own name or a pointer into it.
func (f *firmware) isWritten(o systemObject) bool {
	first := o.leaves[0]
	if first.Role == data.Global && !o.isOwn && !isOutside(first.Array) || first.Role != data.Global && f.isByValue(o.root) {
		return false
	}
	return slices.ContainsFunc(f.Inputs.Leaves, func(l data.Leaf) bool {
		return l.InMemory() && !l.IsNull && l.Use.Changes() && f.Inputs.StartOf(&l).Root() == o.root
	})
}

func (f *firmware) isByValue(root string) bool {
	t := f.paramType(root)
	return t != nil && t.IsRecord()
}

// defineObjects returns the text of system.bin: the two counts, and then each object's bytes before and after the call.
func (f *firmware) defineObjects() []byte {
	images := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, uint64(f.Clocks)), uint64(f.ArrayCycles))
	var rows, before, after strings.Builder
	for i, o := range f.objects {
		image, results := f.imageOf(i, f.Inputs, &before), f.Inputs
		if f.isWritten(o) {
			results = f.Results
		}
		images = slices.Concat(images, image, f.imageOf(i, results, &after))
		name, lead, trail, label := fmt.Sprint("system_object", i), guardBytes, guardBytes, ""
		if first := o.leaves[0]; o.isOwn {
			name, lead, trail = f.printed.Variables[o.root], 0, 0
		} else if first.Role == data.Global && isOutside(first.Array) {
			lead, label = 0, fmt.Sprintf(" __asm__(\"firmware_%s\")", f.global(o.root).Symbol)
		}
		if !o.isOwn {
			fmt.Fprintf(&f.text, "unsigned char %s[%d]%s __attribute__((__aligned__(64))) = {0};\n", name, lead+len(image)+trail, label)
		}
		written, _ := ir.IntValue(flag(f.isWritten(o)))
		fmt.Fprintf(&rows, "  {\"%s\", (unsigned char *)%s + %d, %d, %[3]d, %[5]d, %d},\n", o.root, name, lead, len(image), trail, written)
	}
	fmt.Fprintf(&f.text, "\nstatic const struct system_object system_objects[] = {\n%s  {0, 0, 0, 0, 0, 0},\n};\n", &rows)
	fmt.Fprintf(&f.text, "static const struct system_pointer system_pointers_before[] = {\n%s  {-1, 0, 0, 0},\n};\n", &before)
	fmt.Fprintf(&f.text, "static const struct system_pointer system_pointers_after[] = {\n%s  {-1, 0, 0, 0},\n};\n", &after)
	return images
}

// imageOf returns an object's bytes as C lays them out, and adds a row for each pointer among them.
func (f *firmware) imageOf(number int, set *data.Set, pointers *strings.Builder) []byte {
	const padding = 0xa5
	o := f.objects[number]
	first, outer := o.leaves[0], 0
	for outer < len(first.Dims) && first.Dims[outer].Fields == 0 {
		outer++
	}
	image := bytes.Repeat([]byte{padding}, interp.Product(first.Extents[:outer])*first.ItemBytes())
	for _, leaf := range o.leaves {
		layout, size := leaf.Layout(), leaf.Scalar.Size()
		for i, word := range set.Elements(leaf).All() {
			at := layout.OffsetOf(i)
			if leaf.HoldsAddresses() && !o.isOwn {
				if spot, isNamed := set.SpotOf(ir.AddressOf(word)); isNamed && f.objectNamed(spot.Root()) >= 0 {
					fmt.Fprintf(pointers, "  {%d, %d, %d, %d},\n", number, at, f.objectNamed(spot.Root()), spot.Bytes())
				}
				word = 0
			}
			var whole [8]byte
			binary.LittleEndian.PutUint64(whole[:], uint64(word))
			copy(image[at:], whole[:size])
		}
	}
	return image
}

func (f *firmware) pointerTo(spot data.Spot) string {
	if f.objectNamed(spot.Root()) < 0 {
		return "0"
	}
	return fmt.Sprintf("(void *)(system_objects[%d].bytes + %d)", f.objectNamed(spot.Root()), spot.Bytes())
}

// valueOf returns C for a scalar parameter or result.
func (f *firmware) valueOf(leaf *data.Leaf, set *data.Set) string {
	word := set.Elements(leaf).At(0)
	switch {
	case leaf.HoldsAddresses():
		if spot, isNamed := set.SpotOf(ir.AddressOf(word)); isNamed {
			return f.pointerTo(spot)
		}
		return "0"
	case leaf.Function.Signature != "":
		return "0"
	case leaf.Scalar == opgraph.F32:
		return fmt.Sprintf("system_float(%#xu)", uint32(word))
	case leaf.Scalar == opgraph.F64:
		return fmt.Sprintf("system_double(%#xu)", uint64(word))
	case leaf.Scalar.IsSigned():
		return fmt.Sprintf("(long long)%#xu", uint64(word))
	}
	return fmt.Sprintf("%#xu", uint64(word))
}

func (f *firmware) defineCall() error {
	line := func(format string, args ...any) { fmt.Fprintf(&f.text, "  "+format+"\n", args...) }
	f.text.WriteString("\nstatic void system_call(struct system_bus bus) {\n  system_bus = bus;\n")
	var args []string
	for i, param := range f.Function.Members {
		leaves := slices.DeleteFunc(slices.Clone(f.Inputs.Leaves), func(l data.Leaf) bool {
			return l.Root() != param.Name || l.Role != data.Argument && l.Role != data.ArrayArgument
		})
		switch variable := fmt.Sprint("argument", i); {
		case param.Type.IsRecord():
			line("static %s %s;", f.types.name(param.Type), variable)
			if number := f.objectNamed(param.Name); number >= 0 {
				line("__builtin_memcpy((void *)&%s, system_objects[%d].bytes, sizeof %[1]s);", variable, number)
			}
			for _, leaf := range leaves {
				if scalar := f.scalarIn(variable, param.Type, leaf.Name); !leaf.InMemory() && scalar != "" {
					line("__builtin_memcpy((void *)&%s, &(__typeof__(%[1]s)){%s}, sizeof %[1]s);", scalar, f.valueOf(&leaf, f.Inputs))
				}
			}
			args = append(args, variable)
		case len(leaves) == 0 || leaves[0].IsNull:
			args = append(args, "0")
		case leaves[0].InMemory():
			args = append(args, f.pointerTo(f.Inputs.StartOf(&leaves[0])))
		default:
			args = append(args, f.valueOf(&leaves[0], f.Inputs))
		}
	}
	call := fmt.Sprintf("%s(%s);", f.entryName(), strings.Join(args, ", "))
	results := slices.DeleteFunc(slices.Clone(f.Inputs.Leaves), func(l data.Leaf) bool { return l.Role != data.Result })
	if len(results) > 0 {
		call = "__auto_type result = " + call
	}
	line("%s", call)
	for _, leaf := range results {
		scalar, want := f.scalarIn("result", f.Function.Inner, leaf.Name), f.valueOf(&leaf, f.Results)
		switch {
		case scalar == "":
			return damaged("the kernel's declaration lacks %s", leaf.Name)
		case leaf.Scalar.IsFloat():
			line("if (%s != %s && (%[1]s == %[1]s || %[2]s == %[2]s)) system_fail(\"the driver returns another value for %s\");", scalar, want, leaf.Name)
		default:
			line("if (%s != (__typeof__(%[1]s))%s) system_fail(\"the driver returns another value for %s\");", scalar, want, leaf.Name)
		}
	}
	f.text.WriteString("}\n\nconst struct system_firmware system_firmware = {system_objects, system_pointers_before, system_pointers_after, system_call};\n")
	return nil
}

// entryName returns the name that the source itself has for the function which firmware calls.
func (d *driver) entryName() string {
	if slices.ContainsFunc(passedTypes(d.signature(inC)), (*cdecl.Type).IsRecord) {
		return d.prefix + "entry"
	}
	return d.name
}
