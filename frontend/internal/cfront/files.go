package cfront

import (
	"cmp"
	"embed"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"

	"modernc.org/cc/v4"

	"cgramap/internal/diag"
	"cgramap/internal/textfile"
)

//go:embed headers
var headers embed.FS

// Two folders that are on no disk end the search path: the embedded headers, then a folder in which
// every header exists and is empty, so that a file may include what only its main needs.
const (
	standardFolder = "<standard>"
	absentFolder   = "<absent>"
	quotedFolder   = "<absent in quotes>" // inside absentFolder
)

// Names that cc gives a meaning: the one file that may define __STDC__ and the like, and the place of each _Pragma.
const (
	predefinedFile = "<predefined>"
	operatorFile   = "_Pragma_"
)

// These lie deep in absentFolder, so that a header such as ../../common.h is still inside.
var (
	absentPath = absentFolder + strings.Repeat("/"+absentFolder, 16)
	quotedPath = absentFolder + strings.Repeat("/"+quotedFolder, 16)
)

// absentName returns the name of the header that a path in absentFolder stands for.
func absentName(file string) string {
	return strings.NewReplacer(absentFolder+"/", "", quotedFolder+"/", "").Replace(filepath.ToSlash(file))
}

// files serves the preprocessor, and keeps each text for diagnostics. It panics with a *diag.Error
// at a header that it cannot serve, since cc would take an error to mean that it should look further.
type files struct {
	texts  map[string]string
	edited map[string]string // what the preprocessor gets in place of a text

	isMarking         bool // for a gauge
	bytes, tokens     int  // of the texts
	statementsSkipped int
}

func (f *files) Open(name string) (fs.File, error) {
	if strings.HasPrefix(name, absentFolder+"/") {
		if f.isMarking {
			return absentHeader{strings.NewReader("#pragma " + absentMarker + "\n")}, nil
		}
		return absentHeader{strings.NewReader("")}, nil
	}
	text, err := f.read(name)
	if err != nil {
		return nil, err
	}
	if f.texts[name] != "" {
		if text = mended(text); f.isMarking {
			text = marked(text)
		}
	}
	return fstest.MapFS{"text": {Data: []byte(text)}}.Open("text")
}

// absentHeader is empty to #include, which reads it, and missing to __has_include, which asks for its status.
type absentHeader struct{ io.Reader }

func (absentHeader) Stat() (fs.FileInfo, error) { return nil, fs.ErrNotExist }
func (absentHeader) Close() error               { return nil }

// current returns the text of a user's file that has been read, as it is now, or else "".
func (f *files) current(name string) string { return cmp.Or(f.edited[name], f.texts[name]) }

func (f *files) read(name string) (string, error) {
	if text := f.current(name); text != "" {
		return text, nil
	}
	if name == predefinedFile {
		name = standardFolder + "/predefined.h"
	}
	if header, ok := strings.CutPrefix(name, standardFolder+"/"); ok {
		text, err := headers.ReadFile(path.Join("headers", header))
		return string(text), err
	}
	if info, err := os.Stat(filepath.FromSlash(name)); err != nil || !info.Mode().IsRegular() {
		return "", fs.ErrNotExist
	}
	text, err := textfile.Read(filepath.FromSlash(name))
	if fault, isFault := errors.AsType[*diag.Error](err); isFault {
		panic(fault)
	} else if err != nil {
		panic(diag.Errorf(diag.Pos{}, "%v", err))
	}
	return f.add(name, text), nil
}

// add records a file's text. Two line ends follow it: cc's scanner never leaves a literal that a last backslash keeps open.
func (f *files) add(name, text string) string {
	if f.bytes += len(text); f.bytes > mostBytes {
		panic(tooManyBytes(diag.Pos{File: name}))
	}
	f.texts[name] = plainSplices(text + "\n\n")
	f.tokens = checkText(name, f.texts[name], f.tokens)
	return f.texts[name]
}

// Paths returns the names of the unit's file and of the user's headers that it read.
func (u *Unit) Paths() []string { return slices.Sorted(maps.Keys(u.files.texts)) }

// includedOnce carries out #pragma once, which cc lacks, for one run of the preprocessor.
type includedOnce map[string]bool

// repeats reports whether a pragma is the #pragma once of a file that has been here before.
func (seen includedOnce) repeats(pragma []cc.Token) bool {
	if len(pragma) != 1 || pragma[0].SrcStr() != "once" || position(pragma[0]).File == operatorFile {
		return false
	}
	file := position(pragma[0]).File
	if absolute, err := filepath.Abs(file); err == nil {
		file = absolute
	}
	defer func() { seen[file] = true }()
	return seen[file]
}

// handle is a cc.Config's PragmaHandler.
func (seen includedOnce) handle(pragma []cc.Token) error {
	if seen.repeats(pragma) {
		return cc.SkipSource
	}
	return nil
}
