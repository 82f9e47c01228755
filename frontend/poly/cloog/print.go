package cloog

import (
	"cmp"
	"fmt"
	"strings"

	"cgramap/frontend/poly/scan"
)

// helper is a function that printed code may call.
type helper int

const (
	floor helper = iota
	ceiling
	least
	greatest
)

var helpers = [...]struct{ name, result string }{
	floor:    {"scan_floor", "a / b - (a % b < 0)"},
	ceiling:  {"scan_ceil", "a / b + (a % b > 0)"},
	least:    {"scan_min", "a < b ? a : b"},
	greatest: {"scan_max", "a > b ? a : b"},
}

type printer struct {
	strings.Builder
	names []string
	used  []bool // by variable
	calls [len(helpers)]bool
}

// C prints a file's loops as a function named scan, with the helpers that it needs.
func (f *File) C(code []scan.Node) string {
	p := &printer{names: f.names, used: make([]bool, len(f.names))}
	p.nodes(code, "  ")
	var out strings.Builder
	for i, h := range helpers {
		if p.calls[i] {
			fmt.Fprintf(&out, "static inline long %s(long a, long b) { return %s; }\n", h.name, h.result)
		}
	}
	var parameters, tooLarge, known []string
	start, most := "", f.largestParameter(code)
	for v := 1; v <= f.Parameters; v++ {
		if parameters = append(parameters, "long "+f.names[v]); !p.used[v] {
			start += "  (void)" + f.names[v] + ";\n"
		} else {
			tooLarge = append(tooLarge, fmt.Sprintf("%s < -%#xL || %[1]s > %#[2]xL", f.names[v], most))
		}
	}
	if len(tooLarge) > 0 {
		out.WriteString("void abort(void);\n")
		start += fmt.Sprintf("  if (%s) abort(); /* a long could overflow */\n", strings.Join(tooLarge, " ||\n      "))
	}
	if out.Len() > 0 {
		out.WriteString("\n")
	}
	for _, a := range f.Context.Zero {
		known = append(known, p.condition(scan.Condition{Test: scan.Zero, Value: scan.Sum{Affine: a}}))
	}
	for _, a := range f.Context.NonNegative {
		known = append(known, p.condition(scan.Condition{Test: scan.NonNegative, Value: scan.Sum{Affine: a}}))
	}
	if len(known) > 0 {
		fmt.Fprintf(&out, "/* Assumes %s. */\n", strings.Join(known, " && "))
	}
	fmt.Fprintf(&out, "void scan(%s) {\n%s%s}\n", cmp.Or(strings.Join(parameters, ", "), "void"), start, p.String())
	return out.String()
}

// nodes prints braces around every body, since a macro may be several statements.
func (p *printer) nodes(code []scan.Node, indent string) {
	for _, node := range code {
		var body []scan.Node
		switch node := node.(type) {
		case *scan.Call:
			var arguments []string
			for _, e := range node.Iterators {
				arguments = append(arguments, p.argument(e))
			}
			fmt.Fprintf(p, "%sS%d(%s);\n", indent, node.Statement+1, strings.Join(arguments, ", "))
			continue
		case *scan.Guard:
			var conditions []string
			for _, c := range node.Conditions {
				conditions = append(conditions, p.condition(c))
			}
			fmt.Fprintf(p, "%sif (%s) {\n", indent, strings.Join(conditions, " && "))
			body = node.Body
		case *scan.Loop:
			step := "++"
			if node.Step > 1 {
				step = fmt.Sprintf(" += %d", node.Step)
			}
			fmt.Fprintf(p, "%sfor (long %s = %s; %[2]s <= %[4]s; %[2]s%[5]s) {\n", indent, p.names[node.Var], p.expr(node.Lower), p.expr(node.Upper), step)
			body = node.Body
		}
		p.nodes(body, indent+"  ")
		p.WriteString(indent + "}\n")
	}
}

