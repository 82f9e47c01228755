// This file writes the harness. A global is reached by its own name, in a file that declares it. A parameter gets a variable
// of the harness, whose type is rebuilt from the leaves, since C cannot name the type of a function's parameter.
// The harness includes no header, and all of its names have one prefix, so that it fits behind any file.

package native

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"cgramap/frontend/data"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// prefix takes the place of each @ in the harness's text.
const prefix = "cgramap_"

// shared starts the harness of every file. A value travels as one word, in which a float has its own bits.
const shared = `#undef main
#ifdef __cplusplus
extern "C" {
#endif
union @word { unsigned long long @integer; float @float; double @double; };
union @word @get(void);
void @put(union @word);
extern union @word @bounds[];
void *@pointer(unsigned long long);
`

const sharedEnd = "#ifdef __cplusplus\n}\n#endif\n"

// transport is in the file of the kernel's function.
const transport = `void *@fopen(const char *, const char *) __asm__("fopen");
unsigned long @fread(void *, unsigned long, unsigned long, void *) __asm__("fread");
unsigned long @fwrite(const void *, unsigned long, unsigned long, void *) __asm__("fwrite");
void @exit(int) __asm__("exit");
static void *@file;
union @word @get(void) { union @word @w; @fread(&@w, 8, 1, @file); return @w; }
void @put(union @word @w) { @fwrite(&@w, 8, 1, @file); }
void *@pointer(unsigned long long @p) { return @p ? (char *)@bounds[((@p + (1u << 31)) >> 32) * 2 - 2].@integer + (int)@p : 0; }
`

var cTypes = map[opgraph.Type]string{
	opgraph.I8: "signed char", opgraph.U8: "unsigned char", opgraph.I16: "short", opgraph.U16: "unsigned short",
	opgraph.I32: "int", opgraph.U32: "unsigned", opgraph.I64: "long long", opgraph.U64: "unsigned long long",
	opgraph.F32: "float", opgraph.F64: "double",
}

// owners yields the leaves that have elements of their own, and do not point into others.
func owners(set *data.Set) iter.Seq[*data.Leaf] {
	return func(yield func(*data.Leaf) bool) {
		for i := range set.Leaves {
			if set.Leaves[i].View == nil && !yield(&set.Leaves[i]) {
				return
			}
		}
	}
}

// harness is the text for each source, and the parts of main.
type harness struct {
	*Kernel
	inputs            *data.Set
	texts             []strings.Builder
	firsts            []*data.Leaf // of the variables
	find, load, store string       // the calls that do so for each variable
	arguments         []string
	types             []string    // of the arguments
	callees           []ir.Callee // whose addresses it has
}

