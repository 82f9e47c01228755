// This file compiles a function in C to the body of a machine's fused operation. It calls the function from a loop, and
// lowers that as any kernel, so that the body has the form which a call of the function has in a kernel.

package frontend

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"cgramap/frontend/ir"
	"cgramap/internal/diag"
	"cgramap/opgraph"
	"cgramap/opgraph/passes"
)

// The names in the calling loop, which are unlikely to be a user's.
const (
	operationFile    = "operation.c"
	operationCaller  = "cgramap_caller"
	operationOperand = "cgramap_operand"
	operationResult  = "cgramap_result"
)

var errNotOneOperation = errors.New("the function does not become one expression of its parameters: an operation has no memory, tables or state, cannot fail, and has only loops that are fully unrolled")

// CompileOperation returns the graph of the function in text that has the given name, or else of the only one that no other calls.
// Its first nodes are an input for each parameter, its last gives the result, and each reads only those before it.
// An error's place is in words, since text lies within another file.
func CompileOperation(name, text string) (*opgraph.Graph, error) {
	body, err := compileOperation(name, text)
	if fault, ok := errors.AsType[*diag.Error](err); ok && fault.Pos.File == operationFile && fault.Pos.Line > 0 {
		return nil, fmt.Errorf("in line %d of its C: %s", fault.Pos.Line, fault.Cause)
	} else if ok {
		return nil, errors.New(fault.Cause)
	}
	return body, err
}

func compileOperation(name, text string) (*opgraph.Graph, error) {
	k, err := Compile([]Source{{operationFile, text}}, Options{Func: name})
	if fault, ok := errors.AsType[*diag.Error](err); ok && fault.Pos.Line == 0 {
		k, err = Compile([]Source{{operationFile, text}}, Options{})
		if fault, ok := errors.AsType[*diag.Error](err); ok && fault.Pos.Line == 0 {
			return nil, fmt.Errorf("its C must define a function named %s, or exactly one that no other calls; give each operation a key of its own", name)
		}
	}
	if err != nil {
		return nil, err
	}
	f := k.program.Kernel()
	isNumber := func(v *ir.Var) bool {
		return v != nil && (v.IsNumber() || v.Bool) && !strings.ContainsAny(v.Name, ".[")
	}
	switch {
	case slices.ContainsFunc(k.Files(), func(path string) bool { return path != operationFile }):
		return nil, errors.New("it includes a file, which a saved program would lack; only standard headers may be included")
	case len(f.Results) != 1 || !isNumber(f.Results[0]) || slices.ContainsFunc(f.Params, func(p ir.Param) bool { return !isNumber(p.Var) }):
		return nil, fmt.Errorf("%s must take numbers and return one, with no pointers, arrays or structs", f.Name)
	}
	for _, global := range k.program.Globals {
		if !global.ReadOnly {
			return nil, fmt.Errorf("it uses the variable %s, and an operation has no state; make that a parameter or a constant", global.Name)
		}
	}
	loop, err := lowerCall(text, f)
	if err != nil {
		return nil, err
	}
	return bodyIn(loop, f)
}

// lowerCall returns the graph of a loop that stores f's result for elements of an array for each parameter.
func lowerCall(text string, f *ir.Func) (*opgraph.Graph, error) {
	var params, args []string
	for i, p := range f.Params {
		params = append(params, fmt.Sprintf(", %s %s%d[restrict 1024]", typeInC(p.Var.Scalar), operationOperand, i))
		args = append(args, fmt.Sprintf("%s%d[cgramap_i]", operationOperand, i))
	}
	text += fmt.Sprintf("\nvoid %s(int cgramap_n, %s %s[restrict 1024]%s) { for (int cgramap_i = 0; cgramap_i < cgramap_n; cgramap_i++) %[3]s[cgramap_i] = %[5]s(%[6]s); }\n",
		operationCaller, typeInC(f.Results[0].Scalar), operationResult, strings.Join(params, ""), f.Name, strings.Join(args, ", "))
	k, err := Compile([]Source{{operationFile, text}}, Options{Func: operationCaller})
	if err == nil {
		k, err = k.Transform(DefaultPasses(), TransformOptions{})
	}
	if err == nil {
		err = checkDivisors(k.program.Kernel())
	}
	if err != nil {
		return nil, err
	}
	lowered, err := k.Lower(Plan{})
	if err != nil {
		return nil, err
	}
	if len(lowered.Routines) != 1 || len(lowered.Kept) > 0 {
		return nil, errNotOneOperation
	}
	loop := lowered.Routines[0].Blocks[0].Graph
	return loop, passes.Run(loop, passes.Default(), nil)
}

