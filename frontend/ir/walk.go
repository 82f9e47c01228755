// This file visits, copies and rewrites statements. It alone knows where each kind keeps its blocks, expressions, variables and arrays.

package ir

import (
	"fmt"
	"iter"
	"slices"
)

// Blocks returns the places of the blocks directly inside s.
func Blocks(s Stmt) []*Block {
	switch s := s.(type) {
	case *If:
		return []*Block{&s.Then, &s.Else}
	case *Loop:
		return []*Block{&s.Body, &s.Next}
	case *For:
		return []*Block{&s.Body}
	case *Scope:
		return []*Block{&s.Body}
	case *Unchecked:
		return []*Block{&s.Body}
	case *Guard:
		return []*Block{&s.Body}
	}
	return nil
}

// Exprs returns the places of the expressions that s itself evaluates.
func Exprs(s Stmt) []*Expr {
	var places []*Expr
	switch s := s.(type) {
	case *Assign:
		places = append(places, &s.Value)
	case *Store:
		for i := range s.Index {
			places = append(places, &s.Index[i])
		}
		places = append(places, &s.Value)
	case *If:
		places = append(places, &s.Cond)
	case *Loop:
		places = append(places, &s.Cond)
	case *For:
		places = append(places, &s.Start, &s.Limit)
		if s.Test != nil {
			places = append(places, &s.Test)
		}
	case *Call:
		for i := range s.Args {
			places = append(places, &s.Args[i].Value)
		}
	case *Launch:
		places = append(places, &s.Trips)
		for i := range s.LiveIns {
			places = append(places, &s.LiveIns[i].Value)
		}
	case *Transfer:
		places = s.places()
	case *Place:
		places = append(s.places(), &s.Address)
	case *Move:
		places = s.places()
	case *Guard:
		for i := range s.Spans {
			places = append(places, s.Spans[i].places()...)
		}
		for i := range s.Needs {
			places = append(places, &s.Needs[i].Condition)
		}
	}
	return places
}

// Targets returns the places of the variables that s itself assigns.
func Targets(s Stmt) []**Var {
	var places []**Var
	switch s := s.(type) {
	case *Assign:
		places = append(places, &s.Var)
	case *For:
		places = append(places, &s.Counter)
	case *Call:
		for i := range s.Results {
			places = append(places, &s.Results[i])
		}
	case *Launch:
		for i := range s.Outputs {
			places = append(places, &s.Outputs[i].Var)
		}
	}
	return places
}

// ArrayPlaces returns the places of the arrays that s itself names outside its expressions.
func ArrayPlaces(s Stmt) []**Array {
	var places []**Array
	switch s := s.(type) {
	case *Store:
		places = append(places, &s.Array)
	case *Transfer:
		places = append(places, &s.Array)
	case *Place:
		places = append(places, &s.Array)
	case *Move:
		places = append(places, &s.Array)
	case *Guard:
		for i := range s.Spans {
			places = append(places, &s.Spans[i].Array)
		}
		for i := range s.Aliases {
			places = append(places, &s.Aliases[i].Array, &s.Aliases[i].Target)
		}
	case *Call:
		for i := range s.Args {
			if s.Args[i].Array != nil {
				places = append(places, &s.Args[i].Array)
			}
		}
	}
	return places
}

// LabelPlace returns the place of the label that s has or jumps to, or nil.
func LabelPlace(s Stmt) **Label {
	switch s := s.(type) {
	case *Loop:
		return &s.Label
	case *Scope:
		return &s.Label
	case *Break:
		return &s.Label
	case *Continue:
		return &s.Label
	}
	return nil
}

// All yields every statement of b at any depth, each before those inside it.
func (b Block) All() iter.Seq[Stmt] {
	return func(yield func(Stmt) bool) { b.walk(yield) }
}

// Count returns how many statements All yields.
func (b Block) Count() (statements int) {
	for range b.All() {
		statements++
	}
	return statements
}

