// This file evaluates the expression of an #if.

package cpp

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"cgramap/internal/diag"
)

// number is a value of intmax_t or uintmax_t.
type number struct {
	bits       int64
	isUnsigned bool
}

func truth(b bool) number {
	if b {
		return number{bits: 1}
	}
	return number{}
}

// condition is what is left to read of an expression.
type condition struct {
	*expander
	at    Token // the directive's name
	ahead Token
	read  int // tokens
}

func (p *preprocessor) evaluate(at Token, line []Token) bool {
	checkDirective(at, line)
	c := &condition{expander: p.expanderOf(line), at: at}
	c.take()
	value := c.list(true)
	if c.ahead.Kind != end {
		c.unexpected(c.ahead)
	}
	return value.bits != 0
}

func (c *condition) take() Token {
	taken := c.ahead
	c.read++
	if c.read > longestDirective {
		panic(PastLimit(c.at.Line(), "this directive expands to more than %s tokens", longestDirective))
	}
	c.ahead = c.next()
	if c.ahead.Text == "defined" {
		isBracketed, name := c.opensCall(), c.raw()
		if name.Kind != Identifier || isBracketed && !c.raw().is(")") {
			fail(c.ahead, "defined takes a macro's name")
		}
		c.ahead = c.ahead.with(Number, strconv.FormatInt(truth(c.isDefined(name.Text)).bits, 10))
	}
	return taken
}

func (c *condition) unexpected(t Token) {
	switch t.Kind {
	case end:
		fail(c.at, "the expression of this #%s ends too early", c.at.Text)
	case Fault:
		fail(t, "%s", t.Text)
	}
	fail(t, "unexpected %.40s in #%s", t.Text, c.at.Text)
}

func (c *condition) expect(punctuator string) {
	if t := c.take(); !t.is(punctuator) {
		c.unexpected(t)
	}
}

// list reads an expression. Here and below, isLive is false in an operand that &&, || or ?: leaves out.
func (c *condition) list(isLive bool) number {
	value := c.choice(isLive)
	for c.ahead.is(",") {
		c.take()
		value = c.choice(isLive)
	}
	return value
}

func (c *condition) choice(isLive bool) number {
	test := c.binary(1, isLive)
	if !c.ahead.is("?") {
		return test
	}
	c.take()
	then := c.list(isLive && test.bits != 0)
	c.expect(":")
	otherwise := c.choice(isLive && test.bits == 0)
	if test.bits == 0 {
		then.bits = otherwise.bits
	}
	return number{then.bits, then.isUnsigned || otherwise.isUnsigned}
}

var precedences = map[string]int{
	"||": 1, "&&": 2, "|": 3, "^": 4, "&": 5, "==": 6, "!=": 6, "<": 7, ">": 7, "<=": 7, ">=": 7, "<<": 8, ">>": 8, "+": 9, "-": 9, "*": 10, "/": 10, "%": 10,
}

// binary reads operands joined by operators of at least the given precedence.
func (c *condition) binary(least int, isLive bool) number {
	left := c.unary(isLive)
	for precedences[c.ahead.Text] >= least {
		operator := c.take()
		isDecided := operator.is("&&") && left.bits == 0 || operator.is("||") && left.bits != 0
		right := c.binary(precedences[operator.Text]+1, isLive && !isDecided)
		if (operator.is("/") || operator.is("%")) && right.bits == 0 {
			if isLive {
				fail(operator, "division by zero in #%s", c.at.Text)
			}
			right.bits = 1
		}
		left = apply(operator.Text, left, right)
	}
	return left
}

func apply(operator string, left, right number) number {
	switch {
	case operator == "<<" || operator == ">>":
		return shift(left, right, operator == "<<")
	case left.isUnsigned || right.isUnsigned:
		return compute(operator, uint64(left.bits), uint64(right.bits), true)
	}
	return compute(operator, left.bits, right.bits, false)
}

// shift goes the other way by a negative count, as gcc's does.
func shift(n, count number, isLeft bool) number {
	by := uint64(count.bits)
	if count.bits < 0 && !count.isUnsigned {
		by, isLeft = -by, !isLeft
	}
	switch {
	case isLeft:
		n.bits <<= by
	case n.isUnsigned:
		n.bits = int64(uint64(n.bits) >> by)
	default:
		n.bits >>= by
	}
	return n
}

func compute[T int64 | uint64](operator string, a, b T, isUnsigned bool) number {
	switch operator {
	case "&&":
		return truth(a != 0 && b != 0)
	case "||":
		return truth(a != 0 || b != 0)
	case "==", "!=":
		return truth((a == b) == (operator == "=="))
	case "<", ">=":
		return truth((a < b) == (operator == "<"))
	case ">", "<=":
		return truth((a > b) == (operator == ">"))
	case "|":
		a |= b
	case "^":
		a ^= b
	case "&":
		a &= b
	case "+":
		a += b
	case "-":
		a -= b
	case "*":
		a *= b
	case "/":
		a /= b
	case "%":
		a %= b
	}
	return number{int64(a), isUnsigned}
}

var integerPattern = regexp.MustCompile(`^(0x[[:xdigit:]]+|0b[01]+|\d+)(u?l{0,2}|l{1,2}u)$`)

func (c *condition) unary(isLive bool) number {
	switch t := c.take(); {
	case t.is("("):
		value := c.list(isLive)
		c.expect(")")
		return value
	case t.is("+"):
		return c.unary(isLive)
	case t.is("-"):
		return apply("-", number{}, c.unary(isLive))
	case t.is("~"):
		return apply("^", number{bits: -1}, c.unary(isLive))
	case t.is("!"):
		return truth(c.unary(isLive).bits == 0)
	case t.Kind == Identifier:
		c.checkUndefined(t)
		return number{}
	case t.Kind == Character:
		if value, cType, ok := CharacterValue(t.Text); ok {
			return number{value, cType != "int"}
		}
		c.unexpected(t)
	default:
		if parts := integerPattern.FindStringSubmatch(strings.ToLower(t.Text)); parts != nil {
			if n, err := strconv.ParseUint(parts[1], 0, 64); err == nil {
				return number{int64(n), n > math.MaxInt64 || strings.Contains(parts[2], "u")}
			}
		}
		c.unexpected(t)
	}
	return number{}
}

// checkUndefined refuses an identifier that gcc would not take for 0.
func (c *condition) checkUndefined(name Token) {
	if m := c.macros[name.Text]; m != nil && m.isOpaque {
		panic(diag.Errorf(name.Pos(), "the value of the system's macro %s is not built in", name.Text).WithHint("define it after the #include, or test another"))
	}
	if c.ahead.is("(") {
		panic(diag.Errorf(name.Pos(), "%s is not a macro with parameters", name.Text).WithHint("define it, or test for it with #ifdef first"))
	}
}
