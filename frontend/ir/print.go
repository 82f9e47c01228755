// This file writes the text form, which parse.go reads back.

package ir

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cgramap/frontend/ir/fieldpath"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// The first line of the text form is Magic and Version. Version 2 only adds to version 1, so one parser reads both.
const (
	Magic   = "cgramap-ir"
	Version = 2
)

// namesakeMark and a number tell apart the variables of one name. The parser drops them, so a pass can look names up.
const namesakeMark = "~"

// deepestIndent keeps the text of a long chain of else and if in proportion to it.
const deepestIndent = 40

var storageWords = [...]string{Local: "local", Parameter: "", Global: "global", Static: "private"}

// String returns the text form, which Parse reads back.
func (p *Program) String() string {
	w := &printer{}
	w.line("%s %d", Magic, Version)
	if p.Entry != "" {
		w.line("entry %s", p.Entry)
	}
	w.natural = naturalMembers(p.Globals)
	for _, global := range p.Globals {
		w.line("%s", w.declaration(global))
	}
	for _, f := range p.Funcs {
		w.function(f)
	}
	return w.text.String()
}

// Describe returns an expression in the text form, for messages.
func Describe(e Expr) string { return (&printer{}).expr(e) }

type printer struct {
	text    strings.Builder
	depth   int
	file    string // that of the last position printed
	vars    map[*Var]string
	labels  map[*Label]string
	natural map[*Array][]Member // of the list of arrays that is being declared
}

func (w *printer) line(format string, args ...any) {
	w.text.WriteString(strings.Repeat("  ", min(w.depth, deepestIndent)))
	fmt.Fprintf(&w.text, format+"\n", args...)
}

func (w *printer) at(pos diag.Pos) string {
	file := ""
	if pos.File != w.file {
		w.file, file = pos.File, strconv.Quote(pos.File)
	}
	return fmt.Sprintf("@%s%d:%d", file, pos.Line, pos.Column)
}

func (e Elem) String() string {
	if e.Bool {
		return "bool"
	}
	if e.Function.Signature != "" {
		return e.Function.String()
	}
	if e.Pointer {
		return "ptr"
	}
	return e.Scalar.String()
}

// Subscripted returns the array's name with a subscript for each dimension where C has it: p[i].pos[j].
func Subscripted(a *Array, subscript func(dim int) string) string {
	var b strings.Builder
	dim := 0
	for fields, name := range fieldpath.Of(a.Name) {
		if fields > 0 {
			b.WriteByte('.')
		}
		b.WriteString(name)
		for ; dim < len(a.Dims) && a.Dims[dim].Fields == fields; dim++ {
			b.WriteString("[" + subscript(dim) + "]")
		}
	}
	return b.String()
}

func (w *printer) declaration(a *Array) string {
	text := Subscripted(a, func(dim int) string {
		if a.Dims[dim].Len == nil {
			return "?"
		}
		return w.expr(a.Dims[dim].Len)
	})

	text = strings.TrimSpace(storageWords[a.Storage] + " " + text + " ")
	if a.ReadOnly {
		text += " const"
	}
	if a.Restrict {
		text += " restrict"
	}
	if a.Lasts {
		text += " static"
	}
	text += " " + a.String()
	if a.Members != nil && !slices.Equal(a.Members, w.natural[a]) {
		text += " at (" + join(a.Members, func(m Member) string { return fmt.Sprint(m.Offset, " of ", m.Of) }) + ")"
	}
	text += w.overlays(a.Overlays)
	if a.Init != nil {
		text += " = {" + join(a.Init, a.Scalar.Format) + "}"
	}
	if a.Overwritten {
		text += " overwritten"
	}
	return text
}

func join[T any](items []T, format func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = format(item)
	}
	return strings.Join(texts, ", ")
}

