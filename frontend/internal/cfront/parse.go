package cfront

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/ir"
	"cgramap/internal/diag"
)

// At the end of its input, cc's parser may look for a name after a * for ever. This last source gives it one.
const (
	lastFile = "<end>"
	lastName = "__cgramap_last"
	lastText = "typedef int " + lastName + ";\n"
)

// Unit is one parsed source file with its headers.
type Unit struct {
	name        string
	options     Options
	macros      map[string]*cc.Macro
	files       *files
	definitions []*cc.FunctionDefinition
	defined     map[string]*cc.FunctionDefinition // the first of each name
	globals     map[string]*cc.InitDeclarator     // the fullest declaration of each
	pragmas     []*ir.Pragma
	skipped     map[string]*skipped // bodies, by function
	dropped     []*skipped          // whole declarations
	missing     []missingHeader     // the first of each name
}

// Options are the preprocessor's.
type Options struct {
	Defines     []string // NAME or NAME=VALUE
	IncludeDirs []string
	SkipHeaders []string // taken as empty
}

// Parse preprocesses, parses and type-checks a file. An error in
// a function or declaration is put off until that is translated, which it may never be.
func Parse(name, text string, o Options) (_ *Unit, err error) {
	defines, includeDirs := o.Defines, o.IncludeDirs
	u := &Unit{name: name, options: o, files: &files{texts: map[string]string{}, edited: map[string]string{}}, skipped: map[string]*skipped{}}
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *diag.Error: // a limit
			err = cause.WithSource(u.files.texts[cause.Pos.File])
		default: // the preprocessor panics on some faulty input
			err = diag.Errorf(diag.Pos{File: name}, "the C preprocessor cannot read this file: %v", cause)
		}
	}()
	u.files.add(name, text)
	macros, err := commandLineMacros(defines)
	if err != nil {
		return nil, err
	}
	abi, err := cc.NewABI("linux", "amd64")
	if err != nil {
		return nil, err
	}
	config := cc.Config{
		ABI: abi, FS: u.files, FSOnly: true, ExpansionLimit: expansionLimit, UnsignedEnums: true, ABILayout: true,
		IncludePaths:    slices.Concat([]string{""}, includeDirs, []string{standardFolder, "/", quotedPath}), // cc joins even an absolute path to one of these
		SysIncludePaths: slices.Concat(includeDirs, []string{standardFolder, absentPath}),
		HasBuiltin:      func(string) bool { return false },
	}
	sources := []cc.Source{{Name: predefinedFile}, {Name: "<command line>", Value: macros}, {Name: name}, {Name: lastFile, Value: lastText}}
	if err := u.parse(config, sources); err != nil {
		return nil, err
	}
	return u, nil
}

// parse reads the sources until what is left of them has no fault.
func (u *Unit) parse(config cc.Config, sources []cc.Source) error {
	measured := u.measure(config, sources)
	for _, h := range u.missing {
		if !slices.Contains(u.options.SkipHeaders, h.name) {
			return diag.Errorf(h.at(), "the header %s was not found", h.name).
				WithHint("give its folder with -I, or if the kernel needs nothing from it, --skip-header %s", h.name).WithSource(u.files.texts[h.at().File])
		}
	}
	var bodies []*skipped
	keep := func(s *skipped) {
		if s.isWhole {
			u.dropped = append(u.dropped, s)
		} else {
			bodies = append(bodies, s)
		}
	}
	reading := max(measured.tokens, u.files.tokens) + measured.squares/squaresPerToken
	for i, hole := range measured.holes {
		s, fault := u.skipHole(hole)
		if s == nil || i >= leastSkipped && i*u.files.tokens > mostReread {
			return fault
		}
		keep(s)
	}
	for reread := 0; ; reread += reading {
		ast, err := u.translate(config, sources)
		if err == nil {
			checkTypes(ast)
			u.macros = ast.Macros
			if u.index(ast, bodies); len(u.dropped) > 0 && len(u.Functions()) == 0 {
				return u.dropped[0].fault
			}
			if len(measured.operators) > 0 && len(u.files.edited) > 0 { // some may be gone
				measured = u.measure(config, sources)
			}
			u.expandPragmas(config, sources)
			u.placeOperators(measured.operators)
			return nil
		}
		fault := u.firstFault(err)
		if fault.Pos.Line == 0 && reread <= mostReread {
			readings := u.locate(fault, func() bool {
				_, again := u.translate(config, sources)
				return again != nil && again.Error() == err.Error()
			})
			reread += readings * reading
		}
		if reread > mostReread/2 { // what is left is better spent on whole functions
			u.files.statementsSkipped = mostStatementsSkipped
		}
		if reread > mostReread && len(bodies)+len(u.dropped) >= leastSkipped {
			return u.rootCause(fault).WithHint("%d faults before this one were passed over, which is the limit for a file of this size; "+
				"give the folders of missing headers with -I, or move the kernel to a file of its own", len(bodies)+len(u.dropped))
		}
		s := u.files.skipAround(fault)
		if s == nil {
			return u.rootCause(fault)
		}
		s.fault = u.rootCause(s.fault)
		keep(s)
	}
}

