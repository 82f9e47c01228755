// This file reads the two small notations for places: spans of rows or columns,
// and references to the elements of other tiles.

package arch

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"cgramap/internal/diag"
)

// span is a set of rows or columns; nil is all of them.
type span []interval

// interval is first, first+step and so on up to last. A negative end counts back from the grid's size.
type interval struct{ first, last, step int }

var intervalSyntax = regexp.MustCompile(`^(\d{1,4}|last(?:-\d{1,4})?)?(\.\.)?(\d{1,4}|last(?:-\d{1,4})?)?(?:/([1-9]\d{0,3}))?$`)

func (s *span) UnmarshalTOML(value any) error {
	list, isList := value.([]any)
	if !isList {
		list = []any{value}
	}
	*s = span{}
	for _, item := range list {
		for part := range strings.SplitSeq(fmt.Sprint(item), ",") {
			parsed, err := parseInterval(part)
			if err != nil {
				return err
			}
			if *s = append(*s, parsed); len(*s) > maxIntervals {
				return checkLength(len(*s), maxIntervals)
			}
		}
	}
	return nil
}

func parseInterval(text string) (interval, error) {
	text = strings.ToLower(strings.ReplaceAll(text, " ", ""))
	if text == "*" || text == "all" {
		text = ".."
	}
	parts := intervalSyntax.FindStringSubmatch(text)
	if parts == nil || parts[2] == "" && (parts[1] == "" || parts[3] != "" || parts[4] != "") {
		return interval{}, fmt.Errorf(`%q selects no rows or columns: write 0, "last", "1..3", "1..", "0../2" or "all"`, text)
	}
	number := func(text string, otherwise int) int {
		back, fromEnd := strings.CutPrefix(text, "last")
		n, err := strconv.Atoi(back)
		switch {
		case fromEnd:
			return n - 1
		case err != nil:
			return otherwise
		}
		return n
	}
	first := number(parts[1], 0)
	if parts[2] == "" {
		return interval{first, first, 1}, nil
	}
	last := number(parts[3], -1)
	if first > last && (first < 0) == (last < 0) {
		return interval{}, fmt.Errorf("%q runs backwards: put the lower end first", text)
	}
	return interval{first, last, number(parts[4], 1)}, nil
}

func (s span) has(index, size int) bool {
	return s == nil || slices.ContainsFunc(s, func(v interval) bool {
		first, last := v.first, v.last
		if first < 0 {
			first += size
		}
		if last < 0 {
			last += size
		}
		return index >= first && index <= last && (index-first)%v.step == 0
	})
}

func (s span) indices(size int) (found []int) {
	for i := range size {
		if s.has(i, size) {
			found = append(found, i)
		}
	}
	return found
}

func (s span) isEmpty() bool { return s != nil && len(s) == 0 }

// outside returns a single index of s that a grid of this size lacks. A range may run past the edge.
func (s span) outside(size int) (index int, found bool) {
	for _, v := range s {
		switch {
		case v.first != v.last:
		case v.first >= size:
			return v.first, true
		case v.first < -size:
			return v.first + size, true
		}
	}
	return 0, false
}

func (r region) has(t Tile, m *Machine) bool {
	return r.Rows.has(t.Row, m.Rows) && r.Cols.has(t.Col, m.Cols)
}

// coordinate is the row or column of a reference: an offset from the reader's own, or a span.
type coordinate struct {
	offset int
	span   span
}

// indices returns the rows or columns that c means for a reader at own.
func (c coordinate) indices(own, size int, wraps bool) []int {
	switch target := own + c.offset; {
	case c.span != nil:
		return c.span.indices(size)
	case target >= 0 && target < size:
		return []int{target}
	case wraps && c.offset%size != 0: // a link that wraps onto its own tile is no link
		return []int{(target%size + size) % size}
	}
	return nil
}

// reference names elements: those called name, or those that start with it, in the tiles at row and col.
type reference struct {
	row, col coordinate
	name     string
	isPrefix bool
	mention  *mention // nil in the short form
}

func (r reference) matches(name string) bool {
	return name == r.name || r.isPrefix && strings.HasPrefix(name, r.name)
}

var compass = map[string]Tile{
	"north": {-1, 0}, "south": {1, 0}, "west": {0, -1}, "east": {0, 1},
	"northwest": {-1, -1}, "northeast": {-1, 1}, "southwest": {1, -1}, "southeast": {1, 1},
}

var referenceSyntax = regexp.MustCompile(`^(?:(?:([a-z]+)|\[([^,]+),([^,]+)\])\.)?([a-z0-9_]*)(\*?)$`)

func parseReference(text string) (reference, *diag.Error) {
	parts := referenceSyntax.FindStringSubmatch(strings.ToLower(strings.ReplaceAll(text, " ", "")))
	if parts == nil || parts[4]+parts[5] == "" {
		return reference{}, diag.Errorf(diag.Pos{}, "%q is not a reference", text).WithHint(`write "out", "north.out", "[+0,-2].out" or "in_*"`)
	}
	ref := reference{name: parts[4], isPrefix: parts[5] != ""}
	if direction := parts[1]; direction != "" {
		step, known := compass[direction]
		if !known {
			return ref, diag.Errorf(diag.Pos{}, "there is no direction %q", direction).WithHint("%s", diag.Suggest(direction, sortedKeys(compass)))
		}
		ref.row.offset, ref.col.offset = step.Row, step.Col
	}
	for i, c := range []*coordinate{&ref.row, &ref.col} {
		part := parts[2+i]
		offset, err := strconv.ParseInt(part, 10, 16)
		switch {
		case part == "":
		case err == nil && (part[0] == '+' || part[0] == '-'):
			c.offset = int(offset)
		default:
			if err := c.span.UnmarshalTOML(part); err != nil {
				return ref, diag.Errorf(diag.Pos{}, "in the reference %q, %v", text, err)
			}
		}
	}
	return ref, nil
}