func (b Block) walk(yield func(Stmt) bool) bool {
	for _, s := range b {
		if !yield(s) {
			return false
		}
		for _, inner := range Blocks(s) {
			if !inner.walk(yield) {
				return false
			}
		}
	}
	return true
}

// Find yields the statements of type S in b, at any depth.
func Find[S Stmt](b Block) iter.Seq[S] {
	return func(yield func(S) bool) {
		for s := range b.All() {
			if found, ok := s.(S); ok && !yield(found) {
				return
			}
		}
	}
}

// Has reports whether b holds a statement of type S at any depth.
func Has[S Stmt](b Block) bool {
	for range Find[S](b) {
		return true
	}
	return false
}

// Rewrite replaces each statement of b, inner ones first, with what replace returns for it.
func (b Block) Rewrite(replace func(Stmt) Block) Block {
	var result Block
	for _, s := range b {
		for _, inner := range Blocks(s) {
			*inner = inner.Rewrite(replace)
		}
		result = append(result, replace(s)...)
	}
	return result
}

// Inspect calls visit on every expression in b and on everything inside them.
func (b Block) Inspect(visit func(Expr)) {
	for s := range b.All() {
		for _, e := range Exprs(s) {
			Inspect(*e, visit)
		}
	}
}

// MapExprs applies Map to every expression in b.
func (b Block) MapExprs(replace func(Expr) Expr) {
	for s := range b.All() {
		for _, e := range Exprs(s) {
			*e = Map(*e, replace)
		}
	}
}

// Assigned returns the variables that b assigns, each once, in order of appearance.
func (b Block) Assigned() []*Var {
	var vars distinct[*Var]
	for s := range b.All() {
		for _, target := range Targets(s) {
			vars.add(*target)
		}
	}
	return vars.list
}

// Vars returns the function's variables, each once: parameters, results, and the rest in order of appearance.
func (f *Func) Vars() []*Var {
	var vars distinct[*Var]
	for _, p := range f.Params {
		if p.Var != nil {
			vars.add(p.Var)
		}
	}
	for _, v := range slices.Concat(f.Results, f.Body.Assigned()) {
		vars.add(v)
	}
	f.Body.Inspect(func(e Expr) {
		if v, ok := e.(*Var); ok {
			vars.add(v)
		}
	})
	return vars.list
}

// Arrays returns the arrays that b names, each once.
func (b Block) Arrays() []*Array {
	var arrays distinct[*Array]
	b.Inspect(func(e Expr) {
		switch e := e.(type) {
		case *Load:
			arrays.add(e.Array)
		case *Origin:
			arrays.add(e.Array)
		}
	})
	for s := range b.All() {
		for _, place := range ArrayPlaces(s) {
			arrays.add(*place)
		}
	}
	return arrays.list
}

// ReplaceArrays makes b name other arrays, of the same type and shape.
func ReplaceArrays(b Block, replacements map[*Array]*Array) {
	RedirectPromises(b, func(a *Array) *Array { return replacements[a] })
	b.MapExprs(func(e Expr) Expr {
		if load, ok := e.(*Load); ok && replacements[load.Array] != nil {
			return load.With(replacements[load.Array], load.Index)
		}
		if origin, ok := e.(*Origin); ok && replacements[origin.Array] != nil {
			return &Origin{replacements[origin.Array]}
		}
		return e
	})
	for s := range b.All() {
		for _, place := range ArrayPlaces(s) {
			if replacement := replacements[*place]; replacement != nil {
				*place = replacement
			}
		}
	}
}

// JumpsTo reports whether a Break or Continue in b names the label.
func JumpsTo(b Block, label *Label) bool {
	for s := range b.All() {
		if IsJump(s) && LabelPlace(s) != nil && *LabelPlace(s) == label {
			return true
		}
	}
	return false
}

