package data

import (
	"bytes"
	"slices"
	"strconv"

	"cgramap/frontend/internal/fieldpath"
	"cgramap/opgraph"
)

// JSON returns every array parameter, every global of which a field is written, and the result.
func (s *Set) JSON() []byte {
	shown := map[string]bool{}
	for _, leaf := range s.Leaves {
		isPointer := leaf.Role == ArrayArgument && leaf.Dims[0].Fields == 0
		shown[leaf.Root()] = shown[leaf.Root()] || isPointer || leaf.Use.Changes()
	}
	var columns []column
	for i := range s.Leaves {
		if leaf := &s.Leaves[i]; shown[leaf.Root()] {
			columns = append(columns, column{leaf, fieldpath.Of(leaf.Name), s.Words(leaf)})
		}
	}
	var out bytes.Buffer
	out.WriteByte('{')
	writeMembers(&out, columns, 0, 0, "\n  ")
	out.WriteString("\n}\n")
	return out.Bytes()
}

// column is the part of a leaf that lies in the value being written.
type column struct {
	*Leaf
	path  fieldpath.Path
	words []opgraph.Word
}

// writeMembers writes the members of an object: the columns, grouped by the name at a depth of their paths.
func writeMembers(out *bytes.Buffer, columns []column, depth, dim int, space string) {
	for first := true; len(columns) > 0; first = false {
		name := columns[0].path[depth]
		end := slices.IndexFunc(columns, func(c column) bool { return c.path[depth] != name })
		if end < 0 {
			end = len(columns)
		}
		if !first {
			out.WriteByte(',')
		}
		if !first || depth == 0 {
			out.WriteString(space)
		}
		out.WriteString(strconv.Quote(name) + ": ")
		writeValue(out, columns[:end], depth, dim)
		columns = columns[end:]
	}
}

// writeValue writes what the columns hold below a number of fields and dimensions.
func writeValue(out *bytes.Buffer, columns []column, fields, dim int) {
	switch c := columns[0]; {
	case dim < len(c.Dims) && c.Dims[dim].Fields == fields:
		out.WriteByte('[')
		parts := slices.Clone(columns)
		for i := range c.Extents[dim] {
			if i > 0 {
				out.WriteString(", ")
			}
			for j, whole := range columns {
				size := len(whole.words) / c.Extents[dim]
				parts[j].words = whole.words[i*size : (i+1)*size]
			}
			writeValue(out, parts, fields, dim+1)
		}
		out.WriteByte(']')
	case fields+1 < len(c.path):
		out.WriteByte('{')
		writeMembers(out, columns, fields+1, dim, " ")
		out.WriteByte('}')
	case IsFinite(c.Scalar, c.words[0]):
		text := c.Scalar.Format(c.words[0])
		if text == "-0" {
			text = "-0.0" // some readers take -0 for the integer
		}
		out.WriteString(text)
	default:
		out.WriteString(strconv.Quote(c.Scalar.Format(c.words[0])))
	}
}