// checkDivisors refuses a division or remainder by a literal 0, which lowering would fold to a value.
func checkDivisors(f *ir.Func) error {
	dividesByZero := func(e ir.Expr) bool {
		op, ok := e.(*ir.Op)
		return ok && ir.IsDivision(op.Code) && ir.IsInt(op.Args[1], 0)
	}
	for s := range f.Body.All() {
		if slices.ContainsFunc(ir.Exprs(s), func(e *ir.Expr) bool { return ir.Contains(*e, dividesByZero) }) {
			return diag.Errorf(s.Position(), "division by zero; an operation cannot fail, so change the divisor")
		}
	}
	return nil
}

func typeInC(t opgraph.Type) string {
	if t.IsFloat() {
		return map[int]string{32: "float", 64: "double"}[t.Bits()]
	}
	name := map[int]string{8: "char", 16: "short", 32: "int", 64: "long long"}[t.Bits()]
	if t.IsSigned() {
		return "signed " + name
	}
	return "unsigned " + name
}

// bodyIn returns the part of the calling loop between its loads and its store.
func bodyIn(loop *opgraph.Graph, f *ir.Func) (*opgraph.Graph, error) {
	body, operands, copies := &opgraph.Graph{Name: f.Name}, map[string]opgraph.NodeID{}, map[opgraph.NodeID]opgraph.NodeID{}
	add := func(n opgraph.Node) opgraph.NodeID {
		n.Name, n.Line = fmt.Sprint(n.Op, len(body.Nodes)), 0
		return body.Add(n)
	}
	for i, p := range f.Params {
		operands[fmt.Sprint(operationOperand, i)] = add(opgraph.Node{Op: opgraph.Input, Form: opgraph.Form{Type: p.Var.Scalar}})
	}
	isPure := true
	var take func(arg opgraph.Operand) opgraph.NodeID
	take = func(arg opgraph.Operand) opgraph.NodeID {
		n := loop.Nodes[arg.Node]
		operand, isOperand := operands[n.Array]
		if isPure = isPure && arg.Distance == 0 && (isOperand || n.Op == opgraph.Const || n.Op.Evaluator() != nil); !isPure || isOperand {
			return operand
		}
		if _, isTaken := copies[arg.Node]; !isTaken {
			n.Args, n.Value.Word = slices.Clone(n.Args), n.Type.Wrap(n.Value.Word)
			for i, arg := range n.Args {
				n.Args[i].Node = take(arg)
			}
			copies[arg.Node] = add(n)
		}
		return copies[arg.Node]
	}
	effects := slices.DeleteFunc(slices.Clone(loop.Nodes), func(n opgraph.Node) bool { return !n.Op.HasEffect() })
	if len(effects) != 1 || effects[0].Array != operationResult || len(effects[0].Args) != 2 {
		return nil, errNotOneOperation
	}
	result, t := take(effects[0].Args[1]), f.Results[0].Scalar
	switch {
	case !isPure:
		return nil, errNotOneOperation
	case len(body.Nodes[result].Args) > 0 && body.Nodes[result].ResultType() != t: // the store did the wrapping
		add(opgraph.Node{Op: opgraph.Mov, Form: opgraph.Form{Type: t}, Args: []opgraph.Operand{{Node: result}}})
	}
	return body, nil
}
