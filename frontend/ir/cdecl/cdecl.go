// Package cdecl holds what a kernel's callers see of it in C, which the IR does not keep: the types of its parameters,
// its result and its globals, in words that also hold where long and pointers have 32 bits.
// Programs store an Interface, so its keys and numbers are a format.
//
// This package may change in any release.
package cdecl

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
)

// Interface is a kernel's declarations.
type Interface struct {
	Function *Type    `json:"function"`
	Globals  []Global `json:"globals,omitempty"`
	// Pointees holds, for each hidden array parameter, the type of the pointer that leads to it.
	Pointees map[string]*Type `json:"pointees,omitempty"`
	// Unportable names those of char and long that the kernel's code has values of.
	Unportable []string `json:"unportable,omitempty"`
}

// Global is a variable that lies outside the kernel's functions.
type Global struct {
	Name   string `json:"name"`           // in the IR
	Symbol string `json:"symbol"`         // in C
	Type   *Type  `json:"type,omitempty"` // nil unless a C file declares it
	// IsShared marks a static one through which the kernel and the other code of its file can affect each other.
	IsShared bool `json:"shared,omitempty"`
}

// Kind is the outermost form of a type.
type Kind uint8

// The kinds.
const (
	Basic Kind = iota // void or a number
	Enum
	Pointer
	Array
	Function
	Struct
	Union
)

// Type is a type of C without the user's typedefs.
type Type struct {
	Kind Kind `json:"kind,omitempty"`
	// Name is a Basic type's keywords or standard name, or a tag. It is the typedef's if IsTypedef, for a type that has no tag.
	Name      string `json:"name,omitempty"`
	IsTypedef bool   `json:"typedef,omitempty"`
	Const     bool   `json:"const,omitempty"`
	Volatile  bool   `json:"volatile,omitempty"`
	Restrict  bool   `json:"restrict,omitempty"`
	// Inner is what a Pointer points to, an Array holds, a Function returns, or an Enum is stored as.
	Inner *Type `json:"inner,omitempty"`
	// Length is an Array's: a number, a parameter's name, [Varies], or empty if it is unsaid.
	Length string `json:"length,omitempty"`
	// Members are a Struct's or Union's, whose pointers all point to void, or a Function's parameters.
	Members    []Member `json:"members,omitempty"`
	IsVariadic bool     `json:"variadic,omitempty"`
	// Align is the alignment of a Struct or Union, if attributes have changed that or the places of its members.
	Align int `json:"align,omitempty"`
}

// Varies is the Length of an array that an expression gives.
const Varies = "*"

// Member is a field or a parameter.
type Member struct {
	Name  string `json:"name,omitempty"`
	Type  *Type  `json:"type"`
	Bits  *int   `json:"bits,omitempty"`  // of a bit-field
	Align int    `json:"align,omitempty"` // if attributes have changed it
}

// IsRecord reports whether t is a struct or a union.
func (t *Type) IsRecord() bool { return t.Kind == Struct || t.Kind == Union }

// Item returns what an array of any rank holds, or t if it is no array.
func (t *Type) Item() *Type {
	for t.Kind == Array {
		t = t.Inner
	}
	return t
}

// Contains reports whether test holds for t or for any type in it.
func (t *Type) Contains(test func(*Type) bool) bool {
	return t != nil && (test(t) || t.Inner.Contains(test) || slices.ContainsFunc(t.Members, func(m Member) bool { return m.Type.Contains(test) }))
}

var (
	identifier = regexp.MustCompile(`^[\pL\d_$]*$`)
	keywords   = regexp.MustCompile(`^\w+( \w+)*$`)
)

// Validate returns an error unless all of an interface that comes from a file can be printed as declarations.
func (i *Interface) Validate() error {
	if i.Function == nil || i.Function.Kind != Function || i.Function.Contains(isMalformed) {
		return errors.New("the kernel's declaration is malformed")
	}
	for _, g := range i.Globals {
		if g.Symbol == "" || !identifier.MatchString(g.Symbol) || g.Type.Contains(isMalformed) {
			return fmt.Errorf("the declaration of %q is malformed", g.Name)
		}
	}
	for name, t := range i.Pointees {
		if t == nil || t.Kind != Pointer || t.Contains(isMalformed) {
			return fmt.Errorf("the declaration of %q is malformed", name)
		}
	}
	return nil
}

func isMalformed(t *Type) bool {
	isBad := func(m Member) bool { return m.Type == nil || !identifier.MatchString(m.Name) }
	if t.Kind == Basic {
		return !keywords.MatchString(t.Name)
	}
	return t.Kind > Union || (t.Inner == nil) != t.IsRecord() || t.Kind == Enum && t.Inner.Kind != Basic || !identifier.MatchString(t.Name) ||
		t.Length != Varies && !identifier.MatchString(t.Length) || slices.ContainsFunc(t.Members, isBad)
}
