// Package jsonfile holds what the readers of users' JSON share: errors with lines, the version, and a limit on lists.
//
// This package may change in any release.
package jsonfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"cgramap/internal/diag"
)

// Fault gives a decoder's error its line.
func Fault(path, text string, err error) *diag.Error {
	var offset int64
	cause := err.Error()
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = syntax.Offset
	} else if wrongType, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		offset, cause = wrongType.Offset, "unexpected "+wrongType.Value
		if path := wrongType.Field; path != "" { // only its last part is sure to be a key, and not the name of a Go type
			cause += fmt.Sprintf(" for %q", path[strings.LastIndex(path, ".")+1:])
		}
	}
	return diag.Errorf(diag.Pos{File: path, Line: 1 + strings.Count(text[:offset], "\n")}, "%s", cause).WithSource(text)
}
