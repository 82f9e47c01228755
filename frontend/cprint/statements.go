package cprint

import (
	"slices"
	"strings"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// targets are the places that the jumps of a loop or scope go to. Each gets its label when a goto first needs it.
type targets struct {
	end, next   string
	canContinue bool // C's continue runs the loop's Next
}

func (f *function) statements(b ir.Block) {
	for i := 0; i < len(b); i++ {
		if assign := f.returnedAt(b, i); assign != nil && (f.result == "" || i+1 < len(b)) {
			f.line("return %s;", f.valueOf(assign))
			i++
		} else if pragmas, loop := loopStartedBy(b[i:]); loop != nil {
			start := b[i].(*ir.Assign)
			if f.vars[start.Var] == "" && f.lastUse[start.Var] > f.end[loop] {
				f.line("%s;", f.declare(start.Var))
			}
			f.statements(pragmas)
			f.loopStatement(loop, start)
			i += len(pragmas) + 1
		} else {
			f.statement(b[i])
		}
	}
}

// loopStartedBy returns the for loop whose counter b's first statement sets, and the pragmas between the two.
func loopStartedBy(b ir.Block) (pragmas ir.Block, loop *ir.Loop) {
	start, ok := b[0].(*ir.Assign)
	if !ok {
		return nil, nil
	}
	at := 1 + slices.IndexFunc(b[1:], func(s ir.Stmt) bool { _, isPragma := s.(*ir.Pragma); return !isPragma })
	loop, ok = b[at].(*ir.Loop)
	if !ok || !fitsHead(loop.Next) || !slices.Contains(loop.Next.Assigned(), start.Var) {
		return nil, nil
	}
	return b[1:at], loop
}

// fitsHead reports whether statements can be the third part of a for loop's head.
func fitsHead(b ir.Block) bool {
	return !slices.ContainsFunc(b, func(s ir.Stmt) bool {
		_, assigns := s.(*ir.Assign)
		_, stores := s.(*ir.Store)
		return !assigns && !stores
	})
}

// inside prints what lies between two braces.
func (f *function) inside(step func()) {
	defer f.names.open()()
	f.depth++
	step()
	f.depth--
}

func (f *function) block(b ir.Block) { f.inside(func() { f.statements(b) }) }

func (f *function) statement(s ir.Stmt) {
	switch s := s.(type) {
	case *ir.Assign, *ir.Store:
		f.line("%s;", f.assignment(s))
	case *ir.If:
		f.branch("if", s)
	case *ir.Guard:
		f.guard(s)
	case *ir.Loop:
		f.loopStatement(s, nil)
	case *ir.Scope:
		to := &targets{}
		f.jumps[s.Label] = to
		f.statements(s.Body)
		f.label(to.end)
	case *ir.Break:
		to := f.jumps[s.Label]
		f.jump("break", to == f.loop, &to.end, s.Label.Name+"_end")
	case *ir.Continue:
		to := f.jumps[s.Label]
		f.jump("continue", to == f.loop && to.canContinue, &to.next, s.Label.Name+"_next")
	case *ir.Return:
		f.line("%s;", strings.TrimSpace("return "+f.result))
	case *ir.Call:
		f.call(s)
	case *ir.Trap:
		stop := "__builtin_abort"
		if f.firmware != nil {
			stop = "CGRA_TRAP"
		}
		f.line("%s(); // %q", stop, s.Message)
	case *ir.Pragma:
		if f.firmware == nil {
			f.line("#pragma %s", strings.TrimRight(strings.Join(strings.Fields(s.Text), " "), `\ `))
		}
	}
}

func (f *function) jump(keyword string, suffices bool, label *string, stem string) {
	if suffices {
		f.line("%s;", keyword)
		return
	}
	if *label == "" {
		*label = f.labels.Fresh(strings.ReplaceAll(stem, ".", "_")) + f.names.suffix
	}
	f.line("goto %s;", *label)
}

func (f *function) label(name string) {
	if name != "" {
		f.depth--
		f.line("%s:;", name)
		f.depth++
	}
}

func (f *function) branch(keyword string, s *ir.If) {
	f.line("%s (%s) {", keyword, f.expr(s.Cond).text)
	f.block(s.Then)
	if len(s.Else) == 1 {
		if chained, ok := s.Else[0].(*ir.If); ok {
			f.branch("} else if", chained)
			return
		}
	}
	if len(s.Else) > 0 {
		f.line("} else {")
		f.block(s.Else)
	}
	f.line("}")
}

// loopStatement prints a loop, with the assignment that sets its counter unless that is nil.
func (f *function) loopStatement(s *ir.Loop, start *ir.Assign) {
	to, outer, closeScope := &targets{canContinue: true}, f.loop, f.names.open()
	f.jumps[s.Label], f.loop = to, to
	var next ir.Block
	repeat := testAtEnd(s)
	switch {
	case repeat != nil:
		f.line("do {")
	case len(s.Next) > 0 && fitsHead(s.Next):
		f.line("for (%s) {", f.forHead(s, start))
	default:
		next, to.canContinue = s.Next, len(s.Next) == 0
		f.line("while (%s) {", f.expr(s.Cond).text)
	}
	f.inside(func() {
		f.statements(f.promises(s))
		f.statements(s.WrittenBody())
		f.label(to.next)
		f.statements(next)
	})
	if repeat != nil {
		f.line("} while (%s);", f.expr(repeat).text)
	} else {
		f.line("}")
	}
	closeScope()
	f.loop = outer
	f.label(to.end)
}

func (f *function) forHead(s *ir.Loop, start *ir.Assign) string {
	first := ""
	if start != nil {
		first = f.assignment(start)
	}
	var steps []string
	for _, step := range s.Next {
		steps = append(steps, f.assignment(step))
	}
	return first + "; " + f.expr(s.Cond).text + "; " + strings.Join(steps, ", ")
}

// testAtEnd returns the condition on which a do loop repeats, or nil if s is not one.
func testAtEnd(s *ir.Loop) ir.Expr {
	if !ir.IsInt(s.Cond, 1) || len(s.Next) != 1 {
		return nil
	}
	if test, ok := s.Next[0].(*ir.If); ok && len(test.Then) == 1 && len(test.Else) == 0 {
		if leave, ok := test.Then[0].(*ir.Break); ok && leave.Label == s.Label {
			return ir.Not(test.Cond)
		}
	}
	return nil
}

// assignment returns an Assign or a Store without its semicolon, as += or ++ where that says the same.
func (f *function) assignment(s ir.Stmt) string {
	var old, value ir.Expr
	var target string
	switch s := s.(type) {
	case *ir.Assign:
		if f.vars[s.Var] == "" || s.Var.Pointer {
			value := f.valueOf(s)
			return f.target(s.Var) + " = " + value
		}
		old, value, target = s.Var, s.Value, f.vars[s.Var]
	case *ir.Store:
		if f.isReal(s.Array) {
			return f.storePointer(s)
		}
		old, value, target = &ir.Load{Access: s.Access}, s.Value, f.element(s.Access)
	}
	op, ok := value.(*ir.Op)
	if !ok || !compounds(op) || f.mayBeUndefined(op) || !ir.Equal(op.Args[0], old) {
		return target + " = " + f.expr(value).text
	}
	symbol := op.Code.C().Operator
	if (op.Code == opgraph.Add || op.Code == opgraph.Sub) && ir.IsInt(op.Args[1], 1) {
		return target + symbol + symbol
	}
	return target + " " + symbol + "= " + f.expr(op.Args[1]).text
}
