// This file finds the file that a name stands for, where its extension may be left out.

package textfile

import (
	"os"
	"path/filepath"
	"slices"
)

// Kind is the extensions that a kind of file may have, in the order in which they are tried.
type Kind []string

// The kinds.
var (
	Kernel  = Kind{".c", ".dot", ".ir"}
	Machine = Kind{".toml"}
)

// Find returns name with the first extension that makes it a file, or else name itself.
// In that order, a compiled fir does not hide fir.c.
func (k Kind) Find(name string) (file string, exists bool) {
	order := slices.Concat(k, Kind{""})
	if filepath.Ext(name) != "" { // k.c is meant, and not a k.c.ir beside it
		order = slices.Concat(Kind{""}, k)
	}
	for _, extension := range order {
		if info, err := os.Stat(name + extension); err == nil && !info.IsDir() {
			return name + extension, true
		}
	}
	return "", false
}

// Exists says whether Find finds a file.
func (k Kind) Exists(name string) bool {
	_, exists := k.Find(name)
	return exists
}
