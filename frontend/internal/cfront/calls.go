// This file translates calls. A struct is passed leaf by leaf, and a pointer as an array and an offset.

package cfront

import (
	"strings"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
	"cgramap/frontend/ir"
)

func calleeName(call *cc.PostfixExpression) string {
	if name, ok := unwrap(call.PostfixExpression).(*cc.PrimaryExpression); ok && name.Case == cc.PrimaryExpressionIdent && call.Case == cc.PostfixExpressionCall {
		return name.Token.SrcStr()
	}
	return ""
}

func arguments(call *cc.PostfixExpression) []cc.ExpressionNode {
	var args []cc.ExpressionNode
	for list := call.ArgumentExpressionList; list != nil; list = list.ArgumentExpressionList {
		args = append(args, list.AssignmentExpression)
	}
	return args
}

func (t *translator) call(n *cc.PostfixExpression) value {
	name := calleeName(n)
	if args := arguments(n); name == ir.OriginFunction && len(args) == 1 {
		return t.library().origin(args[0])
	}
	if name == compatibleFunction {
		return scalarValue(t.areCompatible(n))
	}
	if name == "" || !t.isFunction(unwrap(n.PostfixExpression).(*cc.PrimaryExpression)) {
		fail(n, "this calls what is neither a function nor a pointer to one")
	}
	owner, declared := t.module, declaratorOf(unwrap(n.PostfixExpression).(*cc.PrimaryExpression))
	if callee, defined := t.resolve(name); defined {
		owner, declared = callee.in, callee.definition.Declarator
	} else if fault := t.faultOfAny(name); fault != nil {
		panic(fault)
	} else if plain := strings.TrimPrefix(name, "__builtin_"); isAllocator(plain) {
		return t.allocate(n, plain)
	} else if result, isLibrary := t.library().call(n); isLibrary {
		return result
	}
	signature, ok := declared.Type().(*cc.FunctionType)
	if !ok || declared.IsSynthetic() || owner.token(declared).IsStandard() && !t.isStored[name] {
		refuseCall(n, name)
	}
	params, args := parameters(signature), arguments(n)
	if signature.IsVariadic() && !hasGatheredArguments(n) {
		fail(n, "%s takes a variable number of arguments, so this call needs a declaration like that at %s, and all the arguments that it names", name, owner.position(declared))
	}
	if len(params) != len(args) {
		fail(n, "%s takes %d arguments here, but is declared with %d at %s", name, len(args), len(params), owner.position(declared))
	}
	shapes, values := make([]*shape.Shape, len(params)), make([]value, len(params))
	for i, param := range params {
		shapes[i], _ = parameterShape(param, noExtent)
		values[i] = t.argumentValue(args[i], shapes[i])
	}
	if plan := t.expansion(n, shapeOf(signature.Result(), noExtent), shapes, values); plan != nil {
		return t.expand(n, plan, values)
	}
	call := &ir.Call{At: t.at(), Callee: name}
	for i, arg := range args {
		call.Args = append(call.Args, t.argument(arg, values[i], shapes[i])...)
	}
	result, vars := t.variablesFor(n, nil, name+"_result", shapeOf(signature.Result(), noExtent))
	call.Results = vars
	t.emit(call)
	if result.shape.Kind == shape.Void {
		return voidValue
	}
	return t.load(n, result)
}

// argument returns the IR's arguments for one of C: one for each leaf.
func (t *translator) argument(n cc.ExpressionNode, v value, param *shape.Shape) []ir.Arg {
	if param.Kind == shape.Scalar {
		return []ir.Arg{{Value: v.expr}}
	}
	if param.Kind == shape.Void || param.Kind == shape.Unsupported {
		refuse(n, "an argument that is "+describe(param))
	}
	p := v.place
	if param.Kind == shape.Pointer {
		checkStorable(n, param.Inner.Innermost())
		p = t.retype(n, p, param.Inner.Innermost())
	}
	if p.view != nil { // a struct by value, whose arrays the callee needs as they are declared
		copied := t.anonymous(t.newLocal(n, "argument", param))
		t.copyObject(copied, p)
		p = copied
	}
	var args []ir.Arg
	for _, leaf := range p.shape.Leaves() {
		first := p.leaf(leaf, ir.Int(0))
		switch {
		case leaf.Pointer != nil: // the callee does not use it, or it would be expanded
		case param.Kind == shape.Struct && len(leaf.Dims) == 0:
			args = append(args, ir.Arg{Value: t.read(first)})
		case len(p.targets) == 0:
		case len(p.targets) > 1:
			refuseWithHint(n, "passing a struct that holds an array and may lie in several objects", "make one call for each, or pass a pointer")
		default:
			array := t.object(first.targets[0].root).arrays[first.targets[0].fields]
			if array.Scalar != leaf.Elem.Scalar {
				refuseWithHint(n, "passing an array of "+array.Scalar.String()+" as one of "+leaf.Elem.Scalar.String(), "give the parameter the array's type, and convert inside")
			}
			args = append(args, ir.Arg{Array: array, Value: first.offset()})
		}
	}
	return args
}

// origin returns the address, in elements, of the array whose first element n points to.
func (l library) origin(n cc.ExpressionNode) value {
	p := l.value(n).place
	if len(p.targets) != 1 || p.targets[0].root == nil || l.object(p.targets[0].root).arrays[p.targets[0].fields] == nil {
		fail(n, "%s needs the address of an array's first element", ir.OriginFunction)
	}
	return scalarValue(&ir.Origin{Array: l.object(p.targets[0].root).arrays[p.targets[0].fields]})
}
