// This file tells of what the sources lack, where something else stands in for it.

package frontend

import (
	"fmt"
	"os"
	"slices"

	"cgramap/frontend/internal/cfront"
	"cgramap/frontend/internal/data"
)

func missingFolders(includeDirs []string) (warnings []string) {
	for _, folder := range includeDirs {
		if info, err := os.Stat(folder); err != nil || !info.IsDir() {
			warnings = append(warnings, fmt.Sprintf("-I %s: there is no such folder", folder))
		}
	}
	return warnings
}

// undefinedConstants names the const globals that get generated values, which the real program cannot have.
func (k *Kernel) undefinedConstants(given *data.Given) (warnings []string) {
	for _, leaf := range given.Leaves {
		_, isGiven := given.Values[leaf.Name]
		if leaf.Role == data.Global && leaf.Init == nil && !isGiven && slices.ContainsFunc(k.units, func(u *cfront.Unit) bool { return u.IsConst(leaf.Root()) }) {
			warnings = append(warnings, fmt.Sprintf("%s is const and no file defines its values, so they are generated; name the file that does, or give them with --data", leaf.Root()))
		}
	}
	return slices.Compact(warnings) // a struct has several leaves
}

// Warnings names the headers and folders that were not found.
func (k *Kernel) Warnings() []string { return slices.Clone(k.warnings) }
