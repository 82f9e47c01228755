package arch

import (
	"os"
	"reflect"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/archs"
	"cgramap/frontend"
)

func manual(t *testing.T) string {
	text, err := os.ReadFile("../docs/guide/machines.md")
	require.NoError(t, err)
	return string(text)
}

func TestTheManualsExamplesParse(t *testing.T) {
	examples := regexp.MustCompile("(?s)```toml\n(.*?)```").FindAllStringSubmatch(manual(t), -1)
	require.NotEmpty(t, examples)
	for _, example := range examples {
		_, err := Reader{CompileC: frontend.CompileOperation}.Parse("machines.md", example[1], []string{"rows=4", "cols=6"})
		assert.NoError(t, err)
	}
}

func TestTheManualNamesEveryKeyAndMachine(t *testing.T) {
	words := regexp.MustCompile("[`.\\[]([a-z0-9_]+)").FindAllStringSubmatch(manual(t), -1)
	named := map[string]bool{}
	for _, word := range words {
		named[word[1]] = true
	}
	var check func(path key, schema reflect.Type)
	check = func(path key, schema reflect.Type) {
		if schema.Kind() == reflect.Map || schema.Kind() == reflect.Pointer {
			schema = schema.Elem()
		}
		if schema.Kind() != reflect.Struct {
			return
		}
		for _, field := range reflect.VisibleFields(schema) {
			if name := field.Tag.Get("toml"); name != "" {
				assert.True(t, named[name], path.With(name).String())
				check(path.With(name), field.Type)
			}
		}
	}
	check(nil, reflect.TypeFor[machineFile]())
	for _, name := range archs.Names() {
		assert.True(t, named[name], "%s: add it to the table of built-in machines in docs/guide/machines.md", name)
	}
}
