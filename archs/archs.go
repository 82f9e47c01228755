// Package archs holds the files of the built-in machines.
package archs

import (
	"embed"
	"io/fs"
	"slices"
	"strings"
)

const extension = ".toml"

//go:embed *.toml
var files embed.FS

// Names returns the built-in machines' names, without .toml.
func Names() []string {
	entries, _ := fs.ReadDir(files, ".") // an embedded folder cannot fail to open
	var names []string
	for _, entry := range entries {
		names = append(names, strings.TrimSuffix(entry.Name(), extension))
	}
	return names
}

// Generic returns the names of those that are a netlist of cgramap's own design, and no other designer's chip.
func Generic() []string {
	return slices.DeleteFunc(Names(), func(name string) bool {
		text, _ := Text(name)
		return strings.Contains(text, "\nchip = ")
	})
}

// Text returns a built-in machine's file. The name may have .toml, and any letter case.
func Text(name string) (text string, found bool) {
	data, err := files.ReadFile(strings.TrimSuffix(strings.ToLower(name), extension) + extension)
	return string(data), err == nil
}
