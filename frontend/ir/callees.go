// This file describes pointers to functions. One is a number, and a call through it is a choice among direct calls.

package ir

import (
	"fmt"
	"hash/fnv"
	"strings"

	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// Callee names a function whose address is taken: by its name in C and, if it is static, an @ and the name of its file.
type Callee string

// Null is what a null pointer points to.
const Null Callee = "null"

// Word returns the function's address. It depends on the name alone, so that modules agree on it, and fits a word of 32 bits.
func (c Callee) Word() opgraph.Word {
	if c == Null {
		return 0
	}
	hash := fnv.New32a()
	hash.Write([]byte(c))
	return opgraph.Word(hash.Sum32()>>1 | 1)
}

// Parts returns the function's name in C, and the file in which it is static, or "".
func (c Callee) Parts() (name, file string) {
	name, file, _ = strings.Cut(string(c), "@")
	return name, file
}

// FunctionPointer is the type of a pointer to a function. It is zero for any other scalar.
type FunctionPointer struct {
	Signature string // such as i32(f32,*)
	choices   string // joined by commas, so that an Elem stays comparable
}

// Among returns the type with the values that data may give it, besides null.
func (c FunctionPointer) Among(functions []Callee) FunctionPointer {
	c.choices = string(Null)
	for _, f := range functions {
		c.choices += "," + string(f)
	}
	return c
}

// Choices returns the values that data may give the pointer, Null first.
// It has none outside the kernel's data, or if the kernel can do no more with the pointer than test and copy it.
func (c FunctionPointer) Choices() (all []Callee) {
	for name := range strings.FieldsFuncSeq(c.choices, func(r rune) bool { return r == ',' }) {
		all = append(all, Callee(name))
	}
	return all
}

func (c FunctionPointer) String() string { return fmt.Sprintf("fn %q %q", c.Signature, c.choices) }

// CheckNoFunctionIsPassed returns an error if code of another compiler would exchange a function's address with a kernel,
// through its parameters, its result or some globals. The kernel may be nil.
func CheckNoFunctionIsPassed(kernel *Func, shared []*Array) error {
	if kernel == nil {
		return nil
	}
	leaves := append(kernel.ParamLeaves(), shared...)
	for _, v := range kernel.Results {
		leaves = append(leaves, &Array{Name: v.Name, Elem: v.Elem})
	}
	for _, leaf := range leaves {
		if leaf.Function.choices != "" {
			return diag.Errorf(kernel.Pos, "%s points to a function, which the C that cgramap writes knows by a number, and its caller by an address", leaf.Name).
				WithHint("pass an index into a static const table of the functions")
		}
	}
	return nil
}
