// Package libc holds the functions of the C library that are written in C, so that their loops map like any other.
//
// In the folder source, each paragraph defines one name, in its first line that starts with static. A function of the library has the name
// of its __builtin_ form, and what only serves the others starts with __cgramap_. The text is not preprocessed, so no macro can change it.
// It may call the functions that the translator builds from opcodes, also by their __builtin_ names.
//
// The files named real_*.c are read once for double and once for float, with the words of [formats] replaced.
//
// This package may change in any release.
package libc

import (
	"embed"
	"regexp"
	"slices"
	"strings"
	"sync"

	"cgramap/frontend/internal/cfront/cpp"
)

//go:embed source
var source embed.FS

// BuiltinPrefix starts the name under which a function of the library is defined.
const BuiltinPrefix = "__builtin_"

// formats gives a floating-point type, the integer of its size, the suffix of its functions and literals, and the fields of its bits.
var formats = [][]string{
	{"REAL", "double", "WORD", "unsigned long", "$", "", "FRACTION_BITS", "52", "BIAS", "1023"},
	{"REAL", "float", "WORD", "unsigned", "$", "f", "FRACTION_BITS", "23", "BIAS", "127"},
}

var ownName = regexp.MustCompile(`__(builtin|cgramap)_\w+`)

// definitions returns the paragraphs by the names that they define.
var definitions = sync.OnceValue(func() map[string]string {
	byName := map[string]string{}
	add := func(text string) {
		for paragraph := range strings.SplitSeq(strings.ReplaceAll(text, "\r", ""), "\n\n") {
			if _, definition, ok := strings.Cut("\n"+paragraph, "\nstatic "); ok {
				head := definition[:strings.IndexAny(definition, "([=")]
				byName[strings.TrimSpace(head[strings.LastIndex(head, "__"):])] = paragraph
			}
		}
	}
	files, _ := source.ReadDir("source") // an embedded file cannot fail to open
	for _, file := range files {
		text, _ := source.ReadFile("source/" + file.Name())
		if !strings.HasPrefix(file.Name(), "real_") {
			add(string(text))
			continue
		}
		for _, words := range formats {
			add(strings.NewReplacer(words...).Replace(string(text)))
		}
	}
	return byName
})

// AddTo adds to a preprocessed file, in front of the user's first token, the functions that it names. Each follows those that it uses. Their tokens have no place.
func AddTo(file []cpp.Token) []cpp.Token {
	var text strings.Builder
	all, isAdded := definitions(), map[string]bool{}
	var add func(name string)
	add = func(name string) {
		isAdded[name] = true
		for _, used := range ownName.FindAllString(all[name], -1) {
			if !isAdded[used] {
				add(used)
			}
		}
		text.WriteString(all[name] + "\n")
	}
	for _, t := range file {
		if t.Kind != cpp.Identifier || t.IsStandard() {
			continue
		}
		if name := strings.TrimPrefix(t.Text, BuiltinPrefix); all[BuiltinPrefix+name] != "" && !isAdded[BuiltinPrefix+name] {
			add(BuiltinPrefix + name)
		}
	}
	first := slices.IndexFunc(file, func(t cpp.Token) bool { return !t.IsStandard() })
	return slices.Insert(file, max(first, 0), cpp.Scan(text.String())...)
}