// harnesses returns the text to add to each source.
func harnesses(k *Kernel, inputs *data.Set) []string {
	h := &harness{Kernel: k, inputs: inputs, firsts: variables(inputs), texts: make([]strings.Builder, len(k.Sources))}
	main := &h.texts[k.homeOf(k.Options.Func).Source]
	fmt.Fprintf(main, "%sunion @word @bounds[%d];\n", transport, 2*len(h.firsts)+1)
	result, resultType, callee := "", "void", "("+k.Options.Func+")"
	if k.substitute != nil {
		fmt.Fprintf(main, "extern __typeof__%s %s;\n", callee, k.substitute.Function)
		callee = k.substitute.Function
	}
	isCast := k.Options.Func == "main" // whose parameters may be left out
	for _, variable := range groups(inputs.Leaves, 0) {
		first := &variable[0]
		name := "@of_" + first.Root()
		switch {
		case first.Role == data.Global:
			h.addGlobal(main, variable)
			continue
		case first.Hidden:
		case first.Role == data.Result:
			result, resultType = name+" = ", "__typeof__("+name+")"
		case first.IsNull:
			h.arguments, h.types = append(h.arguments, "(void *)0"), append(h.types, "void *")
		case first.IsPointer():
			start := inputs.StartOf(first)
			address := fmt.Sprintf("@pointer(%dULL << 32 | %d)", numberOf(h.firsts, start.Root()), start.Bytes())
			h.arguments, h.types = append(h.arguments, address), append(h.types, "void *")
		default:
			h.arguments, h.types = append(h.arguments, name), append(h.types, "__typeof__("+name+")")
		}
		if first.View != nil {
			continue
		}
		isCast = isCast || first.Function.Signature != "" || first.Root() != first.Name && !first.IsPointer() // the harness's structs have the kernel's layout, but not its types
		declared := declaration(variable, name, 0, 0)
		if k.records[first.Root()] != "" {
			declared = k.records[first.Root()] + " " + name
		}
		fmt.Fprintf(main, "static %s __attribute__((aligned(64)));\n", declared)
		h.addAccessors(main, main, variable, name, k.records[first.Root()] != "")
	}
	if isCast {
		fmt.Fprintf(main, "typedef %s @function(%s);\nstatic @function *volatile @kernel = (@function *)%s;\n", resultType, strings.Join(h.types, ", "), callee)
		callee = "@kernel"
	}
	entry := "int main(void)"
	if k.Options.Func == "main" { // it keeps its name, since only main returns 0 at its closing brace
		entry = "__attribute__((constructor)) static void @main(void)"
	}
	call := fmt.Sprintf("%s%s(%s);\n", result, callee, strings.Join(h.arguments, ", "))
	fmt.Fprintf(main, "%s {\n@file = @fopen(%q, \"rb\");\n%s%s@file = @fopen(%q, \"wb\");\n%s@fwrite(@bounds, 16, %d, @file);\n@exit(0);\n}\n",
		entry, inputsFile, h.find+h.load, strings.Repeat(call, 1+k.laterCalls), resultsFile, h.store, len(h.firsts))
	var texts []string
	for i := range h.texts {
		texts = append(texts, strings.ReplaceAll(shared+h.texts[i].String()+sharedEnd, "@", prefix))
	}
	return texts
}

// addGlobal also gives storage to a global that no file defines.
func (h *harness) addGlobal(main *strings.Builder, variable []data.Leaf) {
	first := &variable[0]
	name, home := first.Root(), h.homeOf(first.Root())
	text := &h.texts[home.Source]
	if !home.Defined {
		fmt.Fprintf(text, "char @storage%d[%s] __asm__(%q) __attribute__((aligned(64))) = {0};\n", numberOf(h.firsts, name), sizeOf(first, name), name)
	}
	h.addAccessors(main, text, variable, name, !home.Defined)
}

// addAccessors writes the functions that find, load and store a variable into its own file, and declares them in that of main.
// They are never inlined, since gcc takes it that nothing stores to a variable which is declared const.
func (h *harness) addAccessors(main, own *strings.Builder, variable []data.Leaf, name string, ignoresConst bool) {
	var load, store strings.Builder
	number := numberOf(h.firsts, variable[0].Root())
	for i := range variable {
		leaf := &variable[i]
		loops, element := elementOf(leaf, name)
		if leaf.Role == data.Global || h.records[leaf.Root()] != "" {
			element = cmp.Or(unitOf(variable, leaf, name), element)
		}
		member := "@integer"
		if leaf.Scalar.IsFloat() {
			member = "@" + cTypes[leaf.Scalar]
		}
		target := element + " = "
		if leaf.HoldsAddresses() {
			if !leaf.ReadOnly && (leaf.Role != data.Global || !slices.Contains(h.Untouched, name)) { // one that data cannot name stays as it starts
				target = fmt.Sprintf("if (~@w.@integer) *(void **)&%s = @pointer(@w.@integer);", element)
			} else {
				target = ""
			}
			fmt.Fprintf(&load, "%s{ union @word @w = @get(); %s }\n", loops, target)
			fmt.Fprintf(&store, "%s{ union @word @w = {(unsigned long long)%s}; @put(@w); }\n", loops, element)
			continue
		}
		if leaf.ReadOnly || leaf.Role == data.Global && slices.Contains(h.Untouched, name) {
			target = ""
		} else if ignoresConst {
			target = fmt.Sprintf("*(%s *)&%s = ", cTypes[leaf.Scalar], element)
		}
		loaded, stored := "@get()."+member, element
		if leaf.Function.Signature != "" {
			loaded, stored = h.convertFunctions(own, leaf, loaded, stored)
		}
		fmt.Fprintf(&load, "%s%s%s;\n", loops, target, loaded)
		fmt.Fprintf(&store, "%s{ union @word @w = {0}; @w.%s = %s; @put(@w); }\n", loops, member, stored)
	}
	fmt.Fprintf(own, "__attribute__((noipa)) void @load%d(void) {\n%s}\nvoid @store%[1]d(void) {\n%[3]s}\n", number, &load, &store)
	fmt.Fprintf(own, "void @find%d(void) { @bounds[%d].@integer = (unsigned long long)&%s; @bounds[%[2]d + 1].@integer = %[4]s; }\n", number, 2*number-2, name, sizeOf(&variable[0], name))
	fmt.Fprintf(main, "void @find%d(void), @load%[1]d(void), @store%[1]d(void);\n", number)
	h.find += fmt.Sprintf("@find%d();\n", number)
	h.load, h.store = h.load+fmt.Sprintf("@load%d();\n", number), h.store+fmt.Sprintf("@store%d();\n", number)
}

