// This file gives character constants their values.

package cpp

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

var (
	numericEscape = regexp.MustCompile(`^\\(?:([0-7]{1,3})|x0*([[:xdigit:]]{1,8})|u([[:xdigit:]]{4})|U([[:xdigit:]]{8}))`)
	namedEscapes  = map[rune]rune{'a': 7, 'b': 8, 'e': 27, 'E': 27, 'f': 12, 'n': 10, 'r': 13, 't': 9, 'v': 11}
)

// CharacterValue returns the value of a token of kind Character and the name of its type, or false if it is malformed.
func CharacterValue(text string) (value int64, cType string, ok bool) {
	prefix, body, _ := strings.Cut(text[:len(text)-1], "'")
	units := codeUnits(body, prefix == "")
	if len(units) == 0 || prefix == "u8" {
		return 0, "", false
	}
	switch last := units[len(units)-1]; {
	case prefix == "L":
		return int64(int32(last)), "int", true
	case prefix == "u":
		return int64(last), "unsigned short", last <= 0xffff
	case prefix == "U":
		return int64(last), "unsigned", true
	case len(units) == 1:
		return int64(int8(last)), "int", true
	}
	var packed int32
	for _, unit := range units {
		packed = packed<<8 | int32(uint8(unit))
	}
	return int64(packed), "int", true
}

// codeUnits decodes what stands between the quotes: to bytes of UTF-8 if isNarrow, and else to code points.
func codeUnits(body string, isNarrow bool) (units []uint32) {
	addRune := func(r rune) {
		if !isNarrow {
			units = append(units, uint32(r))
			return
		}
		for _, c := range utf8.AppendRune(nil, r) {
			units = append(units, uint32(c))
		}
	}
	for length := 0; body != ""; body = body[length:] {
		var r rune
		switch number := numericEscape.FindStringSubmatch(body); {
		case number != nil:
			base := 16
			if number[1] != "" {
				base = 8
			}
			n, _ := strconv.ParseUint(strings.Join(number[1:], ""), base, 32) // the pattern bounds it
			length = len(number[0])
			if number[3]+number[4] != "" {
				addRune(rune(n))
			} else {
				units = append(units, uint32(n))
			}
		case body[0] == '\\':
			r, length = rune(body[1]), 2
			if strings.ContainsRune("xuU", r) {
				return nil
			} else if named, isNamed := namedEscapes[r]; isNamed {
				r = named
			}
			addRune(r)
		case isNarrow:
			units, length = append(units, uint32(body[0])), 1
		default:
			r, length = utf8.DecodeRuneInString(body)
			addRune(r)
		}
	}
	return units
}
