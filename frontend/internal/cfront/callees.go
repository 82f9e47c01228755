// This file translates pointers to functions. A call through one stands for a direct call of each function whose address is taken
// and whose type fits, and the pointer's value chooses among them. So the other steps meet only direct calls.

package cfront

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// functionTypeOf returns the function that a type is or points to, or nil.
func functionTypeOf(ct cc.Type) *cc.FunctionType {
	if pointer, ok := ct.(*cc.PointerType); ok {
		ct = pointer.Elem()
	}
	function, _ := ct.(*cc.FunctionType)
	return function
}

func isFunctionPointer(ct cc.Type) bool { return functionTypeOf(ct) != nil }

func functionPointerShape(function *cc.FunctionType) *shape.Shape {
	s := shape.Of(opgraph.U64)
	s.Elem.Function.Signature = signatureText(function, parameterTypes(function))
	return s
}

func parameterTypes(function *cc.FunctionType) (types []cc.Type) {
	for _, p := range parameters(function) {
		types = append(types, p.Type())
	}
	return types
}

// signatureText is equal for functions that are called alike. All pointers are passed alike.
func signatureText(function *cc.FunctionType, params []cc.Type) string {
	word := func(ct cc.Type) string {
		switch ct.Kind() {
		case cc.Ptr, cc.Array, cc.Function:
			return "*"
		case cc.Struct, cc.Union:
			return fmt.Sprintf("{%d}", ct.Size())
		}
		return shapeOf(ct, noExtent).String()
	}
	var words []string
	for _, p := range params {
		words = append(words, word(p))
	}
	if function.IsVariadic() {
		words = append(words, "...")
	}
	return word(function.Result()) + "(" + strings.Join(words, ",") + ")"
}

func (u *Unit) calleeNamed(name string) ir.Callee {
	if u.symbolNamed(name).unit != nil || ir.Callee(name) == ir.Null {
		name += "@" + strings.ReplaceAll(path.Base(u.name), ",", "_")
	}
	return ir.Callee(name)
}

// functionValue translates a function's name, and * or & on a function, which change nothing. It reports whether n is one of those.
func (t *translator) functionValue(n cc.ExpressionNode) (value, bool) {
	switch n := n.(type) {
	case *cc.PrimaryExpression:
		if n.Case == cc.PrimaryExpressionIdent && t.isFunction(n) && !declaratorOf(n).IsSynthetic() {
			t.book.isUsed = true
			return scalarValue(&ir.Const{Scalar: opgraph.U64, Word: t.calleeNamed(n.Token.SrcStr()).Word()}), true
		}
	case *cc.UnaryExpression:
		if (n.Case == cc.UnaryExpressionDeref || n.Case == cc.UnaryExpressionAddrof) && isFunctionPointer(n.CastExpression.Type()) && isFunctionPointer(n.Type()) {
			return t.value(n.CastExpression), true
		}
	}
	return value{}, false
}

// besideFunction makes a number of a null pointer that is compared with, or chosen in place of, a pointer to a function.
func besideFunction(a, b value) (value, value) {
	if a.shape.Kind == shape.Pointer && isNull(a) && b.shape.Kind == shape.Scalar && b.expr.Type() == opgraph.U64 {
		a = scalarValue(ir.Number(opgraph.U64, 0))
	} else if b.shape.Kind == shape.Pointer && a.shape.Kind == shape.Scalar {
		b, a = besideFunction(b, a)
	}
	return a, b
}

// addressed is a function whose address is taken.
type addressed struct {
	callee     ir.Callee
	name       *cc.PrimaryExpression // where that happens
	definition request               // zero if no unit has one
	function   *cc.FunctionType
}

// addressBook holds what the units of one program share about pointers to functions.
type addressBook struct {
	modules []*module
	kernel  string
	isPart  bool // other code may call any of the functions
	isUsed  bool // the kernel takes a function's address, or calls through a pointer

	functions    []addressed // nil until they are needed
	alternatives map[*cc.PostfixExpression][]alternative
	exported     map[string]request // static functions that another unit calls, by the name under which it does
}