// sizeOf returns C for the size of a leaf's variable, whose declaration may leave its length open.
func sizeOf(first *data.Leaf, name string) string {
	if len(first.Dims) > 0 && first.Dims[0].Fields == 0 {
		return fmt.Sprintf("%d * sizeof %s[0]", first.Extents[0], name)
	}
	return "sizeof " + name
}

// groups returns the runs of leaves whose paths have the same name at a depth.
func groups(leaves []data.Leaf, depth int) (runs [][]data.Leaf) {
	for len(leaves) > 0 {
		end := 1
		for end < len(leaves) && fieldAt(&leaves[end], depth) == fieldAt(&leaves[0], depth) {
			end++
		}
		runs, leaves = append(runs, leaves[:end]), leaves[end:]
	}
	return runs
}

func fieldAt(leaf *data.Leaf, depth int) string { return strings.Split(leaf.Name, ".")[depth] }

// declaration rebuilds the C declaration of the variable or field that holds the leaves.
func declaration(leaves []data.Leaf, name string, depth, dim int) string {
	first := &leaves[0]
	for ; dim < len(first.Dims) && first.Dims[dim].Fields == depth; dim++ {
		name += fmt.Sprintf("[%d]", first.Extents[dim])
	}
	switch {
	case strings.Count(first.Name, ".") > depth:
	case first.HoldsAddresses():
		return "void *" + name
	default:
		return cTypes[first.Scalar] + " " + name
	}
	fields, attribute := "", ""
	gaps := ir.Gaps(arraysOf(leaves), depth)
	for i, field := range groups(leaves, depth+1) {
		fields += gap(gaps.Before[i], i) + declaration(field, fieldAt(&field[0], depth+1), depth+1, dim) + "; "
	}
	if gaps.IsPacked {
		attribute = "__attribute__((packed)) "
	}
	return "struct " + attribute + "{ " + fields + gap(gaps.After, len(gaps.Before)) + "} " + name
}

func gap(bytes, number int) string {
	if bytes == 0 {
		return ""
	}
	return fmt.Sprintf("char @gap%d[%d]; ", number, bytes)
}

func arraysOf(leaves []data.Leaf) (arrays []*ir.Array) {
	for _, leaf := range leaves {
		arrays = append(arrays, leaf.Array)
	}
	return arrays
}

// elementOf returns loops over a leaf's elements, and the C expression for one.
func elementOf(leaf *data.Leaf, root string) (loops, element string) {
	for dim, extent := range leaf.Extents {
		loops += fmt.Sprintf("for (int @%d = 0; @%[1]d < %d; @%[1]d++) ", dim, extent)
	}
	return loops, root + strings.TrimPrefix(ir.Subscripted(leaf.Array, func(dim int) string { return fmt.Sprint("@", dim) }), leaf.Root())
}
