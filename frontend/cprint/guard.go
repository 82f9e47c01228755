// This file prints the test for overlapping arrays.

package cprint

import (
	"fmt"
	"slices"
	"strings"

	"cgramap/frontend/ir"
)

// overlapTest defines the macro that a guard calls. When cgramap reads the C again it makes its own test, and needs only the guard's place.
const overlapTest = `#ifdef __CGRAMAP__
int ` + ir.GuardFunction + `(void);
#define cgra_overlap(...) ` + ir.GuardFunction + `()
#else
// What a function may touch through one variable: the items from first to end, each of a size.
// A range that passes the limits of int may be anywhere.
struct cgra_span { const void *start; long long size, first, end; int variable, is_pointer, writes; };
static int cgra_spans_meet(struct cgra_span a, struct cgra_span b) {
  unsigned long long x = (unsigned long long)a.start, y = (unsigned long long)b.start;
  if (a.variable == b.variable || !(a.writes || b.writes) || !(a.is_pointer || b.is_pointer)) return 0;
  if (a.first != (int)a.first || a.end != (int)a.end || b.first != (int)b.first || b.end != (int)b.end) return 1;
  return a.first < a.end && b.first < b.end &&
         (long long)(y - x) < a.end * a.size - b.first * b.size && (long long)(x - y) < b.end * b.size - a.first * a.size;
}
static int cgra_any_meet(const struct cgra_span *spans, int count) {
  for (int i = 0; i < count; i++)
    for (int j = 0; j < i; j++)
      if (cgra_spans_meet(spans[i], spans[j])) return 1;
  return 0;
}
#define cgra_overlap(count, ...) cgra_any_meet((const struct cgra_span[]){__VA_ARGS__}, count)
#endif`

// overlapNames are the identifiers that overlapTest and originMacro declare.
var overlapNames = []string{"cgra_overlap", "cgra_span", "cgra_spans_meet", "cgra_any_meet", "cgra_origin"}

func (f *function) guard(s *ir.Guard) {
	if len(s.Spans) == 0 || len(s.Aliases) > 0 { // the body is always right
		f.line("{")
		f.block(s.Body)
		f.line("}")
		return
	}
	f.helpers[overlapNames[0]] = overlapTest
	var variables, spans []string
	for _, span := range s.Spans {
		name := f.nameOf(f.places[span.Array].object)
		if !slices.Contains(variables, name) {
			variables = append(variables, name)
		}
		text := fmt.Sprintf("{%s, %d, %d, %d}", f.extent(span, name), slices.Index(variables, name), bit(span.Array.Storage == ir.Parameter), bit(span.Writes))
		if !slices.Contains(spans, text) {
			spans = append(spans, text)
		}
	}
	f.line("if (cgra_overlap(%d,\n    %s)) {", len(spans), strings.Join(spans, ",\n    "))
	f.block(s.Body)
	f.line("}")
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// extent returns the start, size, first and end of a span. The items of an array of structs are whole structs.
func (f *function) extent(span ir.Span, name string) string {
	a, o := span.Array, f.places[span.Array].object
	switch {
	case a.Storage != ir.Parameter && (!o.isArray() || !a.IsOpen()) && (span.First == nil || o.isStruct() || !o.isArray()):
		return fmt.Sprintf("&%s, sizeof %[1]s, 0, 1", name)
	case o.isStruct() && len(dimsAt(a, 0)) == 1 && ir.IsInt(a.Dims[0].Len, 1): // a pointer to one struct
		return fmt.Sprintf("%s, sizeof *%[1]s, 0, 1", name)
	case span.First == nil || o.isStruct() && len(a.Dims) > 1:
		return name + ", 1, 0, 1LL << 32"
	case o.isStruct():
		return fmt.Sprintf("%s, sizeof *%[1]s, %s, %s", name, f.expr(span.First).text, f.expr(span.End).text)
	}
	return fmt.Sprintf("%s, sizeof(%s), %s, %s", name, f.elementType(o, 0), f.expr(span.First).text, f.expr(span.End).text)
}