// IsJump reports whether control never passes from s to the next statement.
func IsJump(s Stmt) bool {
	switch s.(type) {
	case *Break, *Continue, *Return, *Trap:
		return true
	}
	return false
}

// Clone returns a copy of the statements, with the same variables, arrays and labels.
func (b Block) Clone() Block {
	c := make(Block, len(b))
	for i, s := range b {
		c[i] = shallowCopy(s)
		for _, inner := range Blocks(c[i]) {
			*inner = inner.Clone()
		}
	}
	return c
}

// Duplicate returns a copy of the statements whose loops and scopes have labels of their own.
func (b Block) Duplicate() Block {
	b = b.Clone()
	b.RenameLabels()
	return b
}

// RenameLabels gives the loops and scopes in b new labels.
func (b Block) RenameLabels() {
	fresh := map[*Label]*Label{}
	for s := range b.All() {
		place := LabelPlace(s)
		if place != nil && !IsJump(s) {
			fresh[*place] = new(**place)
		}
		if place != nil && fresh[*place] != nil {
			*place = fresh[*place]
		}
	}
}

func copyOf[T any](p *T) *T { return new(*p) }

func shallowCopy(s Stmt) Stmt {
	switch s := s.(type) {
	case *Assign:
		return copyOf(s)
	case *Store:
		return &Store{s.At, Access{s.Array, slices.Clone(s.Index)}, s.Value, s.MayBeOutside}
	case *If:
		return copyOf(s)
	case *Loop:
		return copyOf(s)
	case *For:
		return copyOf(s)
	case *Scope:
		return copyOf(s)
	case *Break:
		return copyOf(s)
	case *Continue:
		return copyOf(s)
	case *Return:
		return copyOf(s)
	case *Call:
		return &Call{s.At, s.Callee, slices.Clone(s.Args), slices.Clone(s.Results)}
	case *Trap:
		return copyOf(s)
	case *Pragma:
		return copyOf(s)
	case *Launch:
		return &Launch{s.At, s.Loop, s.Trips, slices.Clone(s.LiveIns), slices.Clone(s.Outputs)}
	case *Unchecked:
		return copyOf(s)
	case *Transfer:
		return copyOf(s)
	case *Place:
		return copyOf(s)
	case *Move:
		return copyOf(s)
	case *Await:
		return copyOf(s)
	case *Guard:
		return &Guard{s.At, slices.Clone(s.Spans), slices.Clone(s.Aliases), slices.Clone(s.Needs), s.Body}
	}
	return s
}

type distinct[T comparable] struct {
	list []T
	seen map[T]bool
}

func (d *distinct[T]) add(item T) {
	if d.seen == nil {
		d.seen = map[T]bool{}
	}
	if !d.seen[item] {
		d.seen[item] = true
		d.list = append(d.list, item)
	}
}

// Names hands out names that differ from each other. It maps each that is taken to the last suffix tried on it.
type Names map[string]int

// Reserve marks a name as taken.
func (n Names) Reserve(name string) { n[name] = max(n[name], 1) }

// Fresh takes and returns stem or, if that is taken, stem_2, stem_3 and so on.
func (n Names) Fresh(stem string) string {
	name := stem
	for n[name] > 0 {
		n[stem]++
		name = fmt.Sprintf("%s_%d", stem, n[stem])
	}
	n.Reserve(name)
	return name
}

// ReturningTo makes each Return in b a Break of the label.
func ReturningTo(b Block, label *Label) Block {
	return b.Rewrite(func(s Stmt) Block {
		if ret, ok := s.(*Return); ok {
			s = &Break{ret.At, label}
		}
		return Block{s}
	})
}

// Accesses counts the loads and stores in b's text.
func Accesses(b Block) (count int) {
	b.Inspect(func(e Expr) {
		if _, isLoad := e.(*Load); isLoad {
			count++
		}
	})
	for range Find[*Store](b) {
		count++
	}
	return count
}
