package arch

import (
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
		return fused.Evaluator(opgraph.NodeID(len(fused.Nodes()) - 1))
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
