package data

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"cgramap/frontend/ir"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// numPyType returns NumPy's code for an element type, without the byte order, and its name.
func numPyType(e ir.Elem) (code, name string) {
	kind, name := "u", "uint"
	switch {
	case e.Bool:
		return "b1", "bool"
	case e.Scalar.IsFloat():
		kind, name = "f", "float"
	case e.Scalar.IsSigned():
		kind, name = "i", "int"
	}
	return fmt.Sprint(kind, e.Scalar.Bits()/8), fmt.Sprint(name, e.Scalar.Bits())
}

// NumPy reads a .npy file for one leaf. Its elements must have the leaf's type.
func (g *Given) NumPy(name, file string, contents []byte) error {
	leaf, fault := g.numbers(file, name)
	if fault != nil {
		return fault
	}
	pos := diag.Pos{File: file}
	if bytes.HasPrefix(contents, []byte("PK")) {
		return diag.Errorf(pos, "this is an archive, as numpy.savez writes").WithHint("write each array with numpy.save, or unzip it")
	}
	header, elements, err := splitNumPy(contents)
	if err != nil {
		return diag.Errorf(pos, "this is not a NumPy file of plain numbers: %v", err).WithHint("write it with numpy.save")
	}
	if code, typeName := numPyType(leaf.Elem); strings.TrimLeft(header.code, "<>|=") != code {
		return diag.Errorf(pos, "the elements have NumPy's type %s, but %s holds %s", header.code, name, typeName).WithHint("convert them with .astype(%q)", typeName)
	}
	size, count := leaf.Scalar.Size(), 1
	for _, extent := range header.shape {
		count *= min(extent, ir.MaxElements+1)
		if count*size > ir.MaxBytes {
			return diag.Errorf(pos, "the shape %v takes more than %s", header.shape, ir.SizeLimit)
		}
	}
	if count*size > len(elements) {
		return diag.Errorf(pos, "the file ends before the data of its shape %v", header.shape)
	}
	value := Value{From: file, Extents: header.shape, Elements: opgraph.NewElements(leaf.Scalar, count)}
	for i := range count {
		at := i
		if header.fortran {
			at = columnMajor(i, value.Extents)
		}
		word := decode(elements[at*size:][:size], leaf.Scalar, strings.HasPrefix(header.code, ">"))
		if leaf.Bool { // NumPy takes any byte but 0 for true
			word = min(word, 1)
		}
		value.Set(i, word)
	}
	if len(leaf.Dims) == 1 && leaf.IsOpen() { // a bare pointer sees the rows one after another
		value.Extents = []int{count}
	}
	if len(value.Extents) != len(leaf.Dims) {
		return diag.Errorf(pos, "%s has the shape %v, but the kernel's %s has %d dimensions", name, value.Extents, leaf.Declaration(), len(leaf.Dims))
	}
	g.Values[leaf.Name] = value
	return nil
}

type numPyHeader struct {
	code    string // such as <f4
	fortran bool
	shape   []int
}

// The header is a dictionary of Python, whose order, quotes and spaces differ between the programs that write it.
var (
	codeEntry  = regexp.MustCompile(`['"]descr['"]\s*:\s*['"]([<>|=]?\w+)['"]`)
	orderEntry = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeEntry = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([\d\s,L]*)\)`)
)

// splitNumPy returns the header and the elements of a file in the format's versions 1 to 3. npyio's reader is not used:
// it lacks version 3, allocates the 4 GB that a header claims, and drops a dimension unless ", }" follows the shape.
func splitNumPy(contents []byte) (header numPyHeader, elements []byte, err error) {
	const longestHeader = 1 << 16
	rest, ok := bytes.CutPrefix(contents, []byte("\x93NUMPY"))
	if !ok || len(rest) < 6 {
		return header, nil, errors.New("it does not start as one")
	}
	var length uint32
	switch version := rest[0]; version {
	case 1:
		length, rest = uint32(binary.LittleEndian.Uint16(rest[2:])), rest[4:]
	case 2, 3:
		length, rest = binary.LittleEndian.Uint32(rest[2:]), rest[6:]
	default:
		return header, nil, fmt.Errorf("its format has version %d, and 1 to 3 are known", version)
	}
	if length > uint32(min(len(rest), longestHeader)) {
		return header, nil, errors.New("its header is too long or cut off")
	}
	text := string(rest[:length])
	code, order, shape := codeEntry.FindStringSubmatch(text), orderEntry.FindStringSubmatch(text), shapeEntry.FindStringSubmatch(text)
	if code == nil || order == nil || shape == nil {
		return header, nil, errors.New("its header lacks a simple type, an order or a shape")
	}
	header.code, header.fortran = code[1], order[1] == "True"
	for word := range strings.FieldsSeq(strings.ReplaceAll(shape[1], ",", " ")) {
		extent, err := strconv.Atoi(strings.TrimSuffix(word, "L")) // Python 2 wrote 3L
		if err != nil {
			return header, nil, fmt.Errorf("its shape holds %.40s", word)
		}
		header.shape = append(header.shape, extent)
	}
	return header, rest[length:], nil
}

// columnMajor returns where Fortran's order keeps the element that has this index in C's.
func columnMajor(index int, extents []int) int {
	at := 0
	for dim := len(extents) - 1; dim >= 0; dim-- {
		at, index = at*extents[dim]+index%extents[dim], index/extents[dim]
	}
	return at
}

func decode(element []byte, t opgraph.Type, bigEndian bool) opgraph.Word {
	var padded [8]byte
	copy(padded[:], element)
	word := opgraph.Word(binary.LittleEndian.Uint64(padded[:]))
	if bigEndian {
		word = opgraph.Word(binary.BigEndian.Uint64(padded[:]) >> (64 - t.Bits()))
	}
	if t.IsFloat() {
		return t.FromFloat(t.Float(word))
	}
	return t.Wrap(word)
}
