// Package filetest tests a stage from text to text. A case is a file of a txtar archive, and the file after it,
// whose name ends in .want, holds what the stage must make of it. The flag -update writes those files.
//
// This package may change in any release.
package filetest

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "write what each stage gives into its file tests")

const wanted = ".want"

// Run gives each case of the archives that match a pattern to stage, in a subtest named after the archive and the case.
func Run(t *testing.T, pattern string, stage func(t *testing.T, name, input string) (output string)) {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	require.NoError(t, err)
	require.NotEmpty(t, paths, "no file matches %s", pattern)
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		require.NoError(t, err)
		outputs, updated := map[string]string{}, &txtar.Archive{Comment: archive.Comment}
		for _, file := range archive.Files {
			outputs[file.Name] = string(file.Data)
		}
		for _, file := range archive.Files {
			if strings.HasSuffix(file.Name, wanted) {
				continue
			}
			t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar")+"/"+file.Name, func(t *testing.T) {
				got := strings.TrimRight(stage(t, file.Name, string(file.Data)), "\n") + "\n"
				if *update {
					outputs[file.Name+wanted] = got
				}
				assert.Equal(t, outputs[file.Name+wanted], got, "if this is right, run the test with -update")
			})
			updated.Files = append(updated.Files, file, txtar.File{Name: file.Name + wanted, Data: []byte(outputs[file.Name+wanted])})
		}
		if *update {
			require.NoError(t, os.WriteFile(path, txtar.Format(updated), 0o666))
		}
	}
}