func (w *printer) function(f *Func) {
	w.vars, w.labels = map[*Var]string{}, map[*Label]string{}
	namesakes, labelNames := map[string]int{}, Names{}
	vars := f.Vars()
	for _, v := range vars {
		w.vars[v] = v.Name
		if namesakes[v.Name]++; namesakes[v.Name] > 1 {
			w.vars[v] += fmt.Sprint(namesakeMark, namesakes[v.Name])
		}
	}
	for s := range f.Body.All() {
		if place := LabelPlace(s); place != nil && w.labels[*place] == "" {
			w.labels[*place] = labelNames.Fresh((*place).Name)
		}
	}
	declared := map[*Var]bool{}
	declare := func(v *Var) string {
		declared[v] = true
		return w.vars[v] + " " + v.String() + w.overlays(v.Overlays)
	}
	w.natural = naturalMembers(f.ParamLeaves())
	params := join(f.Params, func(p Param) string {
		switch {
		case p.Array != nil:
			return w.declaration(p.Array) + passedText(p.Passed, p.Array.Scalar)
		case p.Default != nil:
			return declare(p.Var) + " = " + p.Var.Scalar.Format(p.Default.Word)
		}
		return declare(p.Var)
	})
	keyword := "func"
	if f.Static {
		keyword = "static func"
	}
	w.line("\n%s %s(%s) (%s) %s {", keyword, f.Name, params, join(f.Results, declare), w.at(f.Pos))
	w.pointers(f.Pointers)
	w.natural = naturalMembers(f.Locals)
	for _, local := range f.Locals {
		w.line("  %s", w.declaration(local))
	}
	for _, a := range f.Device {
		if a.Banks > 0 {
			w.line("  device %s bank (%d of %d)", a.Name, a.Bank, a.Banks)
		} else {
			w.line("  device %s", a.Name)
		}
	}
	for _, v := range vars {
		if !declared[v] {
			w.line("  var %s", declare(v))
		}
	}
	w.block(f.Body)
	w.line("}")
}

func (w *printer) block(b Block) {
	w.depth++
	for _, s := range b {
		w.statement(s)
	}
	w.depth--
}

// compound prints a statement's blocks. The second one follows a keyword, and is left out if empty.
func (w *printer) compound(head string, first Block, keyword string, second Block) {
	w.line("%s {", head)
	w.block(first)
	if len(second) > 0 {
		w.line("} %s {", keyword)
		w.block(second)
	}
	w.line("}")
}

func (w *printer) statement(s Stmt) {
	at := w.at(s.Position())
	switch s := s.(type) {
	case *Assign:
		w.line("%s = %s %s", w.expr(s.Var), w.expr(s.Value), at)
	case *Store:
		w.line("%s = %s %s", w.access(s.Access), w.expr(s.Value), at)
	case *If:
		w.compound(fmt.Sprintf("if %s %s", w.expr(s.Cond), at), s.Then, "else", s.Else)
	case *Loop:
		w.compound(fmt.Sprintf("loop %s while %s %s%s", w.labels[s.Label], w.expr(s.Cond), at, w.promises(s)), s.WrittenBody(), "next", s.Next)
	case *Scope:
		w.compound(fmt.Sprintf("scope %s %s", w.labels[s.Label], at), s.Body, "", nil)
	case *Unchecked:
		w.compound("unchecked "+at, s.Body, "", nil)
	case *Break:
		w.line("break %s %s", w.labels[s.Label], at)
	case *Continue:
		w.line("continue %s %s", w.labels[s.Label], at)
	case *Return:
		w.line("return %s", at)
	case *Trap:
		keyword := "trap"
		if s.IsOverflow {
			keyword = "overflow"
		}
		w.line("%s %q %s", keyword, s.Message, at)
	case *Pragma:
		w.line("pragma %q %s", s.Text, at)
	case *Call:
		w.line("call %s(%s) (%s) %s", s.Callee, join(s.Args, w.argument), join(s.Results, func(v *Var) string { return w.expr(v) }), at)
	case *Launch:
		liveIns := join(s.LiveIns, func(in LiveIn) string { return in.Name + " = " + w.expr(in.Value) })
		outputs := join(s.Outputs, func(out Output) string { return w.expr(out.Var) + " = " + out.Name })
		w.line("launch %d trips %s in (%s) out (%s) %s", s.Loop, w.expr(s.Trips), liveIns, outputs, at)
	case *Transfer:
		keyword := "copyin"
		if s.Out {
			keyword = "copyout"
		}
		w.line("%s %s%s %s", keyword, s.Array.Name, w.bounds(s.Range), at)
	case *Place:
		w.line("place %s%s at %s %s", s.Array.Name, w.bounds(s.Range), w.expr(s.Address), at)
	case *Move:
		w.line("%s %s", w.move(s), at)
	case *Await:
		if s.ByArray {
			at = "array " + at
		}
		w.line("await %s", at)
	case *Guard:
		aliases := join(s.Aliases, func(a Alias) string { return fmt.Sprintf("%s = &%s[%d]", a.Array.Name, a.Target.Name, a.Offset) })
		if len(s.Needs) > 0 {
			at = fmt.Sprintf("needs (%s) %s", join(s.Needs, func(n Need) string { return fmt.Sprintf("%s else %q", w.expr(n.Condition), n.Otherwise) }), at)
		}
		w.compound(fmt.Sprintf("guard (%s) (%s) %s", join(s.Spans, w.span), aliases, at), s.Body, "", nil)
	}
}

