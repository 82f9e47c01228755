package cloog

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/frontend/poly/scan/scantest"
	"cgramap/internal/diag"
)

// square has its lines between bars.
const square = "c|0 3|0|1|4 5|1 1 0 0 0|1 -1 0 1 0|1 0 1 0 0|1 0 -1 1 0|0 0 0|0|1|1 6|0 -1 1 1 0 0|0"

func translate(text string) (string, error) {
	f, err := Read("f", strings.ReplaceAll(text, "|", "\n"))
	if err != nil {
		return "", err
	}
	code, err := f.Generate()
	if err != nil {
		return "", err
	}
	f.Warnings()
	return f.C(code), nil
}

func TestOtherSpellingsGiveTheSameCode(t *testing.T) {
	want, err := translate(square)
	require.NoError(t, err)
	for _, change := range [][2]string{
		{"c|", "C # language|"},
		{"c|", "f|"},
		{"|4 5|", "|1|4 5|"},
		{"|4 5|", "|4 5 2 0 0 1|"},
		{"|4 5|", "|| \t|# rows|4\t5 rows and columns|"},
		{"1 1 0 0 0", "1 +1 -0 00 0#i >= 0"},
		{"0 3|0|", "1 3|1 0 1|1|M|"},
		{"1 1 0 0|0", "1 1 0 0"},
	} {
		require.Contains(t, square, change[0])
		got, err := translate(strings.Replace(square, change[0], change[1], 1))
		require.NoError(t, err, change[1])
		require.Equal(t, want, got, change[1])
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	for _, c := range []struct{ old, new, message string }{
		{square, "", "f: the file ends before the language"},
		{"c|", "", `f:1: expected the language, and found "0"`},
		{"0 3", "1 3|1 0 -1", "f:2: no values of the parameters satisfy the context"},
		{"0 3", "[n] -> { : }", "f:2: the context is in isl's notation"},
		{"0 3|0", "0 4|1|n", "f:4: expected 2 parameter names, and found 1"},
		{"|1|4 5", "|999999999999|4 5", "f:4: the count of statements is 999999999999, and must be from 0 to 5000"},
		{"4 5", "-4 5", "f:5: the count of rows in the domain of S1 is -4"},
		{"4 5", "4 2", "f:5: the count of columns in the domain of S1 is 2, and must be from 3"},
		{"4 5", "4 5 1 0 1 1", "f:5: the domain of S1 has local dimensions"},
		{"4 5", "5 5", "f:10: expected 5 numbers for row 5 of the domain of S1, and found 3"},
		{"4 5", "3 5", "f:9: expected 3 numbers for the options of S1"},
		{"4 5", "2|0 4|4 5", "f:7: the domain of S1 has 5 columns, and needs 4"},
		{"1 1 0 0 0", "2 1 0 0 0", "f:6: a row starts with 2"},
		{"1 1 0 0 0", "1 1 0 0 0.5", `f:6: expected row 1 of the domain of S1, and found "0.5"`},
		{"1 1 0 0 0", "1 1 0 0 99999999999999999999", "f:6: 99999999999999999999 is outside the limit"},
		{"1 1 0 0 0", "1 0 0 0 0", "has no lower bound in S1"},
		{"1 1 0 0 0|1 -1 0 1 0", "1 4000000000000 3 0 0|1 -7 5000000000001 1 0", "f:5: in S1, a coefficient grows past 64 bits"},
		{"|1|1 6", "|2|1 6", "f:12: the count of scattering functions is 2, and that of statements is 1"},
		{"|1|1 6|0 -1 1 1 0 0|0", "", "f:11: the file ends before the count of scattering functions"},
		{"0 -1 1 1 0 0", "1 -1 1 1 0 0", "f:5: c1 has no lower bound in S1"},
	} {
		_, err := translate(strings.Replace(square, c.old, c.new, 1))
		require.ErrorContains(t, err, c.message)
	}
}

func TestFilesPastALimitAreRefused(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	dense := func(rows, variables int) string {
		text := fmt.Sprintf("%d %d|", rows, variables+2)
		for range rows {
			text += "1 "
			for range variables {
				text += fmt.Sprint(r.IntN(7)-3, " ")
			}
			text += "99|"
		}
		return text
	}
	for message, text := range map[string]string{
		"f: the file is larger than the limit of 8 MB":                                 square + strings.Repeat("|", 8<<20),
		"f:5: the count of polyhedra in the domain of S1 is 65":                        "c|0 2|0|1|65|",
		"f:5: in S1, the constraints are too hard to solve within the work limit":      "c|0 2|0|1|" + dense(200, 20) + "0 0 0|0|0",
		"f:2: in the context, the constraints are too hard to solve within the work l": "c|2|" + dense(200, 20) + dense(200, 20) + "0|0|0|0",
	} {
		_, err := translate(text)
		require.ErrorContains(t, err, message)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(square)
	for seed := range 6 {
		f.Add(format(scantest.Random(seed)))
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := translate(text); err != nil {
			require.ErrorAs(t, err, new(*diag.Error))
		}
	})
}

func TestDamagedFilesGiveCodeOrAMessage(t *testing.T) {
	words := []string{"", "0", "1", "2", "-1", "7", "x", "\n", "\n0\n", "4611686018427387904", "-4611686018427387904", "3000000000"}
	r := rand.New(rand.NewPCG(1, 1))
	accepted := 0
	for seed := range 1000 {
		lines := strings.Split(format(scantest.Random(seed%200)), "\n")
		at := r.IntN(len(lines))
		if r.IntN(8) == 0 {
			lines = slices.Delete(lines, at, at+1+r.IntN(len(lines)-at))
		} else {
			line := strings.Split(lines[at], " ")
			line[r.IntN(len(line))] = words[r.IntN(len(words))]
			lines[at] = strings.Join(line, " ")
		}
		if _, err := translate(strings.Join(lines, "\n")); err == nil {
			accepted++
		} else {
			fault, isFault := errors.AsType[*diag.Error](err)
			require.True(t, isFault && fault.Hint != "", "seed %d: %v", seed, err)
		}
	}
	require.InDelta(t, 500, accepted, 400)
}
