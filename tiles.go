// This file says how a program's nests are tiled for a scratchpad.

package cgramap

import (
	"fmt"
	"path/filepath"

	"cgramap/frontend/tiling"
	"cgramap/internal/diag"
)

// Tiling is what a program keeps in buffers, and what its loops reach in main memory.
type Tiling struct {
	Nests []TiledNest `json:"nests,omitempty"`
	Far   []FarArray  `json:"far,omitempty"`
	// Untiled says why the program has no tiles, although its data may not fit.
	Untiled string `json:"untiled,omitempty"`
}

// TiledNest is a nest with buffers, under the name of its outermost loop.
type TiledNest struct {
	Name string `json:"name"`
	tiling.Cut
}

// FarArray is an array that a loop has no buffer for.
type FarArray struct {
	Name   string `json:"name"` // of the loop
	Array  string `json:"array"`
	Reason string `json:"reason"`
}

// tilingOf returns nil if there is nothing to say.
func tilingOf(r tiling.Report) *Tiling {
	if len(r.Nests)+len(r.Far) == 0 && r.Untiled == "" {
		return nil
	}
	t, nameOf := &Tiling{Untiled: r.Untiled}, func(pos diag.Pos) string { return fmt.Sprintf("%s:%d", filepath.Base(pos.File), pos.Line) }
	for _, n := range r.Nests {
		t.Nests = append(t.Nests, TiledNest{nameOf(n.Pos), n.Cut})
	}
	for _, far := range r.Far {
		t.Far = append(t.Far, FarArray{nameOf(far.Pos), far.Array, far.Reason})
	}
	return t
}
