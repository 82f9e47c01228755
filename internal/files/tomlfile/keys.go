// This file holds a document's keys against the type that it was decoded into.

package tomlfile

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"cgramap/internal/diag"
)

// Names says whether letter case tells apart the names that users choose, which are the keys of a schema's maps.
type Names bool

// The kinds of names.
const (
	FoldedNames Names = false
	ExactNames  Names = true
)

// CheckKeys refuses what the library passes over: a key that T lacks, a value where a map belongs, and keys that
// differ only in letter case, of which it would take one by chance. Anything may stand under an interface or a toml.Primitive.
func CheckKeys[T any](d *Document, names Names) error {
	seen := map[string]bool{}
	schemas := map[reflect.Type]map[string]reflect.Type{}
	afterLine := 0
keys:
	for _, path := range d.Meta.Keys() {
		fault := func(depth int, cause string) *diag.Error {
			return d.Locate(afterLine, Key(path[:depth]), diag.Errorf(diag.Pos{}, "%s", cause))
		}
		schema, folded := reflect.TypeFor[T](), slices.Clone(path)
		for depth, part := range path {
			for schema.Kind() == reflect.Pointer || schema.Kind() == reflect.Slice {
				schema = schema.Elem()
			}
			if schema.Kind() == reflect.Interface || schema == reflect.TypeFor[toml.Primitive]() {
				continue keys
			}
			if schema.Kind() != reflect.Map || names == FoldedNames {
				folded[depth] = strings.ToLower(part)
			}
			if schema.Kind() == reflect.Map {
				schema = schema.Elem()
				continue
			}
			if schemas[schema] == nil {
				schemas[schema] = fieldsOf(schema)
			}
			fields := schemas[schema]
			if schema = fields[folded[depth]]; schema == nil {
				return fault(depth+1, "unknown key").WithHint("%s", diag.Suggest(part, slices.Sorted(maps.Keys(fields))))
			}
		}
		switch kind := d.Meta.Type(path...); {
		case schema.Kind() == reflect.Map && kind != "Hash":
			return fault(len(path), "expected a table, such as "+path[len(path)-1]+" = { NAME = ... }")
		case kind == "ArrayHash": // each of its tables has keys of its own
			clear(seen)
			afterLine = d.LineOf(afterLine, Key(path))
		case seen[folded.String()]:
			return fault(len(path), "this key is given twice, in different letter case")
		default:
			seen[folded.String()] = true
		}
	}
	return nil
}

// KeysOf returns the keys of a struct, in order of their names.
func KeysOf[T any]() []string { return slices.Sorted(maps.Keys(fieldsOf(reflect.TypeFor[T]()))) }

func fieldsOf(schema reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	if schema.Kind() == reflect.Struct {
		for _, field := range reflect.VisibleFields(schema) {
			if name := field.Tag.Get("toml"); name != "" {
				fields[name] = field.Type
			}
		}
	}
	return fields
}
