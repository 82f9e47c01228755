// Package signals names a machine's parts for Verilog and for waveforms, so that the two agree.
// The word of a resource is the signal TILE.NAME, such as r1c2.alu_a.
//
// A name within a tile follows from the name in the machine's file, and is the same in every tile.
// It is a lower-case identifier that is no keyword of Verilog or SystemVerilog. These are left
// free for the Verilog's own signals:
//
//   - clk, rst, and every name that starts with [OwnPrefix];
//   - every name that holds [OwnMark], so a suffix such as "__select" can follow any name from here.
package signals

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"cgramap/arch"
)

// No name from this package starts with OwnPrefix or holds OwnMark.
const (
	OwnPrefix = "cg_"
	OwnMark   = "__"
)

// Names holds the names within tiles. No two things in one tile share a name.
type Names struct {
	Resources []string // by ResourceID: the signal that carries its word
	Units     []string // by UnitID: the instance, such as alu_unit; the unit's result is the resource alu
}

// Tile returns the name of a tile's instance.
func Tile(t arch.Tile) string { return fmt.Sprintf("r%dc%d", t.Row, t.Col) }

// part is a resource or a unit, as all tiles that have it call it.
type part struct {
	local  string
	isUnit bool
}

func partOf(name string, t arch.Tile, isUnit bool) part {
	return part{strings.TrimPrefix(name, Tile(t)+"."), isUnit}
}

// Of names the resources and units of m.
func Of(m *arch.Machine) Names {
	parts := make([]part, 0, len(m.Resources)+len(m.Units))
	for i := range m.Resources {
		parts = append(parts, partOf(m.Resources[i].Name, m.Resources[i].Tile, false))
	}
	for i := range m.Units {
		parts = append(parts, partOf(m.Units[i].Name, m.Units[i].Tile, true))
	}
	given := assign(parts)
	names := make([]string, len(parts))
	for i, p := range parts {
		names[i] = given[p]
	}
	return Names{Resources: slices.Clip(names[:len(m.Resources)]), Units: names[len(m.Resources):]}
}

// assign gives each part a name of its own. A name that is safe as the file has it is never changed.
func assign(parts []part) map[part]string {
	given, taken := map[part]string{}, map[string]bool{}
	var changed []part
	for _, p := range parts {
		if _, seen := given[p]; seen {
			continue
		}
		if given[p] = p.wish(); given[p] == p.local {
			taken[p.local] = true
		} else {
			changed = append(changed, p)
		}
	}
	slices.SortStableFunc(changed, func(a, b part) int { return cmp.Compare(a.local, b.local) })
	for _, p := range changed {
		stem := strings.TrimSuffix(given[p], "_")
		for number := 2; taken[given[p]]; number++ {
			given[p] = fmt.Sprintf("%s_%d", stem, number)
		}
		taken[given[p]] = true
	}
	return given
}

var (
	separators = regexp.MustCompile(`[^a-z0-9]+`)
	tileName   = regexp.MustCompile(`^r[0-9]+c[0-9]+$`)
)

// wish returns the name that p gets unless another part has it.
func (p part) wish() string {
	name := strings.ToLower(p.local)
	if p.isUnit {
		name += "_unit"
	}
	name = strings.Trim(separators.ReplaceAllString(name, "_"), "_")
	switch {
	case name == "":
		return "n"
	case name[0] <= '9' || strings.HasPrefix(name+"_", OwnPrefix):
		return "n_" + name
	case slices.Contains(reserved, name) || tileName.MatchString(name):
		return name + "_"
	}
	return name
}
