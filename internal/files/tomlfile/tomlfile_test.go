package tomlfile

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type item struct {
	Size int `toml:"size"`
}

type sample struct {
	Version int            `toml:"version"`
	Note    string         `toml:"note"`
	Weight  float64        `toml:"weight"`
	One     item           `toml:"one"`
	Many    []item         `toml:"many"`
	Names   map[string]int `toml:"names"`
	Free    any            `toml:"free"`
}

func read(text string, names Names) (s sample, err error) {
	d, err := Decode("f.toml", text, 1, &s)
	if err != nil {
		return s, err
	}
	return s, CheckKeys[sample](d, names)
}

func TestWhatChangesNothing(t *testing.T) {
	brackets := strings.Repeat("[.", 40)
	s, err := read("# caf\xe9 "+brackets+"\nNOTE = '"+brackets+"'\nnames = { n = 1, N = 2 }\nfree.a.b = 1\n[[many]]\nsize = 1\n[[many]]\n\tSize = 2", ExactNames)
	require.NoError(t, err)
	assert.Equal(t, brackets, s.Note)
	assert.Equal(t, map[string]int{"n": 1, "N": 2}, s.Names)
	assert.Equal(t, []item{{1}, {2}}, s.Many)
}

func TestQuotesAroundANumberChangeNothing(t *testing.T) {
	s, err := read(`version = "1"
		note = "7"
		weight = "0.5"
		One.Size = " 4"
		names.n = "2"
		free = "3"`, FoldedNames)
	require.NoError(t, err)
	assert.Equal(t, sample{Version: 1, Note: "7", Weight: 0.5, One: item{4}, Names: map[string]int{"n": 2}, Free: "3"}, s)
}

func TestFaults(t *testing.T) {
	for text, want := range map[string]string{
		"\nweight = ":                                "f.toml:2:",
		"one.size = 'big'":                           "f.toml:1: one.size: expected a whole number, not a string",
		"weight = true":                              "weight: expected a number, not true or false",
		"\none = 3":                                  "f.toml:2: one: expected a table, not a whole number",
		"names = 3":                                  "names: expected a table",
		"names = { n = 1, N = 2 }":                   "given twice",
		"weight = 1\nWeight = 2":                     "given twice",
		"note = 1\nweight = ''\nversion = 2":         "f.toml:3: version: this is a file of version 2",
		"note = '''\nwait = 1\n'''\nwait = 1":        "f.toml:4: wait: unknown key",
		"free = [\n[1],\n]\n[one]\nsise = 1":         "f.toml:5: one.sise: unknown key\n    sise = 1\n  hint: did you mean \"size\"?",
		"[[many]]\nsize=1\n[[many]]\nsize=1\nSIZE=2": "f.toml:4: many.SIZE: this key is given twice",
		"\nfree = " + strings.Repeat("[", 1<<20):     "f.toml:2: lists, tables or dotted keys nest deeper than the limit of 16",
		"free = " + strings.Repeat("{a=", 1<<16):     "limit of 16",
		strings.Repeat("'a'.", 1<<16) + "b = 1":      "limit of 16",
		"[" + strings.Repeat("a.", 1<<16) + "b]":     "limit of 16",
		strings.Repeat("# a comment\n", maxBytes/10): "f.toml: the file is larger than the limit of 2 MB",
	} {
		_, err := read(text, FoldedNames)
		assert.ErrorContains(t, err, want, "%.80s", text)
	}
}
