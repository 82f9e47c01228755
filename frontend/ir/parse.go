// This file reads the text form by recursive descent, and verifies what it has read.

package ir

import (
	"cmp"
	"strconv"
	"strings"

	"cgramap/frontend/ir/fieldpath"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// The limits of the text form, which are above what C within its limits comes to.
const (
	maxNesting = 50_000
	mostTokens = 8_000_000
	mostBytes  = 64 << 20
)

// IsText reports whether text starts as the text form does, after any comments.
func IsText(text string) bool {
	for line := range strings.Lines(text) {
		line = strings.TrimLeft(line, spaces)
		if line != "" && line[0] != '#' {
			return strings.HasPrefix(line, Magic)
		}
	}
	return false
}

// Parse reads and verifies the text form. It may call functions that it does not define.
func Parse(file, text string) (program *Program, err error) {
	if len(text) > mostBytes {
		return nil, diag.Errorf(diag.Pos{File: file}, "the IR is larger than the limit of %d MB", mostBytes>>20)
	}
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case *diag.Error:
			program, err = nil, fault.WithSource(text)
		default:
			panic(fault)
		}
	}()
	p := &parser{tokenReader: newTokenReader(file, text), globals: map[string]*Array{}, copies: map[*Array]*Array{}}
	program = p.program()
	if err := cmp.Or(program.Verify(), program.verifyStructs()); err != nil {
		return nil, diag.Errorf(diag.Pos{File: file}, "the IR is malformed: %v", err)
	}
	return program, nil
}

type parser struct {
	*tokenReader
	sourceFile string // that of the last position read
	nesting    int
	globals    map[string]*Array
	arrays     map[string]*Array
	copies     map[*Array]*Array // on the device
	vars       map[string]*Var
	labels     map[string]*Label
}

func (p *parser) program() *Program {
	if !p.accept(Magic) {
		p.fail("this is not an IR file: it does not start with %q", Magic)
	}
	if version := p.integer(); version < 1 || version > Version {
		p.fail("this IR has version %d, but this build reads up to version %d; compile the C source again", version, Version)
	}
	program := &Program{}
	for p.peek(0) != "" {
		switch keyword := p.take(); keyword {
		case "entry":
			program.Entry = p.name()
		case storageWords[Global]:
			program.Globals = append(program.Globals, p.array(Global, p.globals))
		case storageWords[Static]:
			program.Globals = append(program.Globals, p.array(Static, p.globals))
		case storageWords[Local]:
			program.Globals = append(program.Globals, p.array(Local, p.globals))
		case "static":
			p.expect("func")
			program.Funcs = append(program.Funcs, p.function(true))
		case "func":
			program.Funcs = append(program.Funcs, p.function(false))
		default:
			p.fail("expected entry, global, private or func, not %q", keyword)
		}
	}
	placeNaturally(program.Globals)
	return program
}

func (p *parser) name() string { return p.checked(p.word()) }

func (p *parser) checked(name string) string {
	if _, err := fieldpath.Parse(name); err != nil {
		p.fail("%v", err)
	}
	return name
}

func (p *parser) scalarType(name string) opgraph.Type {
	t, ok := opgraph.ParseType(name)
	if !ok {
		p.fail("%q is not a type", name)
	}
	return t
}

func (p *parser) elem() Elem {
	if p.accept("bool") {
		return Elem{Scalar: opgraph.U8, Bool: true}
	}
	if p.accept("fn") {
		return Elem{Scalar: opgraph.U64, Function: FunctionPointer{p.quoted(), p.quoted()}}
	}
	if p.accept("ptr") {
		return PointerElem
	}
	return Elem{Scalar: p.scalarType(p.word())}
}

func (p *parser) literal(t opgraph.Type, text string) *Const {
	word, err := t.Parse(text)
	if err != nil {
		p.fail("%v", err)
	}
	return &Const{t, word}
}

func (p *parser) array(storage Storage, scope map[string]*Array) *Array {
	a := &Array{Name: p.name(), Storage: storage}
	for p.accept("[") {
		dim := Dim{Fields: len(fieldpath.Of(a.Name).Fields())}
		if !p.accept("?") {
			dim.Len = p.expr()
		}
		p.expect("]")
		a.Dims = append(a.Dims, dim)
		if strings.HasPrefix(p.peek(0), ".") {
			a.Name += p.word()
		}
	}
	a.ReadOnly = p.accept("const")
	a.Restrict = p.accept("restrict")
	a.Lasts = p.accept("static")
	a.Elem = p.elem()
	a.Members = p.members()
	a.Overlays = p.overlays()
	a.Init = p.initialValues(a.Scalar)
	a.Overwritten = a.Init != nil && p.accept("overwritten")
	if scope[a.Name] != nil {
		p.fail("%s is declared twice", a.Name)
	}
	scope[a.Name] = a
	return a
}