// alternative is a direct call that may stand for one through a pointer. It shares that one's arguments.
type alternative struct {
	call   *cc.PostfixExpression
	callee ir.Callee
}

func shareAddresses(modules []*module, kernel string, isPart bool) *addressBook {
	book := &addressBook{modules: modules, kernel: kernel, isPart: isPart, alternatives: map[*cc.PostfixExpression][]alternative{}, exported: map[string]request{}}
	for _, m := range modules {
		m.book = book
	}
	return book
}

// addressed returns the functions whose address the kernel takes. If it can get one from outside, it returns those that any code takes.
func (b *addressBook) addressed() []addressed {
	if b.functions != nil {
		return b.functions
	}
	b.functions = []addressed{}
	isReached := b.reached()
	for _, m := range b.modules {
		for list := m.syntax; list != nil; list = list.TranslationUnit {
			if definition := list.ExternalDeclaration.FunctionDefinition; definition != nil && isReached(m.symbolNamed(definition.Declarator.Name())) {
				b.addFrom(m, definition.CompoundStatement)
			}
			for _, declared := range declarators(list.ExternalDeclaration.Declaration) {
				if declared.Initializer != nil && isReached(m.symbolNamed(declared.Declarator.Name())) {
					b.addFrom(m, declared.Initializer)
				}
			}
		}
	}
	return b.functions
}

// reached returns a test for the functions and globals from which the kernel can get a function's address.
func (b *addressBook) reached() func(symbol) bool {
	var units []*Unit
	for _, m := range b.modules {
		units = append(units, m.Unit)
	}
	all := func(symbol) bool { return true }
	home := slices.IndexFunc(units, func(u *Unit) bool { return u.definition(b.kernel) != nil })
	if home < 0 || b.isPart || slices.ContainsFunc(parameterTypes(signatureOf(units[home].definition(b.kernel))), leadsToFunction) {
		return all
	}
	o, own := around(units, units[home].symbolNamed(b.kernel), false), newEffects()
	own.add(o.summary(o.kernel))
	o.closed(own).named[o.kernel] = true
	for s := range own.named {
		for _, u := range units {
			declared := []*cc.Declarator{s.local}
			if s.local == nil && u.symbolNamed(s.name) == s {
				declared = u.atFileScope(s.name)
			} else if s.local == nil || s.unit != u || !s.local.IsStatic() {
				continue
			}
			if slices.ContainsFunc(declared, func(d *cc.Declarator) bool {
				return d.Type().Kind() != cc.Function && leadsToFunction(d.Type()) && !u.isReadOnly(d)
			}) {
				return all
			}
		}
	}
	return func(s symbol) bool { return own.named[s] }
}

// leadsToFunction reports whether a pointer to a function can be reached from a value of a type.
func leadsToFunction(ct cc.Type) bool {
	seen := map[*cc.Field]bool{}
	for pending := []cc.Type{ct}; len(pending) > 0; pending = pending[1:] {
		switch ct := pending[0].(type) {
		case *cc.FunctionType:
			return true
		case interface{ Elem() cc.Type }:
			pending = append(pending, ct.Elem())
		case record:
			for i := range ct.NumFields() {
				if field := ct.FieldByIndex(i); field != nil && !seen[field] {
					seen[field], pending = true, append(pending, field.Type())
				}
			}
		}
	}
	return false
}

