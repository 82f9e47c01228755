// This file turns a host program into IR that C can state: with no device's copies, guard or launches.

package hostc

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"cgramap/frontend/cprint"
	"cgramap/frontend/ir"
	"cgramap/frontend/ir/fieldpath"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

func (d *driver) lower(host, written *ir.Program) error {
	p := host.Clone()
	kernel := p.Kernel()
	d.program = p
	if err := errors.Join(d.checkPools(), d.chip.prepare(d, written)); err != nil {
		return err
	}
	d.findPlaces()
	copies, err := d.planCopies(written)
	if err != nil {
		return err
	}
	onBus := map[*ir.Array]*ir.Array{}
	for _, c := range copies {
		if d.onArray[c.real] {
			onBus[c.real], d.onArray[c.real], d.onArray[c.copy] = c.copy, false, true
		}
	}
	named := map[string]*ir.Array{}
	for _, onDevice := range kernel.Device {
		named[onDevice.Name] = cmp.Or(onBus[onDevice.Host], onDevice.Host)
	}
	if d.readers, err = d.chip.removeCopies(p, onBus); err != nil {
		return err
	}
	kernel.Device = nil
	for _, f := range p.Funcs {
		ranges := hoistedRanges(f)
		visible := func(name string) *ir.Array {
			if a := named[name]; a != nil && (a.Storage != ir.Parameter || slices.Contains(f.Arrays(), a)) {
				return a
			}
			return nil
		}
		f.Body = f.Body.Rewrite(func(s ir.Stmt) (lowered ir.Block) {
			var fault error
			switch s := s.(type) {
			case *ir.Transfer:
			case *ir.Unchecked:
				lowered = s.Body
			case *ir.Guard:
				lowered, fault = d.guard(s, ranges)
			case *ir.Launch:
				lowered, fault = d.chip.launch(s, visible)
			default:
				lowered = ir.Block{s}
			}
			err = cmp.Or(err, fault)
			return lowered
		})
	}
	p.Globals = append(p.Globals, d.chip.buffers()...)
	d.useCopies(copies)
	d.passPlaces()
	d.prune()
	kernel.Body = slices.Concat(d.checkRoom(kernel), d.chip.begin(), d.expose(), kernel.Body)
	return err
}

// arraysOf returns those that a function's statements name.
func arraysOf(f *ir.Func) []*ir.Array {
	arrays := f.Body.Arrays()
	f.Body.Inspect(func(e ir.Expr) {
		if address, ok := e.(cprint.Address); ok && !slices.Contains(arrays, address.Array) {
			arrays = append(arrays, address.Array)
		}
	})
	return arrays
}

// used returns the arrays that any function names, and the pointers that the entry follows.
func (d *driver) used() map[*ir.Array]bool {
	used := map[*ir.Array]bool{}
	for _, f := range d.program.Funcs {
		for _, a := range arraysOf(f) {
			used[a] = true
		}
	}
	for _, in := range d.program.Kernel().Pointers.Inputs {
		used[d.leafIn(in.Leaf)] = true
	}
	delete(used, nil)
	return used
}

// prune drops what only served transfers, or a guard that this chip can do without.
func (d *driver) prune() {
	p, globals := d.program, slices.Clone(d.program.Globals)
	ir.Prune(p)
	used := d.used()
	isUnused := func(a *ir.Array) bool { return !used[a] }
	p.Globals = slices.DeleteFunc(globals, isUnused)
	for _, f := range p.Funcs {
		f.Locals = slices.DeleteFunc(f.Locals, isUnused)
		dropUnreadRanges(f)
	}
}

// dropUnreadRanges removes the assignments at a function's entry that nothing reads, as those of the transfers' ranges now are.
func dropUnreadRanges(f *ir.Func) {
	entry := slices.IndexFunc(f.Body, func(s ir.Stmt) bool { _, assigns := s.(*ir.Assign); return !assigns })
	isRead := map[ir.Expr]bool{}
	note := func(e ir.Expr) { isRead[e] = true }
	f.Body[max(entry, 0):].Inspect(note)
	for i := entry - 1; i >= 0; i-- {
		if s := f.Body[i].(*ir.Assign); isRead[s.Var] || slices.Contains(f.Results, s.Var) {
			ir.Inspect(s.Value, note)
		} else {
			f.Body = slices.Delete(f.Body, i, i+1)
		}
	}
}

// expose returns the calls that tell the compiler which objects the array can reach.
func (d *driver) expose() (calls ir.Block) {
	used, isExposed, buffers := d.used(), map[string]bool{}, d.chip.buffers()
	for _, a := range slices.Concat(d.program.Kernel().Arrays(), d.program.Globals) {
		if root := rootOf(a); used[a] && (d.onArray[a] || slices.Contains(buffers, a)) && !isExposed[root] {
			isExposed[root], calls = true, append(calls, &ir.Call{Callee: d.prefix + "expose", Args: []ir.Arg{{Array: a, Value: ir.Int(0)}}})
		}
	}
	return calls
}

// checkRoom returns the tests that the local arrays whose lengths depend on parameters fit their static memory.
func (d *driver) checkRoom(kernel *ir.Func) (tests ir.Block) {
	isTested := map[string]bool{}
	for _, a := range kernel.Locals {
		items, root := cprint.Items(a), rootOf(a)
		if isTested[root] {
			continue
		}
		isTested[root] = true
		if count, isConstant := ir.IntValue(items); isConstant {
			const muchOfAChip = 16 << 10 // bytes; HEEPsilon has 64 KiB
			if bytes := count * int64(a.Scalar.Bits()/8); bytes > muchOfAChip && a.Init == nil {
				d.warn("the local array %s takes %d bytes of static memory; if its length is computed, give it a constant one", root, bytes)
			}
			continue
		}
		d.warn("the length of the local array %s depends on the arguments, and the driver has no heap, so a call traps if it passes CGRA_LOCAL_ITEMS; define that macro to change the room", root)
		full := &ir.Trap{Message: fmt.Sprintf("%s needs more than CGRA_LOCAL_ITEMS", root)}
		tests = append(tests, &ir.If{Cond: ir.Apply(opgraph.Slt, cprint.LocalItems, items), Then: ir.Block{full}})
	}
	return tests
}

func rootOf(a *ir.Array) string { return fieldpath.Of(a.Name).Root() }

// damaged is the error for a program whose parts contradict each other.
func damaged(format string, args ...any) error {
	return diag.Errorf(diag.Pos{}, "the program is damaged: "+format, args...).WithHint("map the kernel again")
}

// builder collects statements.
type builder struct{ ir.Block }

// let returns a variable that holds e's value, or e itself if that is as cheap.
func (b *builder) let(name string, e ir.Expr) ir.Expr {
	if _, isConstant := e.(*ir.Const); isConstant {
		return e
	}
	v := ir.NewVar(name, e.Type())
	b.Block = append(b.Block, &ir.Assign{Var: v, Value: e})
	return v
}

func (b *builder) trapIf(condition ir.Expr, format string, args ...any) {
	b.Block = append(b.Block, &ir.If{Cond: condition, Then: ir.Block{&ir.Trap{Message: fmt.Sprintf(format, args...)}}})
}

func (b *builder) call(function string, args ...ir.Expr) {
	call := &ir.Call{Callee: function}
	for _, arg := range args {
		call.Args = append(call.Args, ir.Arg{Value: arg})
	}
	b.Block = append(b.Block, call)
}
