// This file calls gcc and runs what it built. All files lie in one temporary folder.

package native

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"cgramap/frontend"
	"cgramap/frontend/data"
	"cgramap/opgraph"
)

const (
	programFile = "kernel"
	inputsFile  = "inputs"
	resultsFile = "results"
)

// dialect makes gcc's C that of cgramap, where signed overflow wraps, char is signed, locals start as zero and no two
// operations on floats are fused. It also lets old C pass.
var dialect = strings.Fields(`-std=gnu17 -fwrapv -fsigned-char -ftrivial-auto-var-init=zero -ffp-contract=off
	-fno-strict-aliasing -fgnu89-inline -fcommon -fpermissive -w`)

// build compiles each source alone, so that each finds the headers that lie beside it.
func build(ctx context.Context, folder string, k Kernel, inputs *data.Set) error {
	empty := filepath.Join(folder, "skipped")
	skipped, libraries := slices.Clone(k.Options.SkipHeaders), []string{"-lm"}
	if slices.ContainsFunc(k.Sources, isCPlusPlus) { // gcc reads all of the file, so it needs headers such as iostream
		skipped = slices.DeleteFunc(skipped, func(name string) bool { return filepath.Ext(name) == "" })
		libraries = append(libraries, "-lstdc++")
	}
	if err := writeEmptyHeaders(empty, skipped); err != nil {
		return err
	}
	flags := slices.Concat(dialect, []string{"-c", "-O0", "-ffunction-sections", "-fdata-sections", "-fdiagnostics-plain-output", "-iquote", empty, "-I", empty})
	if k.Strict {
		flags = append(flags, "-fsanitize=undefined,float-cast-overflow,bounds-strict", "-fsanitize-undefined-trap-on-error")
	}
	for _, name := range k.functions { // gcc would take a user's own abs for the library's
		flags = append(flags, "-fno-builtin-"+name)
	}
	if k.Options.Func != "main" {
		flags = append(flags, "-Dmain="+prefix+"users_main")
	}
	for _, define := range k.Options.Defines {
		flags = append(flags, "-D", define)
	}
	for _, include := range k.Options.IncludeDirs {
		flags = append(flags, "-I", include)
	}
	// The linker drops what the kernel does not reach, such as a main that calls a library that is not there.
	link := []string{"-Wl,--gc-sections", "-o", filepath.Join(folder, programFile)}
	for i, harness := range harnesses(&k, inputs) {
		source, file := k.Sources[i], filepath.Join(folder, fmt.Sprint(prefix, i))
		extension := ".c"
		if isCPlusPlus(source) {
			extension = ".cpp"
		}
		text := fmt.Sprintf("#line 1 %q\n%s\n\n#line 1 \"the harness\"\n%s", source.Name, source.Text, harness)
		if err := os.WriteFile(file+extension, []byte(text), 0o600); err != nil {
			return err
		}
		if err := gcc(ctx, folder, slices.Concat(flags, []string{"-iquote", filepath.Dir(source.Name), file + extension, "-o", file + ".o"})); err != nil {
			return err
		}
		link = append(link, file+".o")
	}
	if k.substitute != nil {
		link = append(link, k.substitute.Link...)
	}
	return gcc(ctx, folder, append(link, libraries...))
}

// isCPlusPlus is true of a file that may have C++ beside a kernel that is C.
func isCPlusPlus(source frontend.Source) bool {
	return slices.Contains([]string{".cpp", ".cc", ".cxx"}, filepath.Ext(source.Name))
}

// writeEmptyHeaders leaves out a name such as ../a.h, which would lie outside the folder. gcc reads the real header then.
func writeEmptyHeaders(folder string, names []string) error {
	for _, name := range names {
		if !filepath.IsLocal(name) {
			continue
		}
		path := filepath.Join(folder, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600)); err != nil {
			return err
		}
	}
	return nil
}

func gcc(ctx context.Context, folder string, args []string) error {
	const mostWords = 60
	command := exec.CommandContext(ctx, "gcc", args...)
	command.Env, command.WaitDelay = append(os.Environ(), "LC_ALL=C", "TMPDIR="+folder), time.Second
	output, err := command.CombinedOutput()
	switch {
	case err == nil:
		return nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return failure{Verdict{Unbuilt, "gcc did not end in time"}}
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case len(output) == 0:
		return failure{verdictf(Unbuilt, "gcc failed: %v", err)}
	}
	var words []string
	for line := range strings.Lines(strings.ReplaceAll(string(output), folder+string(filepath.Separator), "")) {
		words = append(words, strings.Fields(line)...)
		if strings.Contains(line, "error:") { // later ones often only follow from the first
			break
		}
	}
	return failure{Verdict{Unbuilt, strings.Join(words[:min(len(words), mostWords)], " ")}}
}

// run returns the words that the program leaves. They pass through files, since a kernel may print.
func run(ctx context.Context, folder string, inputs *data.Set, start func(*exec.Cmd) error) (outcome, error) {
	words := portable(inputs)
	given, _ := binary.Append(nil, binary.NativeEndian, words) // words have a fixed size
	if err := os.WriteFile(filepath.Join(folder, inputsFile), given, 0o600); err != nil {
		return outcome{}, err
	}
	command := exec.CommandContext(ctx, "./"+programFile)
	command.Dir = folder
	switch err := start(command); {
	case err == nil:
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return outcome{}, failure{Verdict{Crashed, "gcc's build did not end in time"}}
	case ctx.Err() != nil:
		return outcome{}, context.Cause(ctx)
	default:
		return outcome{}, failure{verdictf(Crashed, "gcc's build ended with %v", err)}
	}
	left, err := os.ReadFile(filepath.Join(folder, resultsFile))
	all := make([]opgraph.Word, len(words)+2*len(variables(inputs)))
	if err != nil || len(left) != binary.Size(all) {
		return outcome{}, failure{Verdict{Crashed, "gcc's build ended before the kernel returned"}}
	}
	_, err = binary.Decode(left, binary.NativeEndian, all)
	return outcome{all[:len(words)], all[len(words):]}, err
}
