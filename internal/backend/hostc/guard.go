// This file lowers the guard against overlapping arrays to comparisons of addresses.
// Unlike the interpreter, a driver does not know the objects behind its pointers. It has only their declared extents.

package hostc

import (
	"fmt"
	"math"
	"slices"

	"cgramap/frontend/cprint"
	"cgramap/frontend/ir"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// definitions holds the assignments to the variables in which a guard's ranges are kept.
type definitions map[ir.Expr]ir.Expr

func hoistedRanges(f *ir.Func) definitions {
	values := definitions{}
	for _, s := range f.Body {
		hoisted, ok := s.(*ir.Unchecked)
		if !ok {
			break
		}
		for s := range ir.Find[*ir.Assign](hoisted.Body) {
			values[s.Var] = s.Value
		}
	}
	return values
}

// ceiling returns the greatest value of a range's end, if that only chooses among literals.
func (values definitions) ceiling(end ir.Expr) (most int64, isLiteral bool) {
	if value := values[end]; value != nil {
		defer func() { values[end] = value }()
		delete(values, end) // a damaged program may define it by itself
		return values.ceiling(value)
	}
	op, isOp := end.(*ir.Op)
	if !isOp || !slices.Contains([]opgraph.Opcode{opgraph.Select, opgraph.Smin, opgraph.Smax}, op.Code) {
		return ir.IntValue(end)
	}
	a, isALiteral := values.ceiling(op.Args[len(op.Args)-2])
	b, isBLiteral := values.ceiling(op.Args[len(op.Args)-1])
	return max(a, b), isALiteral && isBLiteral
}

// arguments returns the scalars of the caller's from which a range's end is computed.
func (values definitions) arguments(end ir.Expr) (scalars []ir.Expr) {
	seen := map[ir.Expr]bool{}
	var visit func(ir.Expr)
	visit = func(e ir.Expr) {
		_, isVar := e.(*ir.Var)
		_, isLoad := e.(*ir.Load)
		switch {
		case seen[e]:
		case values[e] != nil:
			seen[e] = true
			ir.Inspect(values[e], visit)
		case (isVar || isLoad) && !e.Type().IsFloat():
			seen[e], scalars = true, append(scalars, e)
		}
	}
	ir.Inspect(end, visit)
	return scalars
}

// reach returns why a span of a pointer without a length is likely to meet others, whatever the arguments, or "".
func (values definitions) reach(s ir.Span) string {
	const wide = 1 << 15 // as a subscript of 16 bits is
	first, isFirstLiteral := values.ceiling(s.First)
	end, isEndLiteral := values.ceiling(s.End)
	switch name := rootOf(s.Array); {
	case !s.Array.IsOpen():
	case s.First == nil || isFirstLiteral && first <= math.MinInt32 || isEndLiteral && end >= math.MaxInt32:
		return fmt.Sprintf("the driver cannot tell which memory the kernel reaches through %s, and so runs it on the host, not on the array", name)
	case isEndLiteral && end >= wide:
		return fmt.Sprintf("the kernel may reach as far as %s[%d], and a call that has another array within that range runs on the host", name, end-1)
	}
	return ""
}

// sharedSpans leaves out the driver's own variables, into which no pointer of the caller's can lead.
func sharedSpans(g *ir.Guard) []ir.Span {
	return slices.DeleteFunc(slices.Clone(g.Spans), func(s ir.Span) bool { return s.Array.Storage != ir.Parameter && !isOutside(s.Array) })
}

// Doubts returns why a driver's test for overlap is likely to send calls to the host, where a simulation, which knows the objects, uses the array.
func Doubts(host *ir.Program) (warnings []string) {
	kernel := host.Kernel()
	for g := range ir.Find[*ir.Guard](kernel.Body) {
		warnings = append(warnings, hoistedRanges(kernel).doubts(kernel, g)...)
	}
	return warnings
}

func (values definitions) doubts(kernel *ir.Func, g *ir.Guard) (warnings []string) {
	spans, isWarnedOf := sharedSpans(g), map[string]bool{}
	for _, span := range spans {
		root, doubt := rootOf(span.Array), values.reach(span)
		if doubt == "" || isWarnedOf[root] || !slices.ContainsFunc(spans, span.Conflicts) {
			continue
		}
		isWarnedOf[root] = true
		if kernel.Pointers.IsHidden(root) {
			warnings = append(warnings, doubt+"; add restrict to the kernel's other pointers, and map it again")
		} else {
			warnings = append(warnings, fmt.Sprintf("%s; add restrict, or a length as in %s[256], and map it again", doubt, root))
		}
	}
	return warnings
}

// extent is the bytes from low up to, and without, high. An empty one has the highest low and the lowest high.
type extent struct {
	ir.Span   // one of those that it covers
	low, high ir.Expr
}

func i64(n int64) ir.Expr { return ir.Number(opgraph.I64, n) }

func add(a, b ir.Expr) ir.Expr { return ir.Apply(opgraph.Add, a, b) }

func sub(a, b ir.Expr) ir.Expr { return ir.Apply(opgraph.Sub, a, b) }

func fitsInt(e ir.Expr) ir.Expr {
	return ir.Apply(opgraph.Eq, e, ir.Convert(ir.Convert(e, opgraph.I32), opgraph.I64))
}

func (d *driver) guard(g *ir.Guard, ranges definitions) (ir.Block, error) {
	if len(g.Spans)+len(g.Aliases)+len(g.Needs) == 0 {
		return g.Body, nil
	}
	var b builder
	var fails ir.Expr = ir.Int(0)
	for _, need := range g.Needs {
		if fails = ir.Apply(opgraph.Or, fails, ir.Not(need.Condition)); ir.IsInt(need.Condition, 0) {
			d.warn("every call runs on the host, since %s", need.Otherwise)
		}
	}
	for _, alias := range g.Aliases {
		if alias.Target.Storage == ir.Static {
			return nil, notShareable(rootOf(alias.Target))
		}
		fails = ir.Apply(opgraph.Or, fails, ir.Apply(opgraph.Ne, cprint.Address{Array: alias.Array}, d.addressOf(alias.Target, i64(int64(alias.Offset)))))
	}
	if len(g.Aliases) > 0 {
		d.warn("the kernel was mapped for data in which %s points into %s, so other calls run on the host; for arrays that are apart, map it with such data",
			rootOf(g.Aliases[0].Array), rootOf(g.Aliases[0].Target))
	}
	d.warnings = append(d.warnings, ranges.doubts(d.program.Kernel(), g)...)
	spans := sharedSpans(g)
	var extents []extent
	for _, span := range spans {
		if span.Copied && span.First != nil && len(span.Array.Layout().Levels) > 1 { // the array takes such a subscript apart as if it had no sign
			fails = ir.Apply(opgraph.Or, fails, ir.Apply(opgraph.Slt, span.First, ir.Apply(opgraph.Smin, span.End, i64(0))))
		}
		if !slices.ContainsFunc(spans, span.Conflicts) {
			continue
		}
		extents = b.include(extents, d.extentOf(&b, span, ranges))
	}
	for i, x := range extents {
		for _, y := range extents[:i] {
			if x.Conflicts(y.Span) {
				fails = ir.Apply(opgraph.Or, fails, ir.Apply(opgraph.And, ir.Apply(opgraph.Slt, x.low, y.high), ir.Apply(opgraph.Slt, y.low, x.high)))
			}
		}
	}
	if ir.IsInt(fails, 0) {
		return nil, nil
	}
	return append(b.Block, &ir.If{At: g.At, Cond: fails, Then: g.Body}), nil
}

// extentOf returns bytes that hold all of a span.
func (d *driver) extentOf(b *builder, s ir.Span, ranges definitions) extent {
	a, name := s.Array, rootOf(s.Array)
	first, end, isKnown := i64(0), i64(0), ir.Expr(ir.Int(0))
	if s.First != nil {
		first, end, isKnown = s.First, s.End, b.let(name+"_is_known", ir.Apply(opgraph.And, fitsInt(s.First), fitsInt(s.End)))
	}
	if !a.IsOpen() {
		// A declared extent is taken at its word, but for one habit: to pass a longer array, and to say so in another argument.
		whole := ir.Convert(a.Stride(-1), opgraph.I64)
		var isLonger ir.Expr = ir.Int(0)
		if a.Storage == ir.Parameter && len(a.Dims) > 0 && a.Dims[0].Fields == 0 {
			for _, count := range ranges.arguments(end) {
				isLonger = ir.Apply(opgraph.Or, isLonger, ir.Apply(opgraph.Slt, ir.Convert(a.Dims[0].Len, opgraph.I64), ir.Convert(count, opgraph.I64)))
			}
		}
		end = ir.Select(isLonger, end, ir.Apply(opgraph.Smin, end, whole))
		first = ir.Apply(opgraph.Smax, first, i64(0))
		first, end, isKnown = b.let(name+"_first", ir.Select(isKnown, first, i64(0))), b.let(name+"_end", ir.Select(isKnown, end, whole)), ir.Int(1)
	}
	last := add(d.addressOf(a, sub(end, i64(1))), d.placeOf(a).Sizes[len(a.Members)])
	isTouched, lowest, highest := ir.Apply(opgraph.Slt, first, end), i64(math.MinInt64), i64(math.MaxInt64)
	return extent{
		s, b.let(name+"_low", ir.Select(isKnown, ir.Select(isTouched, d.addressOf(a, first), highest), lowest)),
		b.let(name+"_high", ir.Select(isKnown, ir.Select(isTouched, last, lowest), highest)),
	}
}

// include adds an extent to a list that has at most one for what is read of each variable, and one for what is written.
func (b *builder) include(extents []extent, e extent) []extent {
	name := rootOf(e.Array)
	i := slices.IndexFunc(extents, func(other extent) bool { return rootOf(other.Array) == name && other.Writes == e.Writes })
	if i < 0 {
		return append(extents, e)
	}
	extents[i].Rewrites = extents[i].Rewrites || e.Rewrites
	extents[i].low = b.let(name+"_low", ir.Apply(opgraph.Smin, extents[i].low, e.low))
	extents[i].high = b.let(name+"_high", ir.Apply(opgraph.Smax, extents[i].high, e.high))
	return extents
}

func notShareable(name string) error {
	return diag.Errorf(diag.Pos{}, "%s is static, and the kernel shares it with other code of its file, which could not see a driver's copy", name).
		WithHint("make it a global that is not static, or pass it as a parameter, and map the kernel again")
}
