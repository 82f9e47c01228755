// This file holds operations to the tiles and cycles that the user chooses.

package mapper

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"cgramap/arch"
	"cgramap/internal/diag"
	"cgramap/schedule"
)

// Pin fixes the tile of an operation, its cycle, or both.
type Pin struct {
	Name  string     // as in a report's placement
	Tile  *arch.Tile // nil for any
	Cycle *int       // from the start of an iteration; nil for any
}

var pinPattern = regexp.MustCompile(`^\s*(.*\S)\s*=\s*(?:(\d{1,5})\s*,\s*(\d{1,5}))?\s*(?:@\s*(\d{1,5}))?\s*$`)

// ParsePin reads NAME=ROW,COL or NAME=@CYCLE or NAME=ROW,COL@CYCLE.
func ParsePin(text string) (Pin, error) {
	parts := pinPattern.FindStringSubmatch(text)
	if parts == nil || parts[2]+parts[4] == "" {
		return Pin{}, diag.Errorf(diag.Pos{}, "cannot read the pin %q", text).WithHint("write NAME=ROW,COL or NAME=@CYCLE or NAME=ROW,COL@CYCLE")
	}
	number := func(digits string) int {
		n, _ := strconv.Atoi(digits) // the pattern has checked them
		return n
	}
	pin := Pin{Name: parts[1]}
	if parts[2] != "" {
		pin.Tile = &arch.Tile{Row: number(parts[2]), Col: number(parts[3])}
	}
	if parts[4] != "" {
		pin.Cycle = new(number(parts[4]))
	}
	return pin, nil
}

// pinError is a pin that makes no sense, as against one that no mapping can keep.
type pinError struct{ error }

func (e pinError) Unwrap() error { return e.error }

func isPinError(err error) bool {
	_, is := errors.AsType[pinError](err)
	return is
}

func applyPins(p *schedule.Problem, pins []Pin) error {
	if len(pins) == 0 {
		return nil
	}
	var names []string
	for op := range schedule.OpID(len(p.Ops)) {
		names = append(names, p.Node(op).Name)
	}
	tiles := map[string]arch.Tile{}
	for _, pin := range pins {
		op := slices.Index(names, pin.Name)
		if op < 0 {
			return pinError{diag.Errorf(diag.Pos{}, "the loop has no operation %q to pin", pin.Name).
				WithHint("names depend on %s and the machine, and %s lists them; %s", diag.Passes, diag.Report, diag.Suggest(pin.Name, names))}
		}
		if pin.Tile != nil {
			if tile, again := tiles[pin.Name]; again && tile != *pin.Tile {
				return pinError{fmt.Errorf("%q is pinned to two tiles", pin.Name)}
			}
			tiles[pin.Name] = *pin.Tile
		}
		if err := pin.apply(p, schedule.OpID(op)); err != nil {
			return err
		}
	}
	return nil
}

// notePins keeps a bound that may rest on the pins from passing for the loop's own.
func notePins(bounds schedule.Bounds, pins []Pin) {
	for i, bound := range bounds {
		if len(pins) > 0 && bound.II > 1 && bound.Cause != schedule.Pins && bound.Cause != schedule.Recurrence {
			bounds[i].Detail += ", given the pins"
		}
	}
}

func (pin Pin) apply(p *schedule.Problem, id schedule.OpID) error {
	m, op := p.Machine, &p.Ops[id]
	if pin.Cycle != nil {
		if most := m.Limits().Stages*m.Contexts - 1; *pin.Cycle < 0 || *pin.Cycle > most {
			return pinError{fmt.Errorf("%q is pinned to cycle %d, outside 0 to %d", pin.Name, *pin.Cycle, most)}
		}
		if op.Pinned && int(op.Cycle) != *pin.Cycle {
			return pinError{fmt.Errorf("%q is pinned to two cycles", pin.Name)}
		}
		op.Pinned, op.Cycle = true, int32(*pin.Cycle)
	}
	if tile := pin.Tile; tile != nil {
		if tile.Row < 0 || tile.Row >= m.Rows || tile.Col < 0 || tile.Col >= m.Cols {
			return pinError{fmt.Errorf("%q is pinned to row %d, column %d, outside the %dx%d array", pin.Name, tile.Row, tile.Col, m.Rows, m.Cols)}
		}
		if !p.Confine(id, *tile) {
			return fmt.Errorf("%q is pinned to row %d, column %d, where no unit can run this %s", pin.Name, tile.Row, tile.Col, m.FunctionName(op.Function))
		}
	}
	return nil
}
