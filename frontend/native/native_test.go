package native_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/frontend/data"
	"cgramap/frontend/native"
	"cgramap/internal/testkit/filetest"
	"cgramap/internal/testkit/outside"
)

// compile takes files that each start with a line "== NAME". Lines before the first give options, as "KEY VALUE".
func compile(t *testing.T, text string) (k *frontend.Kernel, inputs, results *data.Set) {
	outside.Need(t, "gcc")
	t.Chdir(t.TempDir())
	parts := strings.Split("\n"+text, "\n== ")
	var options frontend.Options
	var given frontend.Given
	for line := range strings.Lines(parts[0]) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), " "); key {
		case "func":
			options.Func = value
		case "define":
			options.Defines = append(options.Defines, value)
		case "include":
			options.IncludeDirs = append(options.IncludeDirs, value)
		case "skip":
			options.SkipHeaders = append(options.SkipHeaders, value)
		case "data":
			given.JSON = append(given.JSON, frontend.Source{Name: "data.json", Text: value})
		}
	}
	var sources []frontend.Source
	for _, part := range parts[1:] {
		name, contents, _ := strings.Cut(part, "\n")
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		require.NoError(t, os.WriteFile(name, []byte(contents+"\n"), 0o600))
		if filepath.Ext(name) == ".cpp" {
			outside.Need(t, "g++")
		}
		if filepath.Ext(name) != ".h" {
			sources = append(sources, frontend.Source{Name: name, Text: contents})
		}
	}
	k, err := frontend.Compile(sources, options)
	require.NoError(t, err)
	inputs, err = k.Inputs(t.Context(), 1, given)
	require.NoError(t, err)
	results = inputs.Clone()
	_, err = k.Run(t.Context(), results)
	require.NoError(t, err)
	return k, inputs, results
}

// A case makes the two compilers disagree by testing for a builtin that only gcc has.
func TestVerdicts(t *testing.T) {
	filetest.Run(t, "testdata/*.txtar", func(t *testing.T, _, text string) string {
		k, inputs, results := compile(t, text)
		verdict, err := native.CompareCompiled(t.Context(), k, inputs, results, native.ToleranceOf(k))
		require.NoError(t, err)
		return verdict.String()
	})
}

func TestABuildThatNeverEndsIsStopped(t *testing.T) {
	k, inputs, results := compile(t, "== k.c\nvoid kernel(int a[1]) {\n#if __has_builtin(__builtin_return_address)\nfor (;;)\n#endif\na[0]++; }")
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	verdict, err := native.CompareCompiled(ctx, k, inputs, results, 0)
	require.NoError(t, err)
	assert.Contains(t, verdict.Detail, "did not end in time")

	ctx, cancel = context.WithCancel(t.Context())
	cancel()
	_, err = native.CompareCompiled(ctx, k, inputs, results, 0)
	assert.ErrorIs(t, err, context.Canceled)
}

func TestTheLinkersComplaintIsTheReason(t *testing.T) {
	k, inputs, results := compile(t, "== k.c\nvoid absent(void);\nvoid kernel(int a[1]) {\n#if __has_builtin(__builtin_return_address)\nabsent();\n#endif\n}")
	verdict, err := native.CompareCompiled(t.Context(), k, inputs, results, 0)
	require.NoError(t, err)
	assert.Regexp(t, "^unbuilt: .*undefined .*absent", verdict.String())
}
