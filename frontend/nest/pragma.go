// This file is the table of pragmas, and reads their arguments.

package nest

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"cgramap/frontend/ir"
	"cgramap/internal/diag"
)

type kind struct {
	name, usage string
	least, most int  // arguments
	joins       bool // it is about this loop and the next, so other statements may stand between it and them
	flattens    bool // the pragmas inside the loop go first
	apply       func(*transformer, site, directive) error
}

const (
	mostLoops   = 8 // that one pragma names
	largestSize = 1 << 20
)

var kinds = []kind{
	{name: "block", usage: "block(4, 4)", least: 1, most: mostLoops, apply: alone(func(t *transformer, s ir.Stmt, d directive) (ir.Block, error) {
		sizes, err := d.numbers(1)
		if err != nil {
			return nil, err
		}
		return t.block(s, sizes)
	})},
	{name: "interchange", usage: "interchange, or interchange(i, k, j)", most: mostLoops, apply: alone(func(t *transformer, s ir.Stmt, d directive) (ir.Block, error) {
		return t.interchange(s, d.args)
	})},
	{name: "skew", usage: "skew, or skew(2)", most: 1, apply: alone(withNumber(1, -largestSize, (*transformer).skew))},
	{name: "schedule", usage: "schedule(i + j, j)", least: 1, most: mostLoops, apply: alone(func(t *transformer, s ir.Stmt, d directive) (_ ir.Block, err error) {
		functions := make([]function, len(d.args))
		for i, arg := range d.args {
			if functions[i], err = parseFunction(arg); err != nil {
				return nil, err
			}
		}
		return t.schedule(s, functions)
	})},
	{name: "distribute", usage: "distribute", apply: alone(plain((*transformer).distribute))},
	{name: "fuse", usage: "fuse, or fuse(1)", most: 1, joins: true, apply: withNext(func(t *transformer, first, second ir.Stmt, d directive) (ir.Block, error) {
		shift, err := d.number(0, -largestSize)
		if err == nil {
			err = requireCounted(first)
		}
		if err != nil {
			return nil, err
		}
		return t.fuse(first, second, shift)
	})},
	{name: "together", usage: "together", joins: true, apply: withNext(func(t *transformer, first, second ir.Stmt, _ directive) (ir.Block, error) {
		return t.together(first, second)
	})},
	{name: "unroll", usage: "unroll 4, or unroll alone for all iterations", most: 1, apply: func(t *transformer, s site, d directive) error {
		factor, err := d.number(allIterations, 0)
		if err != nil {
			return err
		}
		unrolled, err := t.unroll(s.stmt(), factor)
		if err == nil {
			t.commit(s, 1, unrolled)
		}
		return err
	}},
	{name: "unroll_and_jam", usage: "unroll_and_jam(4)", least: 1, most: 1, apply: alone(withNumber(0, 1, (*transformer).jam))},
	{name: "split", usage: "split(4)", least: 1, most: 1, apply: alone(withNumber(0, 1, (*transformer).split))},
	{name: "flatten", usage: "flatten", flattens: true, apply: alone(plain((*transformer).flatten))},
	{name: "reuse", usage: "reuse", apply: alone(plain((*transformer).reuse))},
	{name: "specialize", usage: "specialize(n=32, m=8)", least: 1, most: 1 << 8, apply: alone(func(_ *transformer, s ir.Stmt, d directive) (ir.Block, error) {
		return specialize(s, d.args)
	})},
}

type onLoop func(*transformer, ir.Stmt, directive) (ir.Block, error)

// alone adapts a transformation of one counted loop.
func alone(transform onLoop) func(*transformer, site, directive) error {
	return func(t *transformer, s site, d directive) error {
		if err := requireCounted(s.stmt()); err != nil {
			return err
		}
		result, err := transform(t, s.stmt(), d)
		if err == nil {
			t.commit(s, 1, result)
		}
		return err
	}
}

func plain(transform func(*transformer, ir.Stmt) (ir.Block, error)) onLoop {
	return func(t *transformer, s ir.Stmt, _ directive) (ir.Block, error) { return transform(t, s) }
}

