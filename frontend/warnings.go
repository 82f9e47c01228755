// This file tells of what the sources lack, where something else stands in for it.

package frontend

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"cgramap/frontend/internal/cfront"
	"cgramap/internal/diag"
)

func missingFolders(includeDirs []string) (warnings []string) {
	for _, folder := range includeDirs {
		if info, err := os.Stat(folder); err != nil || !info.IsDir() {
			warnings = append(warnings, fmt.Sprintf("%s %s: there is no such folder", diag.Includes, folder))
		}
	}
	return warnings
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
		return fmt.Sprintf("%s:%d: %s %s has no effect, since this line replaces the macro; put it between #ifndef %[4]s and #endif", d.File, d.Line, diag.Defines, d.Name)
	}
	return fmt.Sprintf("%s %s has no effect, since nothing reads the macro; check its spelling", diag.Defines, d.Name)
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