// addFrom adds the functions that some code names other than to call them.
func (b *addressBook) addFrom(m *module, code cc.Node) {
	isCalled := map[cc.Node]bool{}
	walk(code, func(n cc.Node) {
		if call, ok := n.(*cc.PostfixExpression); ok && call.Case == cc.PostfixExpressionCall {
			isCalled[unwrap(call.PostfixExpression)] = true
		}
		name, ok := n.(*cc.PrimaryExpression)
		if !ok || isCalled[n] || name.Case != cc.PrimaryExpressionIdent || !m.isFunction(name) || declaratorOf(name).IsSynthetic() {
			return
		}
		f := addressed{callee: m.calleeNamed(name.Token.SrcStr()), name: name, function: functionTypeOf(name.Type())}
		if definition, isDefined := m.resolve(name.Token.SrcStr()); isDefined {
			f.definition, f.function = definition, signatureOf(definition.definition)
		}
		switch i := slices.IndexFunc(b.functions, func(other addressed) bool { return other.callee.Word() == f.callee.Word() }); {
		case i < 0:
			b.functions = append(b.functions, f)
		case b.functions[i].callee != f.callee || m.symbolNamed(name.Token.SrcStr()).unit != nil && b.functions[i].definition != f.definition:
			panic(m.explain(unsupported(m.position(name), "taking the address of both "+string(f.callee)+" and "+string(b.functions[i].callee)).WithHint("rename one of them")))
		}
	})
}

func (f addressed) signature() string { return signatureText(f.function, parameterTypes(f.function)) }

// isIndirect reports whether a node is a call through a pointer.
func (u *Unit) isIndirect(n *cc.PostfixExpression) bool {
	name, isName := unwrap(n.PostfixExpression).(*cc.PrimaryExpression)
	return n.Case == cc.PostfixExpressionCall && isFunctionPointer(n.PostfixExpression.Type()) && (!isName || !u.isFunction(name))
}

// alternatives returns the direct calls that a call through a pointer may be, and none for any other node.
func (u *Unit) alternatives(n *cc.PostfixExpression) []alternative {
	if !u.isIndirect(n) {
		return nil
	}
	all, known := u.book.alternatives[n]
	if known {
		return all
	}
	function := functionTypeOf(n.PostfixExpression.Type())
	fits := func(f addressed) bool { return f.signature() == signatureText(function, parameterTypes(function)) }
	if len(function.Parameters()) == 0 { // it has no prototype
		fits = func(f addressed) bool {
			return signatureText(f.function, nil) == signatureText(function, nil) &&
				slices.EqualFunc(parameterTypes(f.function), arguments(n), func(p cc.Type, arg cc.ExpressionNode) bool { return isPassedAs(arg, p) })
		}
	}
	for _, f := range u.book.addressed() {
		if fits(f) {
			call, name := *n, *f.name
			call.PostfixExpression, name.Token = &name, n.Token
			_ = name.Token.Set(nil, []byte(u.nameFor(n, f))) // it fails only past 4 GB
			all = append(all, alternative{&call, f.callee})
		}
	}
	u.book.alternatives[n] = all
	return all
}

// isPassedAs reports whether an argument without a prototype can be a parameter of a type.
func isPassedAs(arg cc.ExpressionNode, param cc.Type) bool {
	return cc.IsIntegerType(arg.Type()) == cc.IsIntegerType(param) && cc.IsArithmeticType(arg.Type()) == cc.IsArithmeticType(param)
}

// nameFor returns the name by which the unit can call a function.
func (u *Unit) nameFor(at cc.Node, f addressed) string {
	name, file := f.callee.Parts()
	switch {
	case u.calleeNamed(name) == f.callee:
	case file == "":
		refuseWithHint(at, "a pointer to "+name+" in a file that has a static function of that name", "rename one of them")
	case f.definition.in != nil && name != u.book.kernel:
		name = fmt.Sprintf("%s_%x", name, uint64(f.callee.Word()))
		u.book.exported[name] = f.definition
	}
	return name
}

// ExportStatics gives the static functions that other units call through pointers the names under which they do.
func ExportStatics(units []*Unit) {
	if len(units) == 0 {
		return
	}
	b := units[0].book
	for _, name := range slices.Sorted(maps.Keys(b.exported)) {
		home, own := b.exported[name].in.program, b.exported[name].definition.Declarator.Name()
		if f := home.Func(own); f != nil {
			f.Name, f.Static = name, false
			for _, caller := range home.Funcs {
				for call := range ir.Find[*ir.Call](caller.Body) {
					if call.Callee == own {
						call.Callee = name
					}
				}
			}
		}
	}
}

