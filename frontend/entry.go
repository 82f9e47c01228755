package frontend

import (
	"slices"
	"strings"

	"cgramap/frontend/internal/cfront"
	"cgramap/frontend/ir"
	"cgramap/internal/diag"
)

func functionsOf(units []*cfront.Unit, modules []*ir.Program) []cfront.Function {
	var functions []cfront.Function
	for _, unit := range units {
		functions = append(functions, unit.Functions()...)
	}
	for _, module := range modules {
		for _, f := range module.Funcs {
			function := cfront.Function{Name: f.Name, Static: f.Static}
			for call := range ir.Find[*ir.Call](f.Body) {
				function.Callees = append(function.Callees, call.Callee)
			}
			functions = append(functions, function)
		}
	}
	return functions
}

// chooseKernel returns the kernel's name, which is empty only for a module in which none stands out.
func chooseKernel(file string, functions []cfront.Function, modules []*ir.Program, options Options) (string, error) {
	var all, named, uncalled, entries []string
	isCalled, isListed := map[string]bool{}, map[string]bool{}
	for _, f := range functions {
		for _, callee := range f.Callees {
			isCalled[callee] = isCalled[callee] || f.Name != "main" && f.Name != callee
		}
	}
	for _, f := range functions {
		if !f.Static && isListed[f.Name] { // linking reports a second definition, with both places
			continue
		}
		all, isListed[f.Name] = append(all, f.Name), true
		if f.Name == "kernel" || strings.HasPrefix(f.Name, "kernel_") {
			named = append(named, f.Name)
		}
		if f.Name != "main" && !isCalled[f.Name] && !f.InHeader {
			uncalled = append(uncalled, f.Name)
		}
	}
	for _, module := range modules {
		if module.Entry != "" {
			entries = append(entries, module.Entry)
		}
	}
	pos := diag.Pos{File: file}
	if options.Func != "" {
		if !slices.Contains(all, options.Func) {
			return "", diag.Errorf(pos, "there is no function named %s", options.Func).WithHint("%s", diag.Suggest(options.Func, all))
		}
		return options.Func, nil
	}
	among := func(names, others []string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(others, name) })
	}
	for _, candidates := range [][]string{among(entries, named), named, among(named, []string{"kernel"}), among(named, uncalled), uncalled, among(entries, uncalled), entries, all} {
		if len(candidates) == 1 {
			return candidates[0], nil
		}
	}
	switch {
	case options.Module:
		return "", nil
	case len(all) == 0:
		return "", diag.Errorf(pos, "this defines no function").WithHint("a kernel is a C function, such as void kernel(int a[16]) { ... }")
	case len(named) > 1:
		all = named
	case len(uncalled) > 1:
		all = uncalled
	}
	return "", diag.Errorf(pos, "any of these functions could be the kernel: %s", strings.Join(all, ", ")).WithHint("choose one with %s %s", diag.Func, all[0])
}