func passedText(p *Passed, t opgraph.Type) string {
	switch {
	case p == nil:
		return ""
	case p.Target != "":
		return fmt.Sprintf(" passed &%s[%d]", p.Target, p.Offset)
	case p.Init != nil:
		return fmt.Sprintf(" passed %d = {%s}", p.Elements, join(p.Init, t.Format))
	}
	return fmt.Sprintf(" passed %d", p.Elements)
}

func (w *printer) bounds(r Range) string {
	if r.First == nil {
		return ""
	}
	return fmt.Sprintf(" (%s, %s)", w.expr(r.First), w.expr(r.End))
}

func (w *printer) span(s Span) string {
	text := "reads "
	if s.Writes {
		text = "writes "
	}
	if s.Rewrites {
		text = "whole " + text
	}
	if s.Copied {
		text = "copied " + text
	}
	return text + s.Array.Name + w.bounds(s.Range)
}

func (w *printer) argument(arg Arg) string {
	if arg.Array != nil {
		return fmt.Sprintf("&%s[%s]", arg.Array.reference(), w.expr(arg.Value))
	}
	return w.expr(arg.Value)
}

func (w *printer) access(a Access) string { return w.expr(&Load{Access: a}) }

func (w *printer) expr(e Expr) string { return string(w.appendExpr(nil, e)) }

func (w *printer) appendExpr(text []byte, e Expr) []byte {
	switch e := e.(type) {
	case *Const:
		if e.Scalar == opgraph.I32 {
			return append(text, e.Scalar.Format(e.Word)...)
		}
		return fmt.Appendf(text, "%s(%s)", e.Scalar, e.Scalar.Format(e.Word))
	case *Var:
		return append(text, cmp.Or(w.vars[e], e.Name)...)
	case *Load:
		if e.Packed {
			return fmt.Appendf(text, "packed(%s)", w.access(e.Access))
		}
		return append(w.appendList(append(text, e.Array.reference()+"["...), e.Index), ']')
	case *Origin:
		return fmt.Appendf(text, "origin(%s)", e.Array.reference())
	case *Op:
		return append(w.appendList(fmt.Appendf(text, "%s.%s(", e.Code, e.Form.Type), e.Args), ')')
	}
	return append(text, '?')
}

func (w *printer) appendList(text []byte, list []Expr) []byte {
	for i, e := range list {
		if i > 0 {
			text = append(text, ", "...)
		}
		text = w.appendExpr(text, e)
	}
	return text
}
