// cc hands over a pragma's tokens as written, and has no way to expand them. So the preprocessor runs
// once more, on files in which each pragma's arguments also stand as ordinary text between two markers.

package cfront

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/ir"
)

const pragmaMarker = "__cgramap_pragma"

var (
	pragmaParts   = regexp.MustCompile(`^(\w+)(.*[A-Za-z_].*)$`)
	pragmaSizes   = regexp.MustCompile(`(?i)^(unroll\b|(?:cgra|hlt) \w+)(.*)$`)
	identifier    = regexp.MustCompile(`\b[A-Za-z_]\w*`)
	markedPattern = regexp.MustCompile(`(?s)` + pragmaMarker + `_(\d+)\b(.*?)` + pragmaMarker + `_end`)
)

// expandPragmas expands the macros after each pragma's first word, as they are defined at its line.
// A pragma whose arguments do not expand stays as written, since it may be another tool's.
func (u *Unit) expandPragmas(config cc.Config, sources []cc.Source) {
	lines := map[string][]string{}
	for i, pragma := range u.pragmas {
		parts, file := pragmaParts.FindStringSubmatch(pragma.Text), pragma.Pos.File
		if parts == nil || u.files.texts[file] == "" || strings.Count(parts[2], "(") != strings.Count(parts[2], ")") {
			continue
		}
		if lines[file] == nil {
			text, _ := u.files.read(file) // it has been read before
			lines[file] = strings.Split(text, "\n")
		}
		if at := pragma.Pos.Line - 1; at < len(lines[file]) && strings.HasPrefix(strings.TrimSpace(lines[file][at]), "#") {
			lines[file][at] = fmt.Sprintf("%s_%d %s %[1]s_end\n%[4]s", pragmaMarker, i, parts[2], lines[file][at])
		}
	}
	if len(lines) == 0 {
		return
	}
	marked := &files{texts: maps.Clone(u.files.texts), edited: maps.Clone(u.files.edited)}
	for file := range lines {
		marked.edited[file] = strings.Join(lines[file], "\n")
	}
	config.FS, config.PragmaHandler = marked, includedOnce{}.handle
	var output strings.Builder
	if cc.Preprocess(&config, sources, &output) != nil {
		return
	}
	for _, match := range markedPattern.FindAllStringSubmatch(output.String(), -1) {
		if i, err := strconv.Atoi(match[1]); err == nil && i < len(u.pragmas) {
			u.pragmas[i].Text = withArguments(u.pragmas[i].Text, strings.Join(strings.Fields(match[2]), " "))
		}
	}
}

// withArguments replaces what follows a pragma's first word.
func withArguments(text, arguments string) string {
	parts := pragmaParts.FindStringSubmatch(text)
	switch {
	case parts == nil:
		return text
	case strings.HasPrefix(parts[2], " "):
		return strings.TrimSpace(parts[1] + " " + arguments)
	}
	return parts[1] + arguments
}

// withEnumerators gives their values to the enumerators among the arguments of a loop's pragma.
func withEnumerators(text string, scope *cc.Scope) string {
	parts := pragmaSizes.FindStringSubmatch(text)
	if parts == nil || scope == nil {
		return text
	}
	return parts[1] + identifier.ReplaceAllStringFunc(parts[2], func(name string) string {
		owner := scope
		for owner != nil && owner.Nodes[name] == nil {
			owner = owner.Parent
		}
		if owner == nil || declaresBelow(scope, name) { // it may be a loop's counter
			return name
		}
		if enumerator, ok := owner.Nodes[name][0].(*cc.Enumerator); ok {
			return fmt.Sprint(enumerator.Value())
		}
		return name
	})
}

func declaresBelow(scope *cc.Scope, name string) bool {
	return slices.ContainsFunc(scope.Children, func(inner *cc.Scope) bool { return inner.Nodes[name] != nil || declaresBelow(inner, name) })
}

// PragmaArguments splits what follows a pragma's name: at the commas of "(4, N / 2)", and else at spaces too.
func PragmaArguments(text string) []string {
	words := split(text, ", ")
	if len(words) == 1 && strings.HasPrefix(text, "(") && strings.HasSuffix(text, ")") {
		return split(text[1:len(text)-1], ",")
	}
	return words
}

// split cuts text at the separators that are outside all brackets.
func split(text, separators string) []string {
	depth, start := 0, 0
	var parts []string
	for i, r := range text {
		switch {
		case r == '(' || r == '[':
			depth++
		case r == ')' || r == ']':
			depth--
		case depth == 0 && strings.ContainsRune(separators, r):
			parts, start = append(parts, strings.TrimSpace(text[start:i])), i+1
		}
	}
	return slices.DeleteFunc(append(parts, strings.TrimSpace(text[start:])), func(part string) bool { return part == "" })
}

// Integer returns the value of a constant expression of C, such as a pragma's argument, if that is an integer.
func Integer(expression string) (n int64, ok bool) {
	if n, err := strconv.ParseInt(strings.TrimSpace(expression), 0, 32); err == nil && !strings.ContainsAny(expression, "_oO") {
		return n, true // without the parser, which takes a thousand times as long
	}
	const name = "argument"
	unit, err := Parse(name, fmt.Sprintf("void %s(void) { __typeof__(%s) __value = (%[2]s); }", name, expression), Options{})
	if err != nil {
		return 0, false
	}
	modules, err := Translate([]*Unit{unit}, name, nil)
	if err != nil || modules[0].Func(name) == nil {
		return 0, false
	}
	if body := modules[0].Func(name).Body; len(body) == 1 {
		if assign, isAssign := body[0].(*ir.Assign); isAssign {
			return ir.IntValue(assign.Value)
		}
	}
	return 0, false
}
