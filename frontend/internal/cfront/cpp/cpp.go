// Package cpp is the C preprocessor, as gcc has it on x86-64 Linux.
//
// The C parser has one of its own, which cannot serve: it bounds the number of tokens but not their length,
// keeps the kind of the left operand of ## (so < ## < compares), gives 2 && 3 the value 2, and tells neither
// which macros were read nor where a _Pragma stood.
//
// Inside the package, an error travels as a panic of type *diag.Error, which Run recovers.
//
// This package may change in any release.
package cpp

import (
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"cgramap/internal/diag"
)

// Options says what surrounds a file.
type Options struct {
	Defines     []string // NAME or NAME=VALUE
	IncludeDirs []string
	SkipHeaders []string // each gives a token of kind Gap in place of its text
	Standard    fs.FS    // the text of the built-in headers, and predefined.h, which is read first

	HasAttribute, HasBuiltin func(name string) bool
}

// Output is a preprocessed file.
type Output struct {
	Tokens []Token
	Texts  map[string]string // of the user's files, by path
	Uses   map[string]*Use   // of Options.Defines, by name
}

// Use says what became of a macro of the command line.
type Use struct {
	IsRead   bool     // it was expanded or tested
	Replaced diag.Pos // the #define or #undef that ended it, if any
}

type preprocessor struct {
	Options
	Output
	macros  map[string]*macro
	pushed  map[string][]*macro // by #pragma push_macro
	open    []*source           // the innermost last
	files   map[string]*file
	once    map[string]bool // by absolute path
	applied map[*group]bool
	dialect dialect
	counter int
	spent   budget
}

// Run preprocesses a file.
func Run(name, text string, o Options) (_ *Output, err error) {
	p := &preprocessor{
		Options: o, Output: Output{Texts: map[string]string{}, Uses: map[string]*Use{}},
		macros: map[string]*macro{}, pushed: map[string][]*macro{}, files: map[string]*file{}, once: map[string]bool{}, applied: map[*group]bool{},
	}
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *diag.Error:
			err = cause.WithSource(p.Texts[cause.Pos.File])
		default:
			panic(cause)
		}
	}()
	p.defineOperators()
	p.defineSystemMacros(predefinedHeader, Token{})
	p.read(p.standardFile(predefinedHeader))
	for _, define := range o.Defines {
		p.defineOption(define)
	}
	p.read(p.userFile(name, text))
	output := p.Output // a copy lets the rest be collected
	return &output, nil
}

// read adds the tokens of a file, and of all that it includes, to the output.
func (p *preprocessor) read(f *file) {
	p.open = []*source{{file: f}}
	e := &expander{preprocessor: p, readsSource: true}
	for t := e.next(); t.Kind != end; t = e.next() {
		if t.Kind == Identifier && t.Text == "_Pragma" {
			e.pragmaOperator(t)
		} else {
			p.emit(t)
		}
	}
}

var definePattern = regexp.MustCompile(`^([A-Za-z_]\w*(?:\([\w, .]*\))?)(?:=(.*))?$`)

func (p *preprocessor) defineOption(define string) {
	match := definePattern.FindStringSubmatch(define)
	if match == nil {
		panic(diag.Errorf(diag.Pos{}, "%s %q is not a macro definition", diag.Defines, define).WithHint("write %s NAME or %[1]s NAME=VALUE", diag.Defines))
	}
	if !strings.Contains(define, "=") {
		match[2] = "1"
	}
	line := p.scan(&file{path: "<command line>"}, match[1]+" "+match[2])
	p.define(line[0], line)
	use := &Use{}
	p.macros[line[0].Text].use, p.Uses[line[0].Text] = use, use
}

func fail(at Token, format string, args ...any) { panic(diag.Errorf(at.Pos(), format, args...)) }

// faultAt returns a token that stands for an error, which matters only if the kernel needs the code around it.
func faultAt(at Token, format string, args ...any) Token {
	return at.with(Fault, fmt.Sprintf(format, args...))
}
