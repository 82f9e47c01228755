// This file decides what becomes of a finding that leaves the netlist well defined.
// A flaw makes a machine useless or a key void, and is an error. But a sweep must be able to pass through
// points that void some of the file, so under --set it is a warning, unless it lies in a key that --set gives.
// A doubt is always a warning.

package arch

import (
	"fmt"
	"slices"
	"strings"

	"cgramap/internal/diag"
)

func (s *source) flaw(k key, hint, format string, args ...any) {
	_, isSet := s.overrideOf(k)
	switch {
	case !isSet && len(s.overrides) > 0:
		s.doubt(k, hint, format, args...)
	case s.fatal == nil:
		s.fatal = s.hinted(k, hint, format, args...)
	}
}

func (s *source) doubt(k key, hint, format string, args ...any) {
	if len(s.warnings) == maxWarnings {
		return
	}
	if text := s.hinted(k, hint, format, args...).Error(); !slices.Contains(s.warnings, text) {
		s.warnings = append(s.warnings, text)
	}
}

func (s *source) hinted(k key, hint, format string, args ...any) error {
	return s.locate(k, diag.Errorf(diag.Pos{}, format, args...).WithHint("%s", hint))
}

func (e *expander) gridName() string { return fmt.Sprintf("%dx%d", e.machine.Rows, e.machine.Cols) }

// checkSelects reports a table whose rows and cols leave it no tile.
func (e *expander) checkSelects(k key, r region) {
	for range e.tiles(r) {
		return
	}
	e.doubt(k, "change its rows and cols, or remove it", "it selects no tile of the %s grid, so it has no effect", e.gridName())
}

// outgrows reports whether a step fits the grid that the file states, but not the smaller one that --set has made of it.
func (e *expander) outgrows(step Tile) bool {
	fits := func(rows, cols int) bool { return max(step.Row, -step.Row) < rows && max(step.Col, -step.Col) < cols }
	return fits(e.statedRows, e.statedCols) && !fits(e.machine.Rows, e.machine.Cols)
}

// checkTimed reports the entries of a table of cycles, and of its unpipelined list, that change none of units.
func (e *expander) checkTimed(k key, cycles map[string]int, unpipelinedKey key, unpipelined words, units []draftUnit) {
	some := func(word string, holds func(Timing) bool) bool {
		for i := range units {
			if slices.ContainsFunc(e.names[strings.ToLower(word)], func(f Function) bool { return units[i].Has(f) && holds(units[i].Timing(f)) }) {
				return true
			}
		}
		return false
	}
	exists := func(k key, word string) bool {
		found := some(word, func(Timing) bool { return true })
		if !found {
			e.flaw(k, "add it to ops, or remove it here", "no unit here has an operation that %q names", word)
		}
		return found
	}
	for _, word := range sortedKeys(cycles) {
		if !strings.EqualFold(word, "default") {
			exists(k.With(word), word)
		}
	}
	for _, word := range unpipelined {
		if !strings.HasPrefix(word, "-") && exists(unpipelinedKey, word) && !some(word, func(t Timing) bool { return t.Delay > 0 }) {
			e.doubt(unpipelinedKey, fmt.Sprintf("give it more cycles in %s, or remove it here", k[len(k)-1]), "%q is over within its first cycle, so it blocks nothing", word)
		}
	}
}

// checkHeaderUse reports the keys of both forms that nothing in the netlist answers to.
func (e *expander) checkHeaderUse() {
	m := e.machine
	for _, fused := range m.Fused {
		if !e.anyUnit(func(u *Unit) bool { return u.Has(fused.Function) }) {
			e.flaw(key{"fused", fused.Name}, "add its name to a list of ops", "no unit has this operation")
		}
	}
	if m.Banks > 0 && !e.anyUnit((*Unit).AccessesMemory) {
		e.flaw(key{"banks"}, "give a tile access to memory, or remove banks", "no unit loads or stores, so the banks serve nothing")
	}
}

func (e *expander) anyUnit(holds func(*Unit) bool) bool {
	for i := range e.units {
		if holds(&e.units[i].Unit) {
			return true
		}
	}
	return false
}