func withNumber(otherwise, least int64, transform func(*transformer, ir.Stmt, int64) (ir.Block, error)) onLoop {
	return func(t *transformer, s ir.Stmt, d directive) (ir.Block, error) {
		n, err := d.number(otherwise, least)
		if err != nil {
			return nil, err
		}
		return transform(t, s, n)
	}
}

func requireCounted(s ir.Stmt) error {
	if asCounted(s) != nil {
		return nil
	}
	loop, _ := loopIn(s)
	switch way := escapes(iteration(loop)).(type) {
	case nil:
	case *ir.Call:
		return fmt.Errorf("the loop calls %s at line %d, and that call was not inlined", way.Callee, way.Pos.Line)
	default:
		return fmt.Errorf("the loop may be left at line %d, so it is not a counted one", way.Position().Line)
	}
	return diag.Errorf(diag.Pos{}, "the loop at line %d is not a counted one", loop.Pos.Line).
		WithHint("it needs a counter of int or wider that moves by a constant step towards a limit which the loop does not change")
}

// directive is a pragma of ours.
type directive struct {
	kind *kind
	args []string
	on   int // the loop, counted from 1 in the text, from the one below the pragma on
}

var (
	ourPragma = regexp.MustCompile(`(?i)^(?:(?:cgra|hlt)\b\s*(\w*)|(unroll)\b)\s*(.*)$`)
	onClause  = regexp.MustCompile(`(?i)\s*\bon\s*\(([^()]*)\)$`)
)

func isOurs(p *ir.Pragma) bool { return ourPragma.MatchString(p.Text) }

func joinsLoops(p *ir.Pragma) bool {
	d, err := parse(p)
	return err == nil && d.kind.joins
}

func parse(p *ir.Pragma) (directive, error) {
	parts := ourPragma.FindStringSubmatch(p.Text)
	if parts == nil {
		return directive{}, errors.New("it is another tool's")
	}
	name, rest := strings.ToLower(parts[1]+parts[2]), parts[3]
	var names []string
	for _, k := range kinds {
		names = append(names, k.name)
	}
	i := slices.Index(names, name)
	if i < 0 {
		return directive{}, diag.Errorf(diag.Pos{}, "there is no transformation %q", name).WithHint("%s", diag.Suggest(name, names))
	}
	d := directive{kind: &kinds[i], on: 1}
	if clause := onClause.FindStringSubmatch(rest); clause != nil {
		on, err := wholeNumber(clause[1], 1)
		if err != nil {
			return d, err
		}
		d.on, rest = int(on), strings.TrimSuffix(rest, clause[0])
	}
	if d.args = ir.PragmaArguments(rest); !strings.HasPrefix(rest, "(") && d.kind.most == 1 && rest != "" {
		d.args = []string{rest} // as in: unroll n / 2, which is then refused as a whole
	}
	if len(d.args) < d.kind.least || len(d.args) > d.kind.most {
		return d, diag.Errorf(diag.Pos{}, "%s does not take %s", name, diag.Count(len(d.args), "argument")).WithHint("write it as %s", d.kind.usage)
	}
	return d, nil
}

func wholeNumber(text string, least int64) (int64, error) {
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil || n < least || n > largestSize {
		return 0, fmt.Errorf("%s is not a constant from %d to %d", text, least, largestSize)
	}
	return n, nil
}

func (d directive) numbers(least int64) (numbers []int64, err error) {
	numbers = make([]int64, len(d.args))
	for i := 0; i < len(numbers) && err == nil; i++ {
		numbers[i], err = wholeNumber(d.args[i], least)
	}
	return numbers, err
}

func (d directive) number(otherwise, least int64) (int64, error) {
	numbers, err := d.numbers(least)
	return append(numbers, otherwise)[0], err
}

func list(names []string) string { return strings.Join(names, ", ") }

// plainName makes a field path fit to start a new name.
func plainName(path string) string { return strings.ReplaceAll(path, ".", "_") }
