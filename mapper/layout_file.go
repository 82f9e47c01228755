// This file reads the placements that another mapper has made. A report says some things twice, such as a register's
// name and its tile, so a file that is edited by hand can contradict itself; that is refused.

package mapper

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"cgramap/arch"
	"cgramap/internal/diag"
	"cgramap/internal/files/jsonfile"
	"cgramap/internal/files/textfile"
)

// givenLoop is a loop of a report. Its pointers are nil where the file leaves a number out.
type givenLoop struct {
	Name      string
	II        int
	Placement []struct {
		Name, Opcode, Unit string
		Row, Col, Cycle    *int
	}
	Routes []struct {
		From, To string
		Operand  int
		Path     []givenHop
	}
}

type givenHop struct {
	Resource        string
	Row, Col, Cycle *int
}

// LayoutFile is an Algorithm that hands out a file's loops: by name, or else in order.
type LayoutFile struct {
	path      string
	all, left []givenLoop
}

// ReadLayouts reads a JSON file with the loops of a report, or with one loop.
func ReadLayouts(path string) (*LayoutFile, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(jsonfile.CheckVersion(path, text), jsonfile.CheckItems(path, text)); err != nil {
		return nil, err
	}
	var file struct {
		Loops []givenLoop
		givenLoop
	}
	if err := json.Unmarshal([]byte(text), &file); err != nil {
		return nil, jsonfile.Fault(path, text, err)
	}
	if slip, meant := misspeltKey([]byte(text)); slip != "" {
		return nil, diag.Errorf(diag.Pos{File: path}, "unknown key %q", slip).WithHint("did you mean %q?", meant)
	}
	// A loop without operations needs no mapper.
	all := slices.DeleteFunc(append(file.Loops, file.givenLoop), func(l givenLoop) bool { return len(l.Placement) == 0 })
	return &LayoutFile{path, all, slices.Clone(all)}, nil
}

// Rewind takes back the loops that have been handed out.
func (f *LayoutFile) Rewind() { f.left = slices.Clone(f.all) }

// misspeltKey looks for a slip in a key that may be left out. Other unknown keys are another tool's business.
func misspeltKey(text json.RawMessage) (slip, meant string) {
	var object map[string]json.RawMessage
	var members []json.RawMessage
	if json.Unmarshal(text, &object) != nil && json.Unmarshal(text, &members) != nil {
		return "", ""
	}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		for _, optional := range []string{"routes", "path", "operand"} {
			if distance := levenshtein.ComputeDistance(strings.ToLower(key), optional); distance > 0 && distance <= len(optional)/3 {
				return key, optional
			}
		}
		if slices.Contains([]string{"loops", "routes"}, strings.ToLower(key)) {
			members = append(members, object[key])
		}
	}
	for _, member := range members {
		if slip, meant := misspeltKey(member); slip != "" {
			return slip, meant
		}
	}
	return "", ""
}

// Map returns the next layout for the task's loop.
func (f *LayoutFile) Map(_ context.Context, task *Task) (*Layout, error) {
	if len(f.left) == 0 {
		return nil, diag.Errorf(diag.Pos{File: f.path}, "it has no placement for this loop").WithHint(`give "loops" as %s has them`, diag.Report)
	}
	i := max(0, slices.IndexFunc(f.left, func(l givenLoop) bool { return l.Name == task.Name }))
	layout, err := f.left[i].layout(task)
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %w", f.path, ErrIllegal, err)
	}
	f.left = slices.Delete(f.left, i, i+1)
	return layout, nil
}

func (l *givenLoop) layout(task *Task) (*Layout, error) {
	opcodes, tiles := map[string]string{}, map[string]arch.Tile{}
	for _, op := range task.Operations {
		opcodes[op.Name] = task.Machine.FunctionName(op.Function)
	}
	for _, r := range task.Machine.Resources {
		tiles[r.Name] = r.Tile
	}
	layout := &Layout{II: l.II}
	for _, p := range l.Placement {
		if p.Row == nil || p.Col == nil || p.Cycle == nil {
			return nil, fmt.Errorf(`the place of %q needs "row", "col" and "cycle"`, p.Name)
		}
		if opcode, known := opcodes[p.Name]; known && p.Opcode != "" && !strings.EqualFold(p.Opcode, opcode) {
			return nil, fmt.Errorf("it gives %q the opcode %s, and the loop's is %s", p.Name, p.Opcode, opcode)
		}
		layout.Placement = append(layout.Placement, Spot{Name: p.Name, Row: *p.Row, Col: *p.Col, Cycle: *p.Cycle, Unit: p.Unit})
	}
	for _, r := range l.Routes {
		way := Way{From: r.From, To: r.To, Operand: r.Operand}
		if r.Path != nil {
			way.Path = []Stop{}
		}
		for _, hop := range r.Path {
			if err := hop.check(tiles); err != nil {
				return nil, fmt.Errorf("the route from %q to operand %d of %q: %w", r.From, r.Operand, r.To, err)
			}
			way.Path = append(way.Path, Stop{Resource: hop.Resource, Cycle: *hop.Cycle})
		}
		layout.Routes = append(layout.Routes, way)
	}
	return layout, nil
}

func (h givenHop) check(tiles map[string]arch.Tile) error {
	switch tile, known := tiles[h.Resource]; {
	case h.Resource == "" || h.Cycle == nil:
		return fmt.Errorf(`each step of a path needs "resource" and "cycle"`)
	case known && (h.Row != nil && *h.Row != tile.Row || h.Col != nil && *h.Col != tile.Col):
		return fmt.Errorf("%s is in row %d, column %d, and the path gives it another tile", h.Resource, tile.Row, tile.Col)
	}
	return nil
}

// CheckAllUsed returns an error if Map has not been asked for every loop of the file. f may be nil.
func (f *LayoutFile) CheckAllUsed() error {
	if f != nil && len(f.left) > 0 {
		return diag.Errorf(diag.Pos{File: f.path}, "it has more loops than the kernel puts on the array")
	}
	return nil
}