func (p *parser) initialValues(t opgraph.Type) []opgraph.Word {
	if !p.accept("=") {
		return nil
	}
	words := []opgraph.Word{}
	p.list("{", "}", func() { words = append(words, p.literal(t, p.word()).Word) })
	return words
}

func (p *parser) declareVar() *Var {
	word := p.word()
	if p.vars[word] != nil {
		p.fail("%s is declared twice", word)
	}
	name, _, _ := strings.Cut(word, namesakeMark)
	p.vars[word] = &Var{p.checked(name), p.elem(), p.overlays()}
	return p.vars[word]
}

func (p *parser) function(static bool) *Func {
	f := &Func{Name: p.name(), Static: static}
	p.arrays, p.vars, p.labels = map[string]*Array{}, map[string]*Var{}, map[string]*Label{}
	p.list("(", ")", func() {
		if p.peek(1) == "[" {
			a := p.array(Parameter, p.arrays)
			f.Params = append(f.Params, Param{Array: a, Passed: p.passed(a)})
			return
		}
		param := Param{Var: p.declareVar()}
		if p.accept("=") {
			param.Default = p.literal(param.Var.Scalar, p.word())
		}
		f.Params = append(f.Params, param)
	})
	p.list("(", ")", func() { f.Results = append(f.Results, p.declareVar()) })
	f.Pos = p.at().Pos
	p.expect("{")
	for !p.accept("}") {
		switch {
		case !p.atAssignment() && p.pointerLine(&f.Pointers):
		case !p.atAssignment() && p.accept("var"):
			p.declareVar()
		case !p.atAssignment() && p.accept(storageWords[Local]):
			f.Locals = append(f.Locals, p.array(Local, p.arrays))
		case !p.atAssignment() && p.accept("device"):
			f.Device = append(f.Device, p.inBank(p.deviceCopy(p.arrayNamed())))
		default:
			f.Body = append(f.Body, p.statement())
		}
	}
	placeNaturally(f.ParamLeaves())
	placeNaturally(f.Locals)
	p.arrays, p.vars = nil, nil
	return f
}

// atAssignment looks past the first word, so that a variable may have a keyword's name.
func (p *parser) atAssignment() bool { return p.peek(1) == "=" || p.peek(1) == "[" }

// at reads a statement's position. Without one, the statement's place is that in the IR file.
func (p *parser) at() At {
	if !p.accept("@") {
		return At{diag.Pos{File: p.file, Line: int(p.tokens[p.next-1].line)}}
	}
	if strings.HasPrefix(p.peek(0), `"`) {
		p.sourceFile = p.quoted()
	}
	lineText, columnText, _ := strings.Cut(p.word(), ":")
	line, lineErr := strconv.Atoi(lineText)
	column, columnErr := strconv.Atoi(columnText)
	if lineErr != nil || columnErr != nil {
		p.fail("expected a position such as @12:3")
	}
	return At{diag.Pos{File: p.sourceFile, Line: line, Column: column}}
}

func (p *parser) nest() func() {
	if p.nesting++; p.nesting > maxNesting {
		p.fail("this is nested deeper than the limit of %d", maxNesting)
	}
	return func() { p.nesting-- }
}

func (p *parser) block() Block {
	defer p.nest()()
	var b Block
	for p.expect("{"); !p.accept("}"); {
		b = append(b, p.statement())
	}
	return b
}

func (p *parser) blockAfter(keyword string) Block {
	if p.peek(1) == "{" && p.accept(keyword) {
		return p.block()
	}
	return nil
}

func (p *parser) label() *Label {
	name := p.name()
	if p.labels[name] == nil {
		p.labels[name] = &Label{name}
	}
	return p.labels[name]
}