var definePattern = regexp.MustCompile(`^([A-Za-z_]\w*(?:\([\w, .]*\))?)(?:=(.*))?$`)

func commandLineMacros(defines []string) (string, error) {
	var text strings.Builder
	for _, define := range defines {
		match := definePattern.FindStringSubmatch(define)
		if match == nil {
			return "", diag.Errorf(diag.Pos{}, "-D %q is not a macro definition", define).WithHint("write -D NAME or -D NAME=VALUE")
		}
		if !strings.Contains(define, "=") {
			match[2] = "1"
		}
		fmt.Fprintf(&text, "#undef %s\n#define %s %s\n", strings.Split(match[1], "(")[0], match[1], match[2])
	}
	return text.String() + "\n", nil
}

// translate parses and type-checks, and collects the pragmas.
func (u *Unit) translate(config cc.Config, sources []cc.Source) (_ *cc.AST, err error) {
	defer func() {
		if cause := recover(); cause != nil { // the gauge has seen all the files, so this is cc's own
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	u.pragmas = nil
	once := includedOnce{}
	config.PragmaHandler = func(tokens []cc.Token) error {
		if len(tokens) > 0 {
			u.pragmas = append(u.pragmas, &ir.Pragma{At: ir.At{Pos: position(tokens[0])}, Text: pragmaText(tokens)})
		}
		return once.handle(tokens)
	}
	return cc.Translate(&config, sources)
}

// placeOperators gives their places, in order, to the pragmas that _Pragma made.
func (u *Unit) placeOperators(places []diag.Pos) {
	for _, pragma := range u.pragmas {
		if pragma.Pos.File == operatorFile && len(places) > 0 {
			pragma.Pos, places = places[0], places[1:]
		}
	}
}

func pragmaText(tokens []cc.Token) string {
	var text strings.Builder
	for _, token := range tokens {
		if len(token.Sep()) > 0 {
			text.WriteByte(' ')
		}
		text.WriteString(token.SrcStr())
	}
	return strings.Join(strings.Fields(text.String()), " ")
}

func (u *Unit) index(ast *cc.AST, bodies []*skipped) {
	u.globals, u.defined = map[string]*cc.InitDeclarator{}, map[string]*cc.FunctionDefinition{}
	for list := ast.TranslationUnit; list != nil; list = list.TranslationUnit {
		if definition := list.ExternalDeclaration.FunctionDefinition; definition != nil {
			u.definitions = append(u.definitions, definition)
			u.defined[definition.Declarator.Name()] = cmp.Or(u.defined[definition.Declarator.Name()], definition)
			for _, body := range slices.Backward(bodies) {
				if at := position(definition.CompoundStatement); at.File == body.start.File && at.Line == body.start.Line {
					u.skipped[definition.Declarator.Name()] = body
				}
			}
		}
		for _, declared := range declarators(list.ExternalDeclaration.Declaration) {
			name := declared.Declarator.Name()
			if earlier := u.globals[name]; earlier == nil || earlier.Initializer == nil && (declared.Initializer != nil || !declared.Declarator.Type().IsIncomplete()) {
				u.globals[name] = declared
			}
		}
	}
}

func declarators(d *cc.Declaration) []*cc.InitDeclarator {
	if d == nil {
		return nil
	}
	var all []*cc.InitDeclarator
	for list := d.InitDeclaratorList; list != nil; list = list.InitDeclaratorList {
		all = append(all, list.InitDeclarator)
	}
	return all
}

func position(n cc.Node) diag.Pos {
	at := n.Position()
	return diag.Pos{File: at.Filename, Line: at.Line, Column: at.Column}
}

// descendants returns the nodes of type N under root. cc has no walker, but its syntax tree is its exported pointer fields.
func descendants[N cc.Node](root cc.Node) []N {
	var found []N
	for pending := []cc.Node{root}; len(pending) > 0; {
		node := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if match, ok := node.(N); ok {
			found = append(found, match)
		}
		fields := reflect.ValueOf(node).Elem()
		for i := fields.NumField() - 1; i >= 0; i-- {
			field := fields.Field(i)
			if field.Kind() == reflect.Interface {
				field = field.Elem()
			}
			if field.Kind() == reflect.Pointer && !field.IsNil() && field.CanInterface() {
				if child, ok := field.Interface().(cc.Node); ok {
					pending = append(pending, child)
				}
			}
		}
	}
	return found
}
