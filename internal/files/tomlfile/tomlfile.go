// Package tomlfile decodes the TOML of machines, sweeps and suites. It gives every fault its line,
// in words that name no type of Go, and refuses what the library would pass over in silence.
package tomlfile

import (
	"cmp"
	"errors"
	"regexp"
	"strconv"

	"github.com/BurntSushi/toml"

	"cgramap/internal/diag"
)

// Document is a file that has been read as TOML.
type Document struct {
	File, Text string
	Meta       toml.MetaData
	statements []statement
}

// Decode fills into from a file whose key "version" may be at most newest. It takes keys in any letter case, numbers
// in quotes, and comments in any encoding. The document is nil unless the text is TOML, and an error is a *diag.Error.
func Decode[T any](file, text string, newest int, into *T) (*Document, error) {
	d := &Document{File: file, Text: text}
	var root toml.Primitive
	if err := d.parse(&root); err != nil {
		return nil, err.WithSource(text)
	}
	// The library fills keys in no fixed order, and a later version may give any of them another meaning.
	var header struct {
		Version int `toml:"version"`
	}
	if DecodePart(d, 0, root, &header) == nil && header.Version > newest {
		return d, d.Locate(0, Key{"version"}, diag.Errorf(diag.Pos{}, "this is a file of version %d, and this cgramap reads up to %d: install a later one", header.Version, newest))
	}
	return d, DecodePart(d, 0, root, into)
}

func (d *Document) parse(root *toml.Primitive) *diag.Error {
	text, fault := d.outline()
	if fault != nil {
		return fault
	}
	var err error
	if d.Meta, err = toml.Decode(text, root); err == nil {
		return nil
	}
	syntax, _ := errors.AsType[toml.ParseError](err)
	return diag.Errorf(diag.Pos{File: d.File, Line: syntax.Position.Line, Column: syntax.Position.Col}, "%s", cmp.Or(syntax.Message, err.Error()))
}

// The library gives a value of the wrong type no error type of its own.
var mismatchMessage = regexp.MustCompile(`(?s)\(last key (".*")\): (.*)`)

// DecodePart fills into from a part of d that was left undecoded, and that stands after a line.
// The library's own line would be that of the last key of the same name.
func DecodePart[T any](d *Document, afterLine int, part toml.Primitive, into *T) error {
	unquoteFor[T](d, part)
	err := d.Meta.PrimitiveDecode(part, into)
	if err == nil {
		return nil
	}
	if refusal, ok := errors.AsType[toml.ParseError](err); ok {
		return d.Locate(afterLine, SplitKey(refusal.LastKey), diag.Errorf(diag.Pos{}, "%s", refusal.Message))
	}
	if parts := mismatchMessage.FindStringSubmatch(err.Error()); parts != nil {
		key, _ := strconv.Unquote(parts[1])
		return d.Locate(afterLine, SplitKey(key), InPlainWords(parts[2]))
	}
	return diag.Errorf(diag.Pos{File: d.File}, "%v", err)
}

var (
	wrongType = regexp.MustCompile(`TOML value has type (.*); destination has type (.*)|expected table but found (.*)`)
	typeNames = map[string]string{
		"string": "a string", "integer": "a whole number", "int64": "a whole number", "float": "a number", "float64": "a fraction",
		"boolean": "true or false", "bool": "true or false", "time.Time": "a date", "[]any": "a list", "slice": "a list",
		"map[string]any": "a table", "map": "a table", "[]map[string]any": "a list of tables",
	}
)

// InPlainWords returns a message of the library about a value's type, without the names of Go's types. Other messages stay as they are.
func InPlainWords(message string) *diag.Error {
	types := wrongType.FindStringSubmatch(message)
	if types == nil {
		return diag.Errorf(diag.Pos{}, "%s", message)
	}
	got, want := types[1]+types[3], cmp.Or(types[2], "map")
	return diag.Errorf(diag.Pos{}, "expected %s, not %s", cmp.Or(typeNames[want], want), cmp.Or(typeNames[got], got))
}

// Locate puts a key before a fault's cause, and gives the fault that key's place after a line.
func (d *Document) Locate(afterLine int, key Key, fault *diag.Error) *diag.Error {
	fault.Pos, fault.Cause = diag.Pos{File: d.File, Line: d.LineOf(afterLine, key)}, key.String()+": "+fault.Cause
	return fault.WithSource(d.Text)
}
