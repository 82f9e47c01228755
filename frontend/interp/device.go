// This file is the device's memory, which only transfers fill and empty, and the guard against overlapping arrays.

package interp

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"cgramap/frontend/ir"
	"cgramap/frontend/ir/fieldpath"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// View says that an array parameter starts at an element of another array.
type View struct {
	Target string // an array of the state's memory
	Offset int
}

// layOutDevice gives each of the kernel's copies the elements from its array's start to the end of the object.
// They hold junk, so that a missing transfer gives a wrong result.
func (m *machine) layOutDevice(kernel *ir.Func) {
	m.device, m.copies = &opgraph.Memory{}, map[string]view{}
	junk := rand.NewPCG(1, 1)
	for _, a := range kernel.Device {
		host := m.regions[a.Name]
		length := int(host.length - host.origin)
		MakeRoom(length * a.Scalar.Size())
		elements := m.device.Elements(m.device.AddInBank(a.Name, a.Scalar, length, a.Bank, max(a.Banks, 1)))
		for i := range length {
			if a.Scalar.IsFloat() {
				elements.Set(i, a.Scalar.FromFloat(float64(int32(junk.Uint64()))))
			} else {
				elements.Set(i, opgraph.Word(junk.Uint64()))
			}
		}
		m.copies[a.Name] = view{region: &region{name: a.Name, Elements: elements, length: int64(length), address: host.address + int(host.origin)}}
	}
}

func (c *compiler) deviceCopy(a *ir.Array) view {
	onDevice, isDeclared := c.machine.copies[a.Name]
	if !isDeclared {
		panic(abort{diag.Errorf(c.pos, "the kernel does not declare that the device has a copy of %s", a.Name)})
	}
	return onDevice
}

// bounds compiles a range to a function that returns its ends, counted from the start of a view and cut to its object.
func (c *compiler) bounds(r ir.Range) func(*machine, view) (first, end int64) {
	defer func(before bool) { c.unchecked = before }(c.unchecked)
	c.unchecked = true
	const beyondI32 = math.MaxInt32 + 2
	from, to := c.expr(cmp.Or[ir.Expr](r.First, ir.Number(opgraph.I64, -beyondI32))), c.expr(cmp.Or[ir.Expr](r.End, ir.Number(opgraph.I64, beyondI32)))
	return func(m *machine, v view) (first, end int64) {
		least, most := -v.origin, v.length-v.origin
		first, end = int64(from(m)), int64(to(m))
		if isEmpty := first >= math.MinInt32 && end <= first; !isEmpty && (first != int64(int32(first)) || end != int64(int32(end))) {
			return least, most
		}
		first = min(max(first, least), most)
		return first, min(max(end, first), most)
	}
}

func (c *compiler) transfer(s *ir.Transfer) action {
	array, device, bounds := c.view(s.Array.Host), c.deviceCopy(s.Array), c.bounds(s.Range)
	return func(m *machine) jump {
		v := array(m)
		first, end := bounds(m, v)
		first, end = max(first, 0), max(end, 0)
		m.UpperWords += (end - first) * int64((s.Array.Scalar.Bits()-1)/opgraph.ShortBits)
		if host, copied := v.Slice(int(v.origin+first), int(v.origin+end)), device.Slice(int(first), int(end)); s.Out {
			m.WordsOut += int64(host.Copy(copied))
		} else {
			m.WordsIn += int64(copied.Copy(host))
		}
		return proceed
	}
}

// guardOperations counts the test as a host would make it: an addition for each end of a variable's range, two comparisons
// and a branch for each two variables that conflict, and a comparison and a branch for each other condition.
func guardOperations(s *ir.Guard) (operations int64) {
	var variables []ir.Span
	for _, span := range s.Spans {
		last := len(variables) - 1
		if last < 0 || fieldpath.Of(variables[last].Array.Name).Root() != fieldpath.Of(span.Array.Name).Root() {
			variables, last = append(variables, span), last+1
		}
		variables[last].Writes, variables[last].Copied = variables[last].Writes || span.Writes, variables[last].Copied || span.Copied
	}
	for i, span := range variables {
		if slices.ContainsFunc(variables, span.Conflicts) {
			operations += 2
		}
		if span.Copied {
			operations += 2
		}
		for _, other := range variables[:i] {
			if span.Conflicts(other) {
				operations += 3
			}
		}
	}
	return operations + 2*int64(len(s.Aliases)) + int64(len(s.Needs))
}

func (c *compiler) guard(s *ir.Guard) action {
	body := c.block(s.Body)
	if len(s.Spans)+len(s.Aliases)+len(s.Needs) == 0 {
		return body
	}
	type placed struct {
		ir.Span
		first, end int64 // in its region
	}
	operations := guardOperations(s)
	var tests []func(*machine, map[*region][]placed) bool
	for _, need := range s.Needs {
		holds := c.expr(need.Condition)
		tests = append(tests, func(m *machine, _ map[*region][]placed) bool {
			if holds(m) == 0 {
				m.UnmetNeed = need.Otherwise
			}
			return m.UnmetNeed == ""
		})
	}
	for _, alias := range s.Aliases {
		array, target := c.view(alias.Array), c.view(alias.Target)
		tests = append(tests, func(m *machine, _ map[*region][]placed) bool {
			v, t := array(m), target(m)
			return v.region == t.region && v.origin == t.origin+int64(alias.Offset)
		})
	}
	for _, span := range s.Spans {
		array, bounds := c.view(span.Array), c.bounds(span.Range)
		tests = append(tests, func(m *machine, earlier map[*region][]placed) bool {
			v := array(m)
			first, end := bounds(m, v)
			this := placed{span, v.origin + first, v.origin + end}
			meets := func(other placed) bool {
				return max(this.first, other.first) < min(this.end, other.end) && span.Conflicts(other.Span)
			}
			earlier[v.region] = append(earlier[v.region], this)
			return first == end || (!span.Copied || first >= 0) && !slices.ContainsFunc(earlier[v.region], meets)
		})
	}
	return func(m *machine) jump {
		m.Operations += operations
		earlier := map[*region][]placed{}
		for _, holds := range tests {
			if !holds(m, earlier) {
				m.Fallbacks++
				return body(m)
			}
		}
		return proceed
	}
}

// otherwise returns the action of an If's other branch, which notes it if that is a nest as written in the place of its tiles.
func (c *compiler) otherwise(s *ir.If) action {
	body := c.block(s.Else)
	if c.machine.options.Scratchpad == nil || !ir.Has[*ir.Loop](s.Else) || ir.Has[*ir.Launch](s.Else) || ir.Has[*ir.Move](s.Else) ||
		!ir.Has[*ir.Move](s.Then) || !ir.Has[*ir.Launch](s.Then) {
		return body
	}
	for loop := range ir.Find[*ir.Loop](s.Else) {
		if !loop.Fallback {
			continue
		}
		return func(m *machine) jump {
			before := m.Loads + m.Stores
			to := body(m)
			if m.Loads+m.Stores > before && m.Untiled == (diag.Pos{}) {
				m.Untiled = loop.Pos
			}
			return to
		}
	}
	return body
}
