// A header that is not found is taken as empty. This file tells the user so, and makes
// a fault of each declaration that would have had a part of its text from one.

package cfront

import (
	"slices"
	"strings"

	"cgramap/internal/diag"
)

// missingHeader is one #include that found nothing.
type missingHeader struct {
	name     string
	isQuoted bool
	places   []diag.Pos // of the #include, after those that led to its file
}

func (h missingHeader) at() diag.Pos { return h.places[len(h.places)-1] }

// miss notes an #include of a file in absentFolder.
func (g *gauge) miss(file string) {
	h := missingHeader{absentName(file), strings.Contains(file, quotedFolder), slices.Clone(g.open)}
	g.enter(file)
	g.leave()
	if !slices.ContainsFunc(g.missing, func(other missingHeader) bool { return other.name == h.name && other.isQuoted == h.isQuoted }) {
		g.missing = append(g.missing, h)
	}
	if !g.isBetweenDeclarations() && !g.hasHole {
		g.holes, g.hasHole = append(g.holes, h), true
	}
}

func (g *gauge) isBetweenDeclarations() bool {
	return len(g.levels) == 1 && (g.previous == "" || g.previous == ";" || g.previous == "}")
}

// skipHole is skipAround for the declaration that holds a missing header. It returns that header's fault too.
func (u *Unit) skipHole(h missingHeader) (*skipped, *diag.Error) {
	fault := diag.Errorf(h.at(), "%s was not found, and it is a part of the declaration or function around this line", h.name).
		WithHint("give its folder with -I")
	u.Quote(fault)
	for _, place := range slices.Backward(h.places) {
		text := u.files.current(place.File)
		if s := u.files.skipAround(&diag.Error{Pos: place}); s != nil {
			if s.fault = fault; !s.isWhole { // the body may well parse, and that of main gives the kernel's sizes
				u.files.edited[place.File] = text
			}
			return s, fault
		}
	}
	return nil, fault
}

// Reads reports whether the unit reads a macro of the command line. If it does not, replaced is where it defines the macro itself, if it does.
func (u *Unit) Reads(macro string) (isRead bool, replaced diag.Pos) {
	if m := u.macros[macro]; m != nil && u.files.texts[m.Position().Filename] != "" {
		return false, position(m)
	}
	for _, text := range u.files.texts {
		for l := range lexemes(text) {
			if text[l.start:l.end] == macro {
				return true, diag.Pos{}
			}
		}
	}
	return macro == "NDEBUG", diag.Pos{}
}

// IsConst reports whether the unit declares a global of this name as const.
func (u *Unit) IsConst(name string) bool {
	return u.globals[name] != nil && u.globals[name].Declarator.IsConst()
}