// NameCallees gives each pointer to a function in a kernel's data its choices. Translate must have been given the units.
func NameCallees(units []*Unit, p *ir.Program) error {
	if len(units) == 0 || p.Kernel() == nil {
		return nil
	}
	elems := []*ir.Elem{}
	for _, a := range slices.Concat(p.Globals, p.Kernel().Arrays()) {
		elems = append(elems, &a.Elem)
	}
	for _, v := range p.Kernel().Results {
		elems = append(elems, &v.Elem)
	}
	for _, param := range p.Kernel().Params {
		if param.Var != nil {
			elems = append(elems, &param.Var.Elem)
		}
	}
	elems = slices.DeleteFunc(elems, func(e *ir.Elem) bool { return e.Function.Signature == "" || e.Function.Choices() != nil })
	return units[0].guard(func() {
		for _, e := range elems {
			var choices []ir.Callee
			for _, f := range units[0].book.addressed() {
				if signature := e.Function.Signature; f.signature() == signature || signatureText(f.function, nil) == signature {
					choices = append(choices, f.callee)
				}
			}
			if units[0].book.isUsed {
				e.Function = e.Function.Among(choices)
			}
		}
	})
}

// callThrough translates a call through a pointer. The pointer and the arguments are evaluated once, before the choice.
func (t *translator) callThrough(n *cc.PostfixExpression) value {
	t.book.isUsed = true
	pointer := t.freeze(t.scalar(n.PostfixExpression))
	for _, arg := range arguments(n) {
		if hasEffect(arg) || slices.ContainsFunc(descendants[*cc.Statement](arg), func(*cc.Statement) bool { return true }) {
			t.evaluated[unwrap(arg)] = t.freezeValue(t.value(arg))
			defer delete(t.evaluated, unwrap(arg))
		}
	}
	all, result := t.alternatives(n), shapeOf(functionTypeOf(n.PostfixExpression.Type()).Result(), noExtent)
	const fault = "this calls through a pointer that is null, or points to no function of its type"
	if len(all) == 0 {
		t.emit(&ir.Trap{At: t.at(), Message: fault})
		return t.neverGiven(n, result)
	}
	var isWrong ir.Expr = ir.Int(1)
	for _, a := range all {
		isWrong = ir.Apply(opgraph.And, isWrong, withNumber(opgraph.Ne, pointer, int64(a.callee.Word())))
	}
	t.check(isWrong, fault)
	var among func([]alternative) value
	among = func(rest []alternative) value {
		if len(rest) == 1 {
			return t.call(rest[0].call)
		}
		isFirst := withNumber(opgraph.Eq, ir.Convert(pointer, opgraph.U32), int64(rest[0].callee.Word()))
		return t.choice(n, isFirst, func() value { return t.call(rest[0].call) }, func() value { return among(rest[1:]) })
	}
	return t.cast(n, among(all), result)
}

// neverGiven returns a value for code that no run reaches.
func (t *translator) neverGiven(at cc.Node, s *shape.Shape) value {
	if s.Kind == shape.Struct {
		return t.load(at, t.anonymous(t.newLocal(at, "unreached", s)))
	}
	return t.cast(at, scalarValue(ir.Int(0)), s)
}

// asFunction returns the number of the one function that a pointer of main's can point to, 0 if it is null, and else nil.
func (d datum) asFunction() *ir.Const {
	switch a, isOne := d.only(); {
	case isOne && a.isFunction && a.unit != nil:
		return &ir.Const{Scalar: opgraph.U64, Word: a.unit.calleeNamed(a.name).Word()}
	case isOne && a.isFunction:
		return &ir.Const{Scalar: opgraph.U64, Word: ir.Callee(a.name).Word()}
	case d.isTraced && len(d.targets) == 0 || d.number != nil && d.number.Word == 0:
		return ir.Number(opgraph.U64, 0)
	}
	return nil
}
