// In DOT an immediate is a number or $name, the live-in of that name. A decimal
// number is a value of the type at hand; a hexadecimal one gives the word's bits.

package opgraph

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"unicode"
)

const liveInPrefix = "$"

func isListSeparator(r rune) bool { return r == ',' || unicode.IsSpace(r) }

func formatImmediate(m Immediate, t Type) string {
	switch {
	case strings.ContainsFunc(m.LiveIn, isListSeparator) || strings.Contains(m.LiveIn, "%"):
		return liveInPrefix + url.PathEscape(m.LiveIn)
	case m.LiveIn != "":
		return liveInPrefix + m.LiveIn
	case t.IsFloat() && t.FromFloat(t.Float(m.Word)) != m.Word:
		return fmt.Sprintf("%#x", uint64(m.Word))
	case t.IsFloat() || t == U64:
		return t.Format(m.Word)
	}
	return I64.Format(m.Word)
}

// parseImmediate takes integers of up to 64 bits whatever t's width, since an
// initial value may be wider than the results that follow it.
func parseImmediate(text string, t Type) (Immediate, error) {
	if name, isLiveIn := strings.CutPrefix(text, liveInPrefix); isLiveIn && name != "" {
		if unescaped, err := url.PathUnescape(name); err == nil {
			name = unescaped
		}
		return Immediate{LiveIn: name}, nil
	}
	if digits, isHex := strings.CutPrefix(strings.ToLower(text), "0x"); isHex {
		if bits, err := strconv.ParseUint(digits, 16, 64); err == nil {
			return Immediate{Word: Word(bits)}, nil
		}
	}
	if !t.IsFloat() {
		if word, ok := parseInteger(text); ok {
			return Immediate{Word: word}, nil
		}
	}
	word, err := t.Parse(text)
	return Immediate{Word: word}, err
}

// parseInteger takes a signed or an unsigned number of up to 64 bits.
func parseInteger(text string) (Word, bool) {
	for _, t := range [...]Type{I64, U64} {
		if word, err := t.Parse(text); err == nil {
			return word, true
		}
	}
	return 0, false
}

// parseValue reads a node's own value, which must fit t's width as a signed or an unsigned number.
func parseValue(text string, t Type) (Immediate, error) {
	m, err := parseImmediate(text, t)
	if err == nil && m.Word != t.Unsigned(m.Word) && m.Word != Word(t.asSigned(m.Word)) {
		err = fmt.Errorf("%s does not fit type %s", text, t)
	}
	m.Word = t.Wrap(m.Word)
	return m, err
}
