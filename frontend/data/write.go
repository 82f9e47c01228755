package data

import (
	"math"
	"slices"
	"strconv"

	"cgramap/frontend/interp"
	"cgramap/frontend/ir/fieldpath"
	"cgramap/opgraph"
)

// JSON returns every array parameter, every global of which a field is written, and the result.
func (s *Set) JSON() []byte {
	shown := map[string]bool{}
	for _, leaf := range s.Leaves {
		shown[leaf.Root()] = shown[leaf.Root()] || leaf.IsPointer() || leaf.Use.Changes()
	}
	var columns []column
	for i := range s.Leaves {
		if leaf := &s.Leaves[i]; leaf.View != nil {
			columns = append(columns, column{Leaf: leaf, path: fieldpath.Of(leaf.Name), address: s.Address(leaf)})
		} else if shown[leaf.Root()] {
			columns = append(columns, column{Leaf: leaf, path: fieldpath.Of(leaf.Name), words: s.Words(leaf)})
		}
	}
	out := &output{}
	if len(s.Memory.Words) > mostUnmeasured {
		out.isCounting = true
		out.object(columns)
		interp.MakeRoom(out.dropped)
		out = &output{text: make([]byte, 0, out.dropped+len(out.text))}
	}
	out.object(columns)
	return out.text
}

// mostUnmeasured is the most elements whose text grows as it is written, which takes several times its size.
const mostUnmeasured = 1 << 20

// column is a leaf with its elements.
type column struct {
	*Leaf
	path    fieldpath.Path
	words   []opgraph.Word
	address string // in place of words, for a pointer into other data
}

// output is a text, or only its length. Writing an element allocates nothing, since garbage would double the heap.
type output struct {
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
	case c.address != "":
		o.text = strconv.AppendQuote(o.text, c.address)
	case dim < len(c.Dims) && c.Dims[dim].Fields == fields:
		o.add("[")
		for i := range c.Extents[dim] {
			if i > 0 {
				o.add(", ")
			}
			o.value(columns, fields, dim+1, index*c.Extents[dim]+i)
		}
		o.add("]")
	case fields+1 < len(c.path):
		o.add("{")
		o.members(columns, fields+1, dim, index, " ")
		o.add("}")
	case c.Function.Signature != "":
		o.callee(c.Function, c.words[index])
	default:
		o.number(c.Scalar, c.words[index])
	}
	if o.isCounting {
		o.dropped, o.text = o.dropped+len(o.text), o.text[:0]
	}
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
