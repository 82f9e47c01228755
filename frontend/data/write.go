package data

import (
	"math"
	"slices"
	"strconv"

	"cgramap/frontend/interp"
	"cgramap/frontend/ir"
	"cgramap/frontend/ir/fieldpath"
	"cgramap/opgraph"
)

// JSON returns every array parameter, every variable of which a field is written or points to an input, and the result.
func (s *Set) JSON() []byte {
	shown, byRoot := map[string]bool{}, map[string][]column{}
	for i := range s.Leaves {
		leaf := &s.Leaves[i]
		shown[leaf.Root()] = shown[leaf.Root()] || !leaf.Hidden && (leaf.IsPointer() || leaf.Use.Changes() || leaf.Input != nil)
	}
	for _, c := range s.columnsOf() {
		byRoot[c.Root()] = append(byRoot[c.Root()], c)
	}
	out := &output{pointees: s.findHomes(shown), columns: byRoot}
	var columns []column
	for _, leaf := range s.Leaves {
		if shown[leaf.Root()] {
			columns, shown[leaf.Root()] = append(columns, byRoot[leaf.Root()]...), false
		}
	}
	if s.Memory.Len() > mostUnmeasured {
		out.isCounting = true
		out.object(columns)
		interp.MakeRoom(out.dropped)
		out.text, out.isCounting = make([]byte, 0, out.dropped+len(out.text)), false
	}
	out.object(columns)
	return out.text
}

// mostUnmeasured is the most elements whose text grows as it is written, which takes several times its size.
const mostUnmeasured = 1 << 20

// column is a leaf with its elements.
type column struct {
	*Leaf
	path     fieldpath.Path
	elements opgraph.Elements
}

// output is a text, or only its length. Writing an element allocates nothing, since garbage would double the heap.
type output struct {
	pointees
	columns    map[string][]column // by variable
	text       []byte
	isCounting bool
	dropped    int // bytes that were counted, and are no longer in text
}

func (o *output) add(text string) { o.text = append(o.text, text...) }

func (o *output) object(columns []column) {
	o.add("{")
	o.members(columns, 0, 0, 0, "\n  ")
	o.add("\n}\n")
}

// members writes the members of an object: the columns, grouped by the name at a depth of their paths.
func (o *output) members(columns []column, depth, dim, index int, space string) {
	for first := true; len(columns) > 0; first = false {
		name := columns[0].path[depth]
		end := slices.IndexFunc(columns, func(c column) bool { return c.path[depth] != name })
		if end < 0 {
			end = len(columns)
		}
		if !first {
			o.add(",")
		}
		if !first || depth == 0 {
			o.add(space)
		}
		o.text = append(strconv.AppendQuote(o.text, name), ": "...)
		o.value(columns[:end], depth, dim, index)
		columns = columns[end:]
	}
}

// value writes what the columns hold below a number of fields and dimensions, at a row-major index into those dimensions.
func (o *output) value(columns []column, fields, dim, index int) {
	switch c := &columns[0]; {
	case c.IsNull:
		o.add("null")
	case c.View != nil:
		o.pointer(home{c.Leaf, -1}, o.StartOf(c.Leaf), ir.MostPieces)
	case dim < len(c.Dims) && c.Dims[dim].Fields == fields:
		o.rows(columns, fields, dim, index*c.Extents[dim], (index+1)*c.Extents[dim])
	case fields+1 < len(c.path):
		o.add("{")
		o.members(columns, fields+1, dim, index, " ")
		o.add("}")
	case c.Function.Signature != "":
		o.callee(c.Function, c.elements.At(index))
	case c.HoldsAddresses():
		o.storedPointer(c, index)
	default:
		o.number(c.Scalar, c.elements.At(index))
	}
	if o.isCounting {
		o.dropped, o.text = o.dropped+len(o.text), o.text[:0]
	}
}

// rows writes a list, whose items are those from first up to end of all that a dimension and those before it count.
func (o *output) rows(columns []column, fields, dim, first, end int) {
	o.add("[")
	for i := first; i < end; i++ {
		if i > first {
			o.add(", ")
		}
		o.value(columns, fields, dim+1, i)
	}
	o.add("]")
}

// number writes a value as JSON.
func (o *output) number(t opgraph.Type, w opgraph.Word) {
	switch {
	case t.IsFloat() && math.IsNaN(t.Float(w)):
		o.add(`"nan"`) // whatever its sign, which C leaves open for a computed one
	case !IsFinite(t, w):
		o.text = strconv.AppendQuote(o.text, t.Format(w))
	case t.IsFloat() && t.Float(w) == 0 && math.Signbit(t.Float(w)):
		o.add("-0.0") // some readers take -0 for the integer
	case t.IsFloat():
		o.text = strconv.AppendFloat(o.text, t.Float(w), 'g', -1, t.Bits())
	case t.IsSigned():
		o.text = strconv.AppendInt(o.text, int64(t.Wrap(w)), 10)
	default:
		o.text = strconv.AppendUint(o.text, uint64(t.Wrap(w)), 10)
	}
}
