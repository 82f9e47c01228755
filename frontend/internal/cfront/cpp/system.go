// This file defines the macros of gcc and of the system's headers, from a table.

package cpp

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
)

// Two built-in headers are read without an #include.
const (
	predefinedHeader = "predefined.h" // before every file
	featuresHeader   = "features.h"   // with the first header of glibc
)

// opaqueValue stands in the table for any value that is not made of literals and keywords.
const opaqueValue = "?"

// A group of the table starts with lines such as "@default,gnu limits.h values.h", which say what defines it.
// Then come its macros, each with its value. TestTheTableOfMacrosIsGCCs writes it.
//
//go:embed system.txt
var systemText string

// dialect is the set of names that the feature-test macros ask glibc for.
type dialect string

const (
	defaultDialect dialect = "default"
	gnuDialect     dialect = "gnu"
	posixDialect   dialect = "posix"
	xopenDialect   dialect = "xopen"
)

// featureTests lists the macros that choose each dialect. The first dialect that is asked for holds.
var featureTests = []struct {
	dialect dialect
	macros  []string
}{
	{gnuDialect, []string{"_GNU_SOURCE", "_ISOC2X_SOURCE", "_LARGEFILE64_SOURCE", "__STDC_WANT_IEC_60559_BFP_EXT__", "__STDC_WANT_IEC_60559_TYPES_EXT__"}},
	{defaultDialect, []string{"_DEFAULT_SOURCE", "_BSD_SOURCE", "_SVID_SOURCE"}},
	{xopenDialect, []string{"_XOPEN_SOURCE"}},
	{posixDialect, []string{"_POSIX_C_SOURCE", "_POSIX_SOURCE", "_ISOC99_SOURCE", "_ISOC11_SOURCE", "__STRICT_ANSI__"}},
	{defaultDialect, []string{"_FILE_OFFSET_BITS", "_REENTRANT"}},
}

// group is the lines of macros that the same headers define.
type group struct{ lines string }

type inclusion struct {
	dialect dialect
	header  string
}

type systemTable map[inclusion][]*group

var system = sync.OnceValue(func() systemTable {
	table := systemTable{}
	for _, text := range strings.Split(strings.ReplaceAll(systemText, "\r", ""), "\n\n")[1:] { // after the title
		g := &group{text}
		for strings.HasPrefix(g.lines, "@") {
			var line string
			line, g.lines, _ = strings.Cut(g.lines[1:], "\n")
			dialects, headers, _ := strings.Cut(line, " ")
			for name := range strings.SplitSeq(dialects, ",") {
				for header := range strings.FieldsSeq(headers) {
					key := inclusion{dialect(name), header}
					table[key] = append(table[key], g)
				}
			}
		}
	}
	return table
})

func (t systemTable) has(header string) bool { return t[inclusion{defaultDialect, header}] != nil }

func (p *preprocessor) askedDialect() dialect {
	var asked []dialect
	for _, test := range featureTests {
		for _, name := range test.macros {
			if p.isDefined(name) {
				asked = append(asked, test.dialect)
			}
		}
	}
	return append(asked, defaultDialect)[0]
}

// defineSystemMacros defines what a header does, except the groups that another has brought.
func (p *preprocessor) defineSystemMacros(header string, at Token) {
	if !p.isDefined("_FEATURES_H") { // glibc decides once, in that header
		p.dialect = p.askedDialect()
	}
	for _, g := range system()[inclusion{p.dialect, header}] {
		if p.applied[g] {
			continue
		}
		p.applied[g] = true
		for line := range strings.Lines(g.lines) {
			name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
			isKept := p.macros[name] != nil && (strings.HasSuffix(name, "_SOURCE") || value == opaqueValue && p.macros[name].isBuiltIn())
			if !isKept {
				p.set(name, &macro{unscanned: value, isOpaque: value == opaqueValue}, at)
			}
		}
	}
}

// isBuiltIn reports whether the text of a built-in header has defined the macro.
func (m *macro) isBuiltIn() bool { return slices.ContainsFunc(m.body, Token.IsStandard) }