// argument is safe in a macro that does not put parentheses around it, and has the type long.
func (p *printer) argument(e scan.Expr) string {
	if sum, isSum := e.(scan.Sum); isSum && len(sum.Terms) == 0 && sum.Affine.IsConstant() {
		return enclosed(p.expr(e) + "L")
	}
	return enclosed(p.expr(e))
}

// enclosed puts parentheses around an expression, unless it is a name, a number or one call.
func enclosed(text string) string {
	depth := 0
	for _, c := range text {
		switch {
		case c == '(':
			depth++
		case c == ')':
			depth--
		case depth == 0 && strings.ContainsRune(" -*", c):
			return "(" + text + ")"
		}
	}
	return text
}

func (p *printer) call(h helper, a, b string) string {
	p.calls[h] = true
	return fmt.Sprintf("%s(%s, %s)", helpers[h].name, a, b)
}

func (p *printer) fold(h helper, values []scan.Expr) string {
	if len(values) == 1 {
		return p.expr(values[0])
	}
	half := (len(values) + 1) / 2
	return p.call(h, p.fold(h, values[:half]), p.fold(h, values[half:]))
}

func (p *printer) expr(e scan.Expr) string {
	switch e := e.(type) {
	case scan.Min:
		return p.fold(least, e)
	case scan.Max:
		return p.fold(greatest, e)
	case scan.Quotient:
		dividend, divisor := p.expr(e.Dividend), fmt.Sprint(e.Divisor)
		switch {
		case e.Rounding == scan.Ceiling:
			return p.call(ceiling, dividend, divisor)
		case e.Rounding == scan.Floor && !e.NonNegative:
			return p.call(floor, dividend, divisor)
		}
		return enclosed(dividend) + " / " + divisor
	}
	terms, constant := p.terms(e)
	return sum(terms, 1, constant)
}

// term is a multiple of a printed operand.
type term struct {
	factor  int64
	operand string
}

// terms takes an expression apart, with the innermost variable first.
func (p *printer) terms(e scan.Expr) (terms []term, constant int64) {
	s, isSum := e.(scan.Sum)
	if !isSum {
		s = scan.Sum{Terms: []scan.Term{{Factor: 1, Value: e}}}
	}
	for _, t := range s.Terms {
		terms = append(terms, term{t.Factor, enclosed(p.expr(t.Value))})
	}
	for v := s.Affine.Last(); v > 0; v-- {
		if s.Affine[v] != 0 {
			terms, p.used[v] = append(terms, term{s.Affine[v], p.names[v]}), true
		}
	}
	return terms, s.Affine.At(0)
}

// sum prints sign times the terms, plus a constant. What is added comes before what is subtracted.
func sum(terms []term, sign, constant int64) string {
	var added, subtracted []string
	for _, t := range terms {
		text := t.operand
		if size := max(t.factor, -t.factor); size != 1 {
			text = fmt.Sprintf("%d*%s", size, text)
		}
		if sign*t.factor > 0 {
			added = append(added, text)
		} else {
			subtracted = append(subtracted, text)
		}
	}
	if constant < 0 {
		subtracted = append(subtracted, fmt.Sprint(-constant))
	} else if constant > 0 || len(terms) == 0 {
		added = append(added, fmt.Sprint(constant))
	}
	if len(added) == 0 {
		return "-" + strings.Join(subtracted, " - ")
	}
	return strings.Join(append([]string{strings.Join(added, " + ")}, subtracted...), " - ")
}

// condition prints a comparison with its first term alone on the left.
func (p *printer) condition(c scan.Condition) string {
	if c.Test == scan.Divisible {
		return fmt.Sprintf("%s %% %d == 0", enclosed(p.expr(c.Value)), c.Modulus)
	}
	terms, constant := p.terms(c.Value)
	left, sign, relation := terms[:min(1, len(terms))], int64(1), ">="
	if len(left) > 0 && left[0].factor < 0 {
		sign, relation = -1, "<="
	}
	if c.Test == scan.Zero {
		relation = "=="
	}
	return sum(left, sign, 0) + " " + relation + " " + sum(terms[len(left):], -sign, -sign*constant)
}
