package arch

import (
	"fmt"
	"go/ast"
	"go/parser"
	"math"
	"slices"
	"strings"

	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// Function is what a unit does in a context: an opgraph.Opcode by its encoding, one of
// the machine's fused operations, or Idle.
type Function uint8

// Idle is the function of a unit that starts nothing.
const Idle Function = 0

// NumFunctions is above the number of every function.
const NumFunctions = 1 << functionBits

const (
	functionBits = 7
	maxFused     = 16
	firstFused   = NumFunctions - maxFused

	// A machine's file must mean the same in every release. So a group in a list of ops holds no function after
	// lastInGroups, and a fused operation may have the name of any opcode from firstUnreserved on.
	lastInGroups    Function = 69
	firstUnreserved Function = 61
)

// FunctionOf returns the function that runs op, or Idle if no unit can.
func FunctionOf(op opgraph.Opcode) Function { return Function(op.Encoding()) }

var opcodeOf = func() (opcodes [math.MaxUint8 + 1]opgraph.Opcode) {
	for _, op := range opgraph.Opcodes() {
		opcodes[FunctionOf(op)] = op
	}
	opcodes[Idle] = 0
	return opcodes
}()

// Opcode returns the opcode that f encodes, which is not valid if f is Idle or fused.
func (f Function) Opcode() opgraph.Opcode { return opcodeOf[f] }

// isNamedOnly reports whether a unit has f only if its list of ops names it.
func (f Function) isNamedOnly() bool { return f > lastInGroups && f < firstFused }

// Fused is an operation that does the work of several opcodes, all in one type.
type Fused struct {
	Name     string
	Function Function
	Arity    int
	Pattern  Pattern
}

// Pattern is a tree of opcodes. A leaf has no Args and stands for the unit's operand of that number.
type Pattern struct {
	Op      opgraph.Opcode
	Args    []Pattern
	Operand int
}

// FusedOf returns the fused operation that f is, or nil.
func (m *Machine) FusedOf(f Function) *Fused {
	if i := int(f) - firstFused; i >= 0 && i < len(m.Fused) {
		return &m.Fused[i]
	}
	return nil
}

// Opcode returns the opcode that gives f's result: f itself, or the root of its pattern.
func (m *Machine) Opcode(f Function) opgraph.Opcode {
	if fused := m.FusedOf(f); fused != nil {
		return fused.Pattern.Op
	}
	return f.Opcode()
}

// FunctionName returns the name that the machine's file has for f.
func (m *Machine) FunctionName(f Function) string {
	if fused := m.FusedOf(f); fused != nil {
		return fused.Name
	}
	return f.Opcode().String()
}

// Functions returns every function that a unit of m could have. A fused operation hides an opcode of its name.
func (m *Machine) Functions() []Function {
	var all []Function
	for f := range Function(firstFused) {
		if op := f.Opcode(); op.Valid() && !slices.ContainsFunc(m.Fused, func(fused Fused) bool { return fused.Name == op.String() }) {
			all = append(all, f)
		}
	}
	for _, fused := range m.Fused {
		all = append(all, fused.Function)
	}
	return all
}

// Evaluator returns f's function, or nil if its result depends on more than its operands.
func (m *Machine) Evaluator(f Function) opgraph.EvalFunc {
	if fused := m.FusedOf(f); fused != nil {
		return fused.Pattern.evaluator()
	}
	return f.Opcode().Evaluator()
}

func (m *Machine) leastOperands(f Function) int {
	if fused := m.FusedOf(f); fused != nil {
		return fused.Arity
	}
	least, _ := f.Opcode().Arity()
	return least
}

func (m *Machine) mostOperands(f Function) int {
	if fused := m.FusedOf(f); fused != nil {
		return fused.Arity
	}
	_, most := f.Opcode().Arity()
	return most
}

func (p Pattern) accepts(t opgraph.Type) bool {
	return len(p.Args) == 0 || p.Op.Accepts(opgraph.Form{Type: t}) && !slices.ContainsFunc(p.Args, func(arg Pattern) bool { return !arg.accepts(t) })
}

func (p Pattern) evaluator() opgraph.EvalFunc {
	if len(p.Args) == 0 {
		return func(_ opgraph.Form, a, b, c opgraph.Word) opgraph.Word { return [...]opgraph.Word{a, b, c}[p.Operand] }
	}
	root := p.Op.Evaluator()
	args := make([]opgraph.EvalFunc, len(p.Args))
	for i, arg := range p.Args {
		args[i] = arg.evaluator()
	}
	return func(f opgraph.Form, a, b, c opgraph.Word) opgraph.Word {
		var values [MaxOperands]opgraph.Word
		for i, arg := range args {
			values[i] = arg(f, a, b, c)
		}
		return root(f, values[0], values[1], values[2])
	}
}

// parseFused reads a pattern such as add(mul(a, b), c). Its names are the operands, in order of first use.
func parseFused(name, text string, index int) (Fused, error) {
	if len(text) > maxPattern {
		return Fused{}, fmt.Errorf("the pattern is longer than the limit of %d letters", maxPattern)
	}
	tree, err := parser.ParseExpr(strings.ReplaceAll(strings.ToLower(text), "select", "Select")) // select is a keyword of Go
	if err != nil {
		return Fused{}, fmt.Errorf("%q is not a pattern such as \"add(mul(a, b), c)\"", text)
	}
	var operands []string
	pattern, err := toPattern(tree, &operands)
	switch {
	case err != nil:
		return Fused{}, err
	case len(operands) > MaxOperands:
		return Fused{}, fmt.Errorf("the pattern has %d operands, and a unit has at most %d", len(operands), MaxOperands)
	case !slices.ContainsFunc(pattern.Args, func(p Pattern) bool { return len(p.Args) > 0 }):
		return Fused{}, fmt.Errorf("%q fuses nothing: a pattern has two opcodes or more", text)
	case !pattern.accepts(opgraph.I32) && !pattern.accepts(opgraph.F32):
		return Fused{}, fmt.Errorf("%q mixes integer and floating-point opcodes, and a pattern works in one type", text)
	}
	return Fused{Name: name, Function: Function(firstFused + index), Arity: len(operands), Pattern: pattern}, nil
}

func toPattern(tree ast.Expr, operands *[]string) (Pattern, error) {
	if leaf, ok := tree.(*ast.Ident); ok {
		if !slices.Contains(*operands, leaf.Name) {
			*operands = append(*operands, leaf.Name)
		}
		return Pattern{Operand: slices.Index(*operands, leaf.Name)}, nil
	}
	call, _ := tree.(*ast.CallExpr)
	var callee *ast.Ident
	if call != nil {
		callee, _ = call.Fun.(*ast.Ident)
	}
	if callee == nil {
		return Pattern{}, fmt.Errorf("a pattern holds only opcodes and names of operands, as in \"add(mul(a, b), c)\"")
	}
	op, known := opgraph.ParseOpcode(callee.Name)
	if !known || op.Evaluator() == nil || op.HasEffect() || op.IsConversion() {
		return Pattern{}, fmt.Errorf("%q is not an arithmetic opcode", callee.Name)
	}
	if least, _ := op.Arity(); len(call.Args) != least {
		return Pattern{}, fmt.Errorf("%s takes %d operands, not %d", op, least, len(call.Args))
	}
	pattern := Pattern{Op: op}
	for _, arg := range call.Args {
		sub, err := toPattern(arg, operands)
		if err != nil {
			return Pattern{}, err
		}
		pattern.Args = append(pattern.Args, sub)
	}
	return pattern, nil
}

var classNames = map[opgraph.Class]string{
	opgraph.ClassIO: "io", opgraph.ClassMemory: "memory", opgraph.ClassInteger: "integer",
	opgraph.ClassFloat: "float", opgraph.ClassMath: "math",
}

// functionNames maps each word that a file may use for operations to the functions it stands for.
type functionNames map[string][]Function

func (m *Machine) functionNames() functionNames {
	names := functionNames{}
	for _, f := range m.Functions() {
		words := []string{m.FunctionName(f)}
		if op := f.Opcode(); m.FusedOf(f) == nil {
			words = append(words, classNames[op.Class()])
			if op.IsComparison() && op.Class() == opgraph.ClassInteger {
				words = append(words, "compare")
			}
		}
		if m.Opcode(f).Class() != opgraph.ClassMemory {
			words = append(words, "all")
		}
		for _, word := range words {
			names[word] = append(names[word], f)
		}
	}
	return names
}

func (n functionNames) lookup(word string) ([]Function, *diag.Error) {
	functions, known := n[strings.ToLower(word)]
	if !known {
		return nil, diag.Errorf(diag.Pos{}, "there is no operation or group %q", word).WithHint("%s", diag.Suggest(word, sortedKeys(n)))
	}
	return functions, nil
}

// ops reads a unit's list of operations.
func (n functionNames) ops(words []string) ([NumFunctions]bool, *diag.Error) {
	set, err := n.set(words)
	for f := range Function(NumFunctions) {
		if f.isNamedOnly() && !slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(word, f.Opcode().String()) }) {
			set[f] = false
		}
	}
	return set, err
}

// set reads a list such as ["integer", "-div"] from left to right.
func (n functionNames) set(words []string) (set [NumFunctions]bool, err *diag.Error) {
	for _, word := range words {
		word, removes := strings.CutPrefix(word, "-")
		functions, err := n.lookup(word)
		if err != nil {
			return set, err
		}
		if removes && !slices.ContainsFunc(functions, func(f Function) bool { return set[f] }) {
			return set, diag.Errorf(diag.Pos{}, "\"-%s\" removes nothing", word).WithHint(`a list is read from left to right, so add first, as in ["all", "-%s"]`, word)
		}
		for _, f := range functions {
			set[f] = !removes
		}
	}
	return set, nil
}
