// This file gives an enumeration's values their names in flags and JSON.

package diag

import (
	"fmt"
	"slices"
	"strings"
)

// Names lists the names of T's values, from 0 up.
type Names[T ~uint8] []string

// Of returns a value's name.
func (n Names[T]) Of(value T) string {
	if int(value) >= len(n) {
		return fmt.Sprintf("%T(%d)", value, uint8(value))
	}
	return n[value]
}

// Parse sets a value from its name, in any letter case. kind says what is named, for the error.
func (n Names[T]) Parse(value *T, kind string, text []byte) error {
	i := slices.IndexFunc(n, func(name string) bool { return strings.EqualFold(name, string(text)) })
	if i < 0 {
		return Errorf(Pos{}, "there is no %s %q", kind, text).WithHint("%s", Suggest(string(text), n))
	}
	*value = T(i)
	return nil
}
