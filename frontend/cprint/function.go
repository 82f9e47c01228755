// This file prints functions' heads and variables, and calls.

package cprint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cgramap/frontend/ir"
	"cgramap/frontend/ir/fieldpath"
	"cgramap/opgraph"
)

const indent = "  "

// signature is a function as C declares it.
type signature struct {
	name   string
	leaves []*ir.Array // one for each parameter of the IR
	params []object
	result object // one leaf for each result of the IR
}

func (w *printer) newSignature(f *ir.Func) *signature {
	s := &signature{name: w.names.take(w.prefix() + f.Name)}
	for _, param := range f.Params {
		leaf := param.Array
		if param.Var != nil {
			leaf = &ir.Array{Name: param.Var.Name, Elem: param.Var.Elem, Storage: ir.Parameter}
		}
		s.leaves = append(s.leaves, leaf)
	}
	s.params = objectsOf(s.leaves)
	fields := ir.Names{}
	for _, v := range f.Results {
		path := fieldpath.Of(v.Name).Fields()
		if w.firmware != nil {
			path = nil
		}
		if len(path) == 0 && len(f.Results) > 1 {
			path = fieldpath.Path{"value"}
		}
		s.result = append(s.result, &ir.Array{Name: fields.Fresh(fieldpath.Path{"result"}.Join(path...).String()), Elem: v.Elem, Storage: ir.Parameter})
	}
	for _, leaf := range slices.Concat(s.leaves, s.result) {
		w.holdsWords[leaf] = f.Name != w.program.Entry
	}
	return s
}

// function prints one function's body.
type function struct {
	*printer
	*ir.Func
	*spans
	text   strings.Builder
	depth  int
	vars   map[*ir.Var]string
	result string // the variable that a plain return gives; empty until one needs it
	jumps  map[*ir.Label]*targets
	loop   *targets // the innermost
	labels ir.Names
}

func (w *printer) function(source *ir.Func) (head, body string) {
	defer w.names.open()()
	f := &function{printer: w, Func: source, spans: spansOf(source.Body), depth: 1, vars: map[*ir.Var]string{}, jumps: map[*ir.Label]*targets{}, labels: ir.Names{}}
	for keyword := range strings.FieldsSeq(keywords) {
		f.labels.Reserve(keyword)
	}
	f.checkShadowsSuffice()
	if head = f.head(); w.firmware == nil && source.Name == w.program.Entry {
		f.declareHidden()
	}
	used := source.Body.Arrays()
	for _, o := range objectsOf(source.Locals) {
		if w.firmware == nil && slices.ContainsFunc(o, func(leaf *ir.Array) bool { return slices.Contains(used, leaf) }) {
			f.declareLocal(o)
		}
	}
	f.declareResults()
	for _, v := range source.Vars() {
		if f.vars[v] == "" && !f.declaredInPlace[v] && !slices.Contains(source.Results, v) {
			f.line("%s = 0;", f.declare(v))
		}
	}
	f.statements(source.Body)
	if f.result != "" && !endsInJump(source.Body) {
		f.line("return %s;", f.result)
	}
	return head, f.text.String()
}

func endsInJump(b ir.Block) bool { return len(b) > 0 && ir.IsJump(b[len(b)-1]) }

