// This file is what the TOML files of sweeps and suites have in common.

package sweep

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"

	"cgramap/internal/diag"
	"cgramap/internal/files/tomlfile"
)

const fileVersion = 1

type document struct {
	*tomlfile.Document
	inputs  fileSet
	checked map[string]verdict // by machine and files, which most jobs share
}

func (d *document) folder() string { return filepath.Dir(d.File) }

func decode[T any](path, text string, into *T) (*document, error) {
	d, err := tomlfile.Decode(path, text, fileVersion, into)
	return &document{d, fileSet{path: true}, map[string]verdict{}}, err
}

func isTOML(text string) bool {
	d, _ := decode("", text, new(toml.Primitive))
	return d.Document != nil
}

// errorAt places an error at the line of a dotted key.
func (d *document) errorAt(key string, err error) error {
	cause, hint := diag.CutHint(keyNames.Replace(err.Error()))
	return d.Locate(0, tomlfile.Key{key}, &diag.Error{Cause: cause, Hint: hint})
}

// literal writes a decoded value as TOML, on one line.
func literal(value any) string {
	var parts []string
	switch value := value.(type) {
	case int64:
		return strconv.FormatInt(value, 10)
	case []any:
		for _, item := range value {
			parts = append(parts, literal(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case json.Number: // TOML has no integer past 63 bits, so that becomes a string
		if _, err := value.Int64(); err == nil || strings.ContainsAny(string(value), ".eE") {
			return string(value)
		}
		return literal(string(value))
	case map[string]any:
		for key, item := range value {
			parts = append(parts, toml.Key{key}.String()+" = "+literal(item))
		}
		slices.Sort(parts)
		return "{ " + strings.Join(parts, ", ") + " }"
	}
	text, _ := toml.Marshal(map[string]any{"v": value}) // what was decoded can be encoded
	return strings.TrimSpace(strings.TrimPrefix(string(text), "v = "))
}
