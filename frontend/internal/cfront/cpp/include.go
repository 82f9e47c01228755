// This file finds and reads headers.

package cpp

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cgramap/internal/diag"
	"cgramap/internal/files/textfile"
)

// standardFolder is on no disk. The paths of the built-in headers start with it.
const standardFolder = "<standard>/"

type file struct {
	path       string
	bytes      int
	tokens     []Token
	isStandard bool
}

// header is the operand of #include or __has_include.
type header struct {
	name     string
	isQuoted bool
	isNext   bool // the search starts after the folder of the current file
}

func (p *preprocessor) header(at Token, operand []Token) header {
	if len(operand) > 0 && operand[0].Kind == Identifier {
		operand = p.expanded(operand)
	}
	h := header{isNext: strings.HasSuffix(at.Text, "_next")}
	closing := slices.IndexFunc(operand, func(t Token) bool { return t.is(">") })
	switch p.reserve(at, length(operand)); {
	case len(operand) > 0 && operand[0].Kind == String:
		h.name, h.isQuoted = strings.Trim(operand[0].Text, `"`), true
	case closing > 0 && operand[0].is("<"):
		h.name = spell(operand[1:closing])
	}
	if h.name == "" {
		fail(at, `#include takes "NAME" or <NAME>, and so does __has_include`)
	}
	return h
}

// find returns the path of a header on the disk, or "", and how many folders of -I it has searched.
func (p *preprocessor) find(h header) (found string, searched int) {
	isFile := func(name string) bool {
		info, err := os.Stat(name)
		return err == nil && info.Mode().IsRegular()
	}
	from := p.current()
	switch beside := filepath.Join(filepath.Dir(from.path), h.name); {
	case from.isStandard:
		return "", 0
	case filepath.IsAbs(h.name) && isFile(h.name):
		return filepath.Clean(h.name), 0
	case h.isNext:
		searched = from.searched
	case h.isQuoted && isFile(beside):
		return beside, 0
	}
	for _, folder := range p.IncludeDirs[searched:] {
		searched++
		if isFile(filepath.Join(folder, h.name)) {
			return filepath.Join(folder, h.name), searched
		}
	}
	return "", 0
}

func (p *preprocessor) hasHeader(h header) bool {
	found, _ := p.find(h)
	isStandard := system().has(h.name) && !strings.HasSuffix(h.name, "intrin.h") // those may be included, but have no intrinsics
	return !slices.Contains(p.SkipHeaders, h.name) && (found != "" || isStandard)
}

func (p *preprocessor) include(at Token, operand []Token) {
	h := p.header(at, operand)
	p.spent.includes++
	if p.spent.includes > mostIncludes {
		panic(PastLimit(at.Line(), "headers are included more often than %s times", mostIncludes).WithHint("give them include guards"))
	}
	if slices.Contains(p.SkipHeaders, h.name) {
		p.emit(at.with(Gap, h.name))
		return
	}
	found, searched := p.find(h)
	if found == "" {
		p.includeStandard(at, h.name)
		return
	}
	if p.once[absolute(found)] {
		return
	}
	f := p.files[found]
	if f == nil {
		f = p.userFile(found, readHeader(at, found))
	} else {
		p.spent.read += f.bytes
	}
	if p.spent.read > mostBytes {
		panic(tooManyBytes(at.Line()))
	}
	if len(p.open) > deepestIncludes {
		panic(PastLimit(at.Line(), "#include is nested deeper than %s", deepestIncludes).
			WithHint("if %s includes itself, give it an include guard or #pragma once", path.Base(h.name)))
	}
	p.open, p.once[absolute(found)] = append(p.open, &source{file: f, searched: searched}), at.Text == "import"
}

func (p *preprocessor) includeStandard(at Token, name string) {
	f := p.standardFile(name)
	if f == nil && !system().has(name) {
		panic(diag.Errorf(at.Line(), "the header %s was not found", name).
			WithHint("give its folder with %s, or if the kernel needs nothing from it, %s %s", diag.Includes, diag.SkipHeaders, name))
	}
	if !p.current().isStandard { // a built-in header includes others for their declarations, not as glibc's does
		p.defineSystemMacros(name, at)
	}
	if f != nil {
		p.open = append(p.open, &source{file: f})
	}
	if features := p.standardFile(featuresHeader); p.isDefined("_FEATURES_H") && !p.once[features.path] {
		p.open, p.once[features.path] = append(p.open, &source{file: features}), true
	}
}

func readHeader(at Token, name string) string {
	text, err := textfile.Read(name)
	if fault, isFault := errors.AsType[*diag.Error](err); isFault {
		panic(fault)
	} else if err != nil {
		fail(at, "%v", err)
	}
	return text
}

func (p *preprocessor) userFile(name, text string) *file {
	p.spent.read += len(text)
	if p.spent.read > mostBytes {
		panic(tooManyBytes(diag.Pos{File: name}))
	}
	f := &file{path: filepath.ToSlash(name), bytes: len(text)}
	p.files[name], p.Texts[f.path] = f, text
	f.tokens = p.scan(f, text)
	return f
}

// standardFile returns the text of a built-in header, or nil if it has none.
func (p *preprocessor) standardFile(name string) *file {
	if f := p.files[standardFolder+name]; f != nil {
		return f
	}
	text, err := fs.ReadFile(p.Standard, name)
	if err != nil {
		return nil
	}
	f := &file{path: standardFolder + name, isStandard: true}
	f.tokens, p.files[f.path] = p.scan(f, textfile.Of(string(text))), f
	return f
}

// absolute returns one name for all the paths of a file.
func absolute(name string) string {
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		name = resolved
	}
	if full, err := filepath.Abs(name); err == nil {
		return full
	}
	return name
}
