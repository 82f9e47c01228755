package tomlfile

import (
	"reflect"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"
)

// unquoteFor lets "4" and "true" stand for a number and a truth value wherever a T takes no string.
// The library decodes into an interface without a copy, so this changes what it decodes next.
func unquoteFor[T any](d *Document, part toml.Primitive) {
	var tree any
	if d.Meta.PrimitiveDecode(part, &tree) == nil {
		unquote(tree, reflect.TypeFor[T]())
	}
}

func unquote(value any, schema reflect.Type) any {
	if schema.Kind() == reflect.Pointer {
		schema = schema.Elem()
	}
	switch value := value.(type) {
	case map[string]any:
		fields := fieldsOf(schema)
		for key, item := range value {
			if schema.Kind() == reflect.Map {
				value[key] = unquote(item, schema.Elem())
			} else if field, known := fields[strings.ToLower(key)]; known {
				value[key] = unquote(item, field)
			}
		}
	case string:
		if parsed, err := parseAs(strings.TrimSpace(value), schema); err == nil {
			return parsed
		}
	}
	return value
}

// parseAs leaves named types alone, since they may read strings in a way of their own.
func parseAs(text string, schema reflect.Type) (any, error) {
	switch schema {
	case reflect.TypeFor[int](), reflect.TypeFor[int64](), reflect.TypeFor[uint64]():
		return strconv.ParseInt(text, 10, 64)
	case reflect.TypeFor[float64]():
		return strconv.ParseFloat(text, 64)
	case reflect.TypeFor[bool]():
		return strconv.ParseBool(text)
	}
	return nil, strconv.ErrSyntax
}
