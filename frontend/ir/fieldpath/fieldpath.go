// Package fieldpath parses and prints the names of variables and their fields, such as p.core.pos.x.
package fieldpath

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Path is a variable's name followed by the names of nested fields. Subscripts are no part of it.
type Path []string

// Parse reads a path of C identifiers joined by dots.
func Parse(text string) (Path, error) {
	path := Of(text)
	for _, name := range path {
		if !isIdentifier(name) {
			return nil, fmt.Errorf("%q is not a name or a field path such as p.pos.x", text)
		}
	}
	return path, nil
}

// Of splits a name that is known to be a path.
func Of(name string) Path { return strings.Split(name, ".") }

func isIdentifier(name string) bool {
	for i, r := range name {
		if r != '_' && r != '$' && !unicode.IsLetter(r) && (i == 0 || !unicode.IsDigit(r)) {
			return false
		}
	}
	return name != ""
}

func (p Path) String() string { return strings.Join(p, ".") }

// Root returns the variable's name.
func (p Path) Root() string { return p[0] }

// Fields returns what follows the variable's name.
func (p Path) Fields() Path { return p[1:] }

// Join returns p extended by fields, and leaves p as it is.
func (p Path) Join(fields ...string) Path { return slices.Concat(p, fields) }

// Contains reports whether other is p or lies inside it.
func (p Path) Contains(other Path) bool {
	return len(p) <= len(other) && slices.Equal(p, other[:len(p)])
}
