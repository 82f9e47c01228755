// This file reads pragmas, which are one way to ask for transformations.

package nest

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"cgramap/frontend/ir"
	"cgramap/internal/diag"
)

// syntax is how one transformation is written.
type syntax struct {
	name, usage string
	least, most int // arguments
	read        func(*arguments) Transformation
}

const (
	mostLoops   = 8 // that one pragma names
	largestSize = 1 << 20
)

var syntaxes = []syntax{
	{"block", "block(4, 4)", 1, mostLoops, func(a *arguments) Transformation { return Block{a.numbers(1)} }},
	{"interchange", "interchange, or interchange(i, k, j)", 0, mostLoops, func(a *arguments) Transformation { return Interchange{a.words} }},
	{"skew", "skew, or skew(2)", 0, 1, func(a *arguments) Transformation { return Skew{a.number(1, -largestSize)} }},
	{"schedule", "schedule(i + j, j)", 1, mostLoops, func(a *arguments) Transformation { return Schedule{each(a, ParseFunction)} }},
	{"distribute", "distribute", 0, 0, func(*arguments) Transformation { return Distribute{} }},
	{"fuse", "fuse, or fuse(1)", 0, 1, func(a *arguments) Transformation { return Fuse{a.number(0, -largestSize)} }},
	{"together", "together", 0, 0, func(*arguments) Transformation { return Together{} }},
	{"unroll", "unroll 4, or unroll alone for all iterations", 0, 1, func(a *arguments) Transformation { return Unroll{a.number(AllIterations, 0)} }},
	{"unroll_and_jam", "unroll_and_jam(4)", 1, 1, func(a *arguments) Transformation { return UnrollAndJam{a.number(0, 1)} }},
	{"split", "split(4)", 1, 1, func(a *arguments) Transformation { return Split{a.number(0, 1)} }},
	{"flatten", "flatten", 0, 0, func(*arguments) Transformation { return Flatten{} }},
	{"reuse", "reuse", 0, 0, func(*arguments) Transformation { return Reuse{} }},
	{"specialize", "specialize(n=32, m=8)", 1, 1 << 8, func(a *arguments) Transformation { return Specialize{each(a, parseValue)} }},
}

// Directive is a transformation, and the loop that it is for.
type Directive struct {
	Transformation
	// Skip is how many loops come first, in the order of the text, from the one that the directive stands above.
	Skip int
}

// String returns what follows "#pragma cgra".
func (d Directive) String() string {
	if d.Skip > 0 {
		return fmt.Sprintf("%s on(%d)", d.Transformation, d.Skip+1)
	}
	return d.Transformation.String()
}

// joins reports whether d is about a loop and the next, so that other statements may stand between it and them.
func (d Directive) joins() bool {
	switch d.Transformation.(type) {
	case Fuse, Together:
		return true
	}
	return false
}

var (
	ourPragma = regexp.MustCompile(`(?i)^(?:(?:cgra|hlt)\b\s*(\w*)|(unroll)\b)\s*(.*)$`)
	onClause  = regexp.MustCompile(`(?i)\s*\bon\s*\(([^()]*)\)$`)
)

// Parse reads what follows "#pragma".
func Parse(text string) (d Directive, err error) {
	parts := ourPragma.FindStringSubmatch(text)
	if parts == nil {
		return d, errors.New("it is another tool's")
	}
	name, rest := strings.ToLower(parts[1]+parts[2]), parts[3]
	var names []string
	for _, s := range syntaxes {
		names = append(names, s.name)
	}
	i := slices.Index(names, name)
	if i < 0 {
		return d, diag.Errorf(diag.Pos{}, "there is no transformation %q", name).WithHint("%s", diag.Suggest(name, names))
	}
	if clause := onClause.FindStringSubmatch(rest); clause != nil {
		on, err := wholeNumber(clause[1], 1)
		if err != nil {
			return d, err
		}
		d.Skip, rest = int(on)-1, strings.TrimSuffix(rest, clause[0])
	}
	s, args := syntaxes[i], &arguments{words: ir.PragmaArguments(rest)}
	if !strings.HasPrefix(rest, "(") && s.most == 1 && rest != "" {
		args.words = []string{rest} // as in: unroll n / 2, which is then refused as a whole
	}
	if len(args.words) < s.least || len(args.words) > s.most {
		return d, diag.Errorf(diag.Pos{}, "%s does not take %s", name, diag.Count(len(args.words), "argument")).WithHint("write it as %s", s.usage)
	}
	d.Transformation = s.read(args)
	return d, args.err
}

// arguments keeps the first fault in reading them.
type arguments struct {
	words []string
	err   error
}

func each[T int64 | Function | Value](a *arguments, parse func(string) (T, error)) []T {
	values := make([]T, len(a.words))
	for i := 0; i < len(values) && a.err == nil; i++ {
		values[i], a.err = parse(a.words[i])
	}
	return values
}

func (a *arguments) numbers(least int64) []int64 {
	return each(a, func(word string) (int64, error) { return wholeNumber(word, least) })
}

func (a *arguments) number(otherwise, least int64) int64 {
	return append(a.numbers(least), otherwise)[0]
}

func wholeNumber(text string, least int64) (int64, error) {
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil || n < least || n > largestSize {
		return 0, fmt.Errorf("%s is not a constant from %d to %d", text, least, largestSize)
	}
	return n, nil
}

func parseValue(setting string) (Value, error) {
	name, text, _ := strings.Cut(setting, "=")
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil {
		return Value{}, fmt.Errorf("%s is not NAME=CONSTANT", setting)
	}
	return Value{strings.TrimSpace(name), n}, nil
}

// HasPragmas reports whether b holds a pragma that Transform would apply.
func HasPragmas(b ir.Block) bool {
	for pragma := range ir.Find[*ir.Pragma](b) {
		if ourPragma.MatchString(pragma.Text) {
			return true
		}
	}
	return false
}

// Joins returns how many loops a pragma takes besides the one below it.
func Joins(p *ir.Pragma) int {
	if d, err := Parse(p.Text); err == nil && d.joins() {
		return 1
	}
	return 0
}

// FirstReordering returns the first of b's pragmas that may change the order of its loads and stores, or nil.
func FirstReordering(b ir.Block) *ir.Pragma {
	// Unrolling keeps the order, except that it reads a loop's limit once for several iterations.
	hasLimitInMemory := false
	for loop := range ir.Find[*ir.Loop](b) {
		hasLimitInMemory = hasLimitInMemory || ir.ReadsMemory(loop.Cond) || ir.IsInt(loop.Cond, 1)
	}
	for pragma := range ir.Find[*ir.Pragma](b) {
		d, err := Parse(pragma.Text)
		_, unrolls := d.Transformation.(Unroll)
		_, specializes := d.Transformation.(Specialize)
		if err == nil && (hasLimitInMemory || !unrolls && !specializes) {
			return pragma
		}
	}
	return nil
}