func (f *function) line(format string, args ...any) {
	margin := strings.Repeat(indent, f.depth)
	f.text.WriteString(margin + strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", "\n"+margin) + "\n")
}

func (f *function) head() string {
	s, declareParams := f.signatures[f.Name], f.wholeParams
	if f.firmware != nil {
		declareParams = f.leafParams
	}
	params := cmp.Or(strings.Join(declareParams(), ", "), "void")
	result := f.resultType(s)
	if f.Static || f.firmware != nil {
		result = "static " + result
	}
	return typed(result, s.name+"("+params+")")
}

// wholeParams declares the parameters as the source had them.
func (f *function) wholeParams() (params []string) {
	s := f.signatures[f.Name]
	for _, o := range s.params {
		f.bind(o)
	}
	for i, param := range f.Params {
		if param.Var != nil {
			f.vars[param.Var] = f.places[s.leaves[i]].Name
		}
	}
	for _, o := range s.params {
		if !f.Pointers.IsHidden(o[0].Name) {
			params = append(params, f.declaration(o))
		}
	}
	return params
}

func (w *printer) resultType(s *signature) string {
	if len(s.result) == 0 {
		return "void"
	}
	return w.elementType(s.result, 0)
}

func (f *function) declareLocal(o object) {
	f.bind(o)
	varies := func(d ir.Dim) bool {
		return ir.Contains(d.Len, func(e ir.Expr) bool { _, isVar := e.(*ir.Var); return isVar })
	}
	if !slices.ContainsFunc(o[0].Dims, varies) {
		f.line("%s", f.definition(o))
		return
	}
	f.line("%s;\n__builtin_memset(%s, 0, sizeof %[2]s);", f.declaration(o), f.nameOf(o))
}

// declareResults declares the variable that holds the result, unless every return can state its value.
func (f *function) declareResults() {
	result := f.signatures[f.Name].result
	switch {
	case len(result) == 0:
	case !result.isStruct() && f.vars[f.Results[0]] != "":
		f.result = f.vars[f.Results[0]]
	case !result.isStruct() && f.returnsDirectly():
	default:
		f.bind(result)
		f.result = f.nameOf(result)
		for i, v := range f.Results {
			f.vars[v] = f.places[result[i]].Name
		}
		if result.isStruct() {
			f.line("%s = {0};", f.declaration(result))
		} else {
			f.line("%s = 0;", f.declaration(result))
		}
	}
}

// returnedAt returns the assignment of the one result at b[i], if the function ends right after it.
func (f *function) returnedAt(b ir.Block, i int) *ir.Assign {
	assign, ok := b[i].(*ir.Assign)
	if !ok || len(f.Results) != 1 || assign.Var != f.Results[0] || f.signatures[f.Name].result.isStruct() {
		return nil
	}
	if i+1 < len(b) {
		if _, returns := b[i+1].(*ir.Return); returns {
			return assign
		}
	} else if b[i] == f.Body[len(f.Body)-1] {
		return assign
	}
	return nil
}

// returnsDirectly reports whether the one result is never read, and is set only where the function then returns.
func (f *function) returnsDirectly() bool {
	if len(f.Body) == 0 || !endsInJump(f.Body) && f.returnedAt(f.Body, len(f.Body)-1) == nil {
		return false
	}
	direct := true
	f.Body.Inspect(func(e ir.Expr) { direct = direct && e != ir.Expr(f.Results[0]) })
	for _, b := range blocksOf(f.Body) {
		for i, s := range b {
			_, returns := s.(*ir.Return)
			sets := slices.ContainsFunc(ir.Targets(s), func(v **ir.Var) bool { return *v == f.Results[0] })
			if sets && f.returnedAt(b, i) == nil || returns && (i == 0 || f.returnedAt(b, i-1) == nil) {
				return false
			}
		}
	}
	return direct
}

// declare names a variable, and returns its declaration.
func (f *function) declare(v *ir.Var) string {
	name := v.Name
	if path := fieldpath.Of(name); path.Root() == "return" { // that of a function that was inlined
		name = fieldpath.Path{"result"}.Join(path.Fields()...).String()
	}
	f.vars[v] = f.names.take(name)
	return typeName(v.Elem) + " " + f.vars[v]
}

// target returns the left side of a variable's assignment, which is its declaration the first time.
func (f *function) target(v *ir.Var) string {
	if f.vars[v] == "" {
		return f.declare(v)
	}
	return f.vars[v]
}

func (f *function) wholeArguments(s *ir.Call) (args []string) {
	callee := f.signatures[s.Callee]
	argumentFor := func(leaf *ir.Array) ir.Arg { return s.Args[slices.Index(callee.leaves, leaf)] }
	for _, param := range callee.params {
		switch arg := argumentFor(param[0]); {
		case param.isArray():
			args = append(args, f.pointer(arg, param))
		case param.isStruct():
			args = append(args, f.structArgument(param, argumentFor))
		default:
			args = append(args, f.expr(arg.Value).text)
		}
	}
	return args
}

func (f *function) call(s *ir.Call) {
	callee, arguments := cmp.Or(f.signatures[s.Callee], &signature{name: s.Callee}), f.wholeArguments
	if f.firmware != nil {
		arguments = f.leafArguments
	}
	call := fmt.Sprintf("%s(%s)", callee.name, strings.Join(arguments(s), ", "))
	switch {
	case len(s.Results) == 0:
		f.line("%s;", call)
	case len(callee.result) == 0 || !callee.result.isStruct():
		f.line("%s = %s;", f.target(s.Results[0]), call)
	default:
		name := f.names.take("returned")
		f.line("%s %s = %s;", f.elementType(callee.result, 0), name, call)
		for i, v := range s.Results {
			f.line("%s = %s;", f.target(v), renamed(callee.result[i], name).Name)
		}
	}
}

// structArgument builds a struct that is passed by value, and returns its name.
func (f *function) structArgument(param object, argumentFor func(*ir.Array) ir.Arg) string {
	name := f.names.take(param.root() + "_argument")
	f.line("%s %s;", f.elementType(param, 0), name)
	copied := map[string]bool{}
	for _, leaf := range param {
		arg, field := argumentFor(leaf), renamed(leaf, name).Name
		if arg.Array == nil {
			f.line("%s = %s;", field, f.expr(arg.Value).text)
			continue
		}
		field = fieldpath.Of(field)[:leaf.Dims[0].Fields+1].String()
		if !copied[field] {
			copied[field] = true
			f.line("__builtin_memcpy(%s, %s, sizeof %[1]s);", field, f.address(arg))
		}
	}
	return name
}

// address returns a pointer to the scalar at which a view starts.
func (f *function) address(arg ir.Arg) string {
	return "&" + f.element(ir.Access{Array: arg.Array, Index: []ir.Expr{arg.Value}})
}

// pointer returns the argument for an array parameter.
func (f *function) pointer(arg ir.Arg, param object) string {
	actual := f.places[arg.Array]
	cast := ""
	if actual.object.isConst() && !param.isConst() {
		cast = "(void *)"
	}
	sameDim := func(a, b ir.Dim) bool { return ir.Equal(a.Len, b.Len) }
	sameType := actual.object.isArray() && arg.Array == actual.object[0] && f.elementType(actual.object, 0) == f.elementType(param, 0) &&
		slices.EqualFunc(dimsAt(arg.Array, 0)[1:], dimsAt(param[0], 0)[1:], sameDim)
	switch {
	case sameType && ir.IsInt(arg.Value, 0):
		return cast + f.nameOf(actual.object)
	case sameType && len(arg.Array.Dims) == 1:
		return fmt.Sprintf("%s&%s[%s]", cast, f.nameOf(actual.object), f.expr(arg.Value).text)
	case param.isStruct() && len(param[0].Members) > 0 && param[0].Layout().Offset > 0 && len(arg.Array.Members) >= len(param[0].Members):
		elements := (&ir.Array{Dims: param[0].Dims[len(dimsAt(param[0], 0)):]}).Stride(-1)
		item := ir.Apply(opgraph.Div, ir.Convert(arg.Value, opgraph.I32), elements)
		return "(void *)" + f.addressIn(arg.Array, len(arg.Array.Members)-len(param[0].Members), item)
	case param.isStruct() || len(param[0].Dims) > 1 || param[0].Elem != arg.Array.Elem:
		cast = "(void *)"
	}
	return cast + f.address(arg)
}
