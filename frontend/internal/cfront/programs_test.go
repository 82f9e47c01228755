package cfront_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/internal/testkit/filetest"
	"cgramap/internal/testkit/outside"
)

// defaultKernel is the kernel of each program that defines none. Its result tells how its pointers overlap.
const defaultKernel = "int kernel(int *dst, int *src, int n) { int s = 0; for (int i = 0; i < n; i++) s = 10 * s + (dst[i] = src[i] + 1); return RESULT(s); }\n"

var (
	definesKernel = regexp.MustCompile(`\bkernel\([^;{]*\) \{`)
	startingValue = regexp.MustCompile(`(?m)^(global|private|func kernel)\b.*?( \{)?( @.*)?$`)
	position      = regexp.MustCompile(` @("[^"]*")?\d+:\d+| \{$`)
)

// Each case is a whole program. It prints the warnings and what the kernel starts with, or the error. Unless its name starts
// with open-, for inputs that the program leaves open, it also prints the kernel's result, which must be that of gcc's build.
func TestPrograms(t *testing.T) {
	filetest.Run(t, "testdata/programs/*.txtar", func(t *testing.T, name, text string) string {
		if !definesKernel.MatchString(text) {
			text = defaultKernel + text
		}
		k, err := frontend.Compile([]frontend.Source{{Name: "k.c", Text: strings.ReplaceAll(text, "RESULT(", "(")}}, frontend.Options{Func: "kernel"})
		if err != nil {
			return err.Error()
		}
		lines := k.Warnings()
		for _, line := range startingValue.FindAllString(k.IR(), -1) {
			lines = append(lines, position.ReplaceAllString(line, ""))
		}
		if strings.HasPrefix(name, "open-") {
			return strings.Join(lines, "\n")
		}
		set, err := k.Inputs(t.Context(), 1, frontend.Given{})
		if err == nil {
			_, err = k.Run(t.Context(), set)
		}
		if err != nil {
			return err.Error()
		}
		result := fmt.Sprint(int64(set.Scalars["return"]))
		assert.Equal(t, firstResult(t, text), result)
		return strings.Join(append(lines, "returns "+result), "\n")
	})
}

// firstResult returns what the kernel first passes to RESULT in gcc's build of a program.
func firstResult(t *testing.T, text string) string {
	t.Helper()
	outside.Need(t, "gcc")
	if !strings.Contains(text, "main(") {
		text += "int main(void) { kernel(); }"
	}
	program := filepath.Join(t.TempDir(), "program")
	gcc := exec.CommandContext(t.Context(), "gcc", "-w", `-DRESULT(x)=(__builtin_printf("%ld", (long)(x)), __builtin_exit(0), 0)`, "-o", program, "-xc", "-")
	gcc.Stdin = strings.NewReader(text)
	output, err := gcc.CombinedOutput()
	require.NoError(t, err, "%s", output)
	output, err = exec.CommandContext(t.Context(), program).Output()
	require.NoError(t, err)
	return string(output)
}
