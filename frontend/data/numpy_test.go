package data_test

import (
	"encoding/binary"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/frontend/data"
	"cgramap/internal/testkit/kerneltest"
	"cgramap/opgraph"
)

func numPyFile(version byte, header, elements string) []byte {
	file := binary.LittleEndian.AppendUint16([]byte{0x93, 'N', 'U', 'M', 'P', 'Y', version, 0}, uint16(len(header)))
	if version > 1 {
		file = append(file, 0, 0)
	}
	return append(file, header+elements...)
}

func TestNumPyFilesOfEveryWriterGiveOneArray(t *testing.T) {
	const header, elements = "{'descr': '<i2', 'fortran_order': False, 'shape': (2, 3), }   \n", "\x01\x00\x02\x00\x03\x00\r\n\x05\x00\xfe\xff"
	k := kerneltest.Compile(t, "void kernel(short *a) {}")
	read := func(contents []byte) (*data.Set, error) {
		return k.Inputs(t.Context(), 1, frontend.Given{NumPy: []frontend.NumPy{{Path: "a", File: "a.npy", Contents: contents}}})
	}
	changed := func(old, with string) string { return strings.Replace(header, old, with, 1) }
	for name, file := range map[string][]byte{
		"version 1": numPyFile(1, header, elements), "version 2": numPyFile(2, header, elements), "version 3": numPyFile(3, header, elements),
		"big-endian":    numPyFile(1, changed("<", ">"), "\x00\x01\x00\x02\x00\x03\n\r\x00\x05\xff\xfe"),
		"Fortran":       numPyFile(1, changed("False", "True"), "\x01\x00\r\n\x02\x00\x05\x00\x03\x00\xfe\xff"),
		"no last comma": numPyFile(1, changed(", }", "}"), elements),
		"Python 2":      numPyFile(1, changed("2, 3", "2L, 3L"), elements),
		"reordered":     numPyFile(1, `{"shape":(2,3),"fortran_order":False,"descr":"<i2"}`, elements),
	} {
		in, err := read(file)
		require.NoError(t, err, name)
		require.Equal(t, []opgraph.Word{1, 2, 3, 0x0a0d, 5, 1<<64 - 2}, kerneltest.Leaf(t, in, "a").Words, name)
	}
	for message, file := range map[string][]byte{
		"as numpy.savez writes":             []byte("PK\x03\x04"),
		"its header is too long":            []byte("\x93NUMPY\x02\x00\xff\xff\xff\xff{"),
		"version 4":                         numPyFile(4, header, elements),
		"lacks a simple type":               numPyFile(1, changed("'<i2'", "[('x', '<i2')]"), elements),
		`.astype("int16")`:                  numPyFile(1, changed("i2", "i8"), elements),
		"takes more than the limit of 80 M": numPyFile(1, changed("2, 3", "4294967296, 4294967296"), elements),
	} {
		_, err := read(file)
		require.ErrorContains(t, err, message)
	}
}

func TestANumPyMatrixFillsABarePointerButNoOtherRank(t *testing.T) {
	const header = "{'descr': '|u1', 'fortran_order': True, 'shape': (2, 3), }\n"
	file := append([]byte{0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, byte(len(header)), 0}, header+"\x01\x04\x02\x05\x03\x06"...)
	given := func(parameter string, contents []byte) (*data.Set, error) {
		k := kerneltest.Compile(t, "int kernel(unsigned char "+parameter+") { return 1; }")
		return k.Inputs(t.Context(), 1, frontend.Given{NumPy: []frontend.NumPy{{Path: "a", File: "a.npy", Contents: contents}}})
	}
	in, err := given("*a", file)
	require.NoError(t, err)
	assert.Equal(t, []opgraph.Word{1, 2, 3, 4, 5, 6}, kerneltest.Leaf(t, in, "a").Words)
	_, err = given("a[1][2][3]", file)
	require.ErrorContains(t, err, "a has the shape [2 3], but the kernel's a[1][2][3] has 3 dimensions")
	_, err = given("*a", file[:len(file)-1])
	require.ErrorContains(t, err, "the file ends before the data of its shape [2 3]")
}

func TestAnyByteOfANumPyBoolButZeroIsOne(t *testing.T) {
	file := numPyFile(1, "{'descr': '|b1', 'fortran_order': False, 'shape': (4,), }\n", "\x00\x01\x02\xff")
	in, err := kerneltest.Compile(t, "void kernel(_Bool *a) {}").Inputs(t.Context(), 1, frontend.Given{NumPy: []frontend.NumPy{{Path: "a", File: "a.npy", Contents: file}}})
	require.NoError(t, err)
	require.Equal(t, []opgraph.Word{0, 1, 1, 1}, kerneltest.Leaf(t, in, "a").Words)
}
