package scan

import "cgramap/frontend/poly"

// Node is a *Loop, a *Guard or a *Call.
type Node interface{ isNode() }

// Loop runs its body with variable Var at Lower, Lower+Step and so on, while that is at most Upper. It may run no times.
// Loops that are not nested in each other may have the same Var.
type Loop struct {
	Var          int
	Lower, Upper Expr
	Step         int64
	Body         []Node
}

// Guard runs its body if all its conditions hold. They are tested in order: an Exact quotient may rely on an earlier one.
type Guard struct {
	Conditions []Condition
	Body       []Node
}

// Call is one instance of a statement, which is an index into Problem.Statements.
type Call struct {
	Statement int
	Iterators []Expr
}

func (*Loop) isNode()  {}
func (*Guard) isNode() {}
func (*Call) isNode()  {}

// Test is what a Condition asks of its value.
type Test int

// The tests.
const (
	NonNegative Test = iota
	Zero
	Divisible // by Modulus; the value may be negative
)

// Condition is a test of a value.
type Condition struct {
	Test    Test
	Value   Expr
	Modulus int64
}

// Expr is a Sum, a Quotient, a Min or a Max. It uses only the parameters and the variables of the loops around it.
type Expr interface{ isExpr() }

// Sum is an affine form plus multiples of other expressions. Most have no Terms.
type Sum struct {
	Affine poly.Affine
	Terms  []Term
}

// Term is Factor times Value.
type Term struct {
	Factor int64
	Value  Expr
}

// Rounding is what a Quotient does with a remainder.
type Rounding int

// The roundings.
const (
	Floor Rounding = iota
	Ceiling
	Exact // there is no remainder
)

// Quotient is a division by a constant above 1.
type Quotient struct {
	Dividend    Expr
	Divisor     int64
	Rounding    Rounding
	NonNegative bool // the dividend is known not to be negative; never set with Exact
}

// Min is the least of two or more values.
type Min []Expr

// Max is the greatest of two or more values.
type Max []Expr

func (Sum) isExpr()      {}
func (Quotient) isExpr() {}
func (Min) isExpr()      {}
func (Max) isExpr()      {}

// Size counts the nodes of a tree.
type Size struct{ Loops, Guards, Calls int }

// Measure returns the size of a tree.
func Measure(nodes []Node) Size {
	var size Size
	size.add(nodes)
	return size
}

func (s *Size) add(nodes []Node) {
	for _, node := range nodes {
		switch node := node.(type) {
		case *Loop:
			s.Loops++
			s.add(node.Body)
		case *Guard:
			s.Guards++
			s.add(node.Body)
		case *Call:
			s.Calls++
		}
	}
}
