// This file converts between the number by which data knows a function, and its address in gcc's build.

package native

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"cgramap/frontend"
	"cgramap/frontend/cprint"
	"cgramap/frontend/data"
	"cgramap/frontend/ir"
)

// convertFunctions returns C that makes an address of a number, and a number of the address in an element. It is for the file whose text is own.
func (h *harness) convertFunctions(own *strings.Builder, leaf *data.Leaf, number, element string) (loaded, stored string) {
	loaded, stored = "@f", "@f"
	for _, f := range leaf.Function.Choices() {
		if f != ir.Null {
			getter := h.getterOf(f)
			fmt.Fprintf(own, "unsigned long long %s(void);\n", getter)
			loaded, stored = fmt.Sprintf("@f == %d ? %s() : %s", f.Word(), getter, loaded), fmt.Sprintf("@f == %s() ? %d : %s", getter, f.Word(), stored)
		}
	}
	return fmt.Sprintf("(__typeof__(%s))({ unsigned long long @f = %s; %s; })", element, number, loaded),
		fmt.Sprintf("({ unsigned long long @f = (unsigned long long)%s; %s; })", element, stored)
}

// getterOf returns a function that gives another's address. A static one is named in its own file, and any other by its symbol.
func (h *harness) getterOf(f ir.Callee) string {
	getter := fmt.Sprint("@address", f.Word())
	if slices.Contains(h.callees, f) {
		return getter
	}
	h.callees = append(h.callees, f)
	name, file := f.Parts()
	text := &h.texts[max(slices.IndexFunc(h.Sources, func(s frontend.Source) bool { return filepath.Base(s.Name) == file }), 0)]
	declaration := ""
	if file == "" {
		declaration, name = fmt.Sprintf("extern void %s_symbol(void) __asm__(%q); ", getter, name), getter+"_symbol"
	}
	fmt.Fprintf(text, "unsigned long long %s(void) {\n#ifdef %s\nreturn %d;\n#else\n%sreturn (unsigned long long)%s;\n#endif\n}\n",
		getter, cprint.NumbersFunctions, f.Word(), declaration, name)
	return getter
}
