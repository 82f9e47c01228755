// This file tells of what the sources lack, where something else stands in for it.

package frontend

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"cgramap/frontend/data"
	"cgramap/frontend/internal/cfront"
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

// IdleReason says why a macro of [Options.Defines] has no effect.
type IdleReason int

// The reasons.
const (
	MacroUnread    IdleReason = iota // nothing expands or tests it
	MacroRedefined                   // a #define or #undef replaces it before anything does
)

// IdleDefine is a macro of [Options.Defines] that has no effect on any of the files.
type IdleDefine struct {
	Name   string
	Reason IdleReason
	File   string // of the redefinition
	Line   int
}

// String gives the reason and a way forward.
func (d IdleDefine) String() string {
	if d.Reason == MacroRedefined {
		return fmt.Sprintf("%s:%d: -D %s has no effect, since this line replaces the macro; put it between #ifndef %[3]s and #endif", d.File, d.Line, d.Name)
	}
	return fmt.Sprintf("-D %s has no effect, since nothing reads the macro; check its spelling", d.Name)
}

func idleDefines(defines []string, units []*cfront.Unit) (idle []IdleDefine) {
	for _, define := range defines {
		d, hasEffect := IdleDefine{Name: define[:strings.IndexAny(define+"=", "=(")]}, false
		for _, unit := range units {
			isRead, replaced := unit.Reads(d.Name)
			if hasEffect = hasEffect || isRead; replaced.Line > 0 && d.Reason == MacroUnread {
				d.Reason, d.File, d.Line = MacroRedefined, replaced.File, replaced.Line
			}
		}
		if !hasEffect && !slices.Contains(idle, d) {
			idle = append(idle, d)
		}
	}
	return idle
}

// IdleDefines returns the macros that were given and have no effect. One that only #if or #ifdef reads has an effect.
func (k *Kernel) IdleDefines() []IdleDefine { return slices.Clone(k.idle) }

// Warnings names the folders that were not found and the macros that have no effect.
func (k *Kernel) Warnings() []string {
	warnings := slices.Clone(k.warnings)
	for _, d := range k.idle {
		warnings = append(warnings, d.String())
	}
	return warnings
}