func (p *parser) statement() Stmt {
	if p.atAssignment() {
		return p.assignment()
	}
	// The fields of each literal are in the order in which the text has them.
	switch keyword := p.take(); keyword {
	case "if":
		return &If{Cond: p.expr(), At: p.at(), Then: p.block(), Else: p.blockAfter("else")}
	case "loop":
		label := p.label()
		p.expect("while")
		loop := &Loop{Label: label, Cond: p.expr(), At: p.at(), Promises: p.promises()}
		loop.SetWrittenBody(p.block())
		loop.Next = p.blockAfter("next")
		return loop
	case "scope":
		return &Scope{Label: p.label(), At: p.at(), Body: p.block()}
	case "unchecked":
		return &Unchecked{At: p.at(), Body: p.block()}
	case "break":
		return &Break{Label: p.label(), At: p.at()}
	case "continue":
		return &Continue{Label: p.label(), At: p.at()}
	case "return":
		return &Return{p.at()}
	case "trap":
		message, isOverflow := strings.CutSuffix(p.quoted(), overflowHintOfVersion1)
		return &Trap{Message: message, IsOverflow: isOverflow, At: p.at()}
	case "overflow":
		return &Trap{Message: p.quoted(), IsOverflow: true, At: p.at()}
	case "pragma":
		return &Pragma{Text: p.quoted(), At: p.at()}
	case "copyin", "copyout":
		return &Transfer{Array: p.deviceCopy(p.arrayNamed()), Range: p.bounds(), Out: keyword == "copyout", At: p.at()}
	case "place":
		return p.place()
	case "movein", "moveout":
		return p.move(keyword == "moveout")
	case "await":
		return &Await{ByArray: p.accept("array"), At: p.at()}
	case "guard":
		return p.guard()
	case "call":
		return p.call()
	case "launch":
		return p.launch()
	default:
		p.fail("%q does not start a statement", keyword)
		return nil
	}
}

func (p *parser) assignment() Stmt {
	if p.peek(1) == "[" {
		access := p.access()
		p.expect("=")
		return &Store{Access: access, Value: p.expr(), At: p.at()}
	}
	v := p.variable()
	p.expect("=")
	return &Assign{Var: v, Value: p.expr(), At: p.at()}
}

func (p *parser) call() Stmt {
	call := &Call{Callee: p.name()}
	p.list("(", ")", func() {
		if !p.accept("&") {
			call.Args = append(call.Args, Arg{Value: p.expr()})
			return
		}
		array := p.arrayNamed()
		p.expect("[")
		call.Args = append(call.Args, Arg{array, p.expr()})
		p.expect("]")
	})
	p.list("(", ")", func() { call.Results = append(call.Results, p.variable()) })
	call.At = p.at()
	return call
}

func (p *parser) launch() Stmt {
	launch := &Launch{Loop: p.integer()}
	p.expect("trips")
	launch.Trips = p.expr()
	p.expect("in")
	p.list("(", ")", func() {
		name := p.word()
		p.expect("=")
		launch.LiveIns = append(launch.LiveIns, LiveIn{name, p.expr()})
	})
	p.expect("out")
	p.list("(", ")", func() {
		v := p.variable()
		p.expect("=")
		launch.Outputs = append(launch.Outputs, Output{p.word(), v})
	})
	launch.At = p.at()
	return launch
}

func (p *parser) variable() *Var {
	name := p.word()
	if p.vars[name] == nil {
		p.fail("the variable %s is not declared", name)
	}
	return p.vars[name]
}

func (p *parser) arrayNamed() *Array {
	name, onDevice := strings.CutPrefix(p.word(), devicePrefix)
	a := cmp.Or(p.arrays[name], p.globals[name])
	if a == nil {
		p.fail("the array %s is not declared", name)
	}
	if onDevice {
		return p.deviceCopy(a)
	}
	return a
}

func (p *parser) access() Access {
	access := Access{Array: p.arrayNamed()}
	p.list("[", "]", func() { access.Index = append(access.Index, p.expr()) })
	return access
}

func (p *parser) expr() Expr {
	defer p.nest()()
	switch {
	case p.peek(1) == "[":
		return &Load{Access: p.access()}
	case strings.IndexAny(p.peek(0), "-0123456789") == 0:
		return p.literal(opgraph.I32, p.word())
	case p.peek(1) != "(":
		return p.variable()
	}
	head := p.word()
	if name, typeName, isOperation := strings.Cut(head, "."); isOperation {
		return p.operation(name, p.scalarType(typeName))
	}
	var e Expr
	p.expect("(")
	switch head {
	case "origin":
		e = &Origin{p.arrayNamed()}
	case "packed":
		e = &Load{p.access(), true}
	default:
		e = p.literal(p.scalarType(head), p.word())
	}
	p.expect(")")
	return e
}

func (p *parser) operation(name string, t opgraph.Type) Expr {
	code, ok := opgraph.ParseOpcode(name)
	if !ok {
		p.fail("%q is not an operation", name)
	}
	op := &Op{Code: code, Form: opgraph.Form{Type: t}}
	p.list("(", ")", func() { op.Args = append(op.Args, p.expr()) })
	if code.IsConversion() && len(op.Args) > 0 {
		op.From = op.Args[0].Type()
	}
	return op
}

// overflowHintOfVersion1 ends the message of a trap for a full stack in version 1, which has no statement overflow.
const overflowHintOfVersion1 = "; allow more with --stack-depth"
