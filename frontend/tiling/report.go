package tiling

import (
	"fmt"
	"strings"

	"cgramap/internal/diag"
)

// Report says what has become of a kernel's nests.
type Report struct {
	Nests []Nest
	Far   []Far
	// IsNeedless says that all arrays fit without tiles, whatever the data.
	IsNeedless bool
	// Untiled is for the caller to say why it does without tiles that larger data would need.
	Untiled string
}

// Nest is one that has buffers.
type Nest struct {
	Pos diag.Pos
	Cut
}

// Cut is a nest's tiles and buffers.
type Cut struct {
	Tiles   []Tile   `json:"tiles"` // the outermost first; none if the nest is one tile
	Buffers []Buffer `json:"buffers"`
	// Headroom is how many times the given data a buffer holds in an extent that follows a parameter and is not cut, or 0 if there is none.
	// The host runs the nest itself on larger data.
	Headroom int64 `json:"headroom,omitempty"`
}

// Tile is how many values of a counter one tile takes.
type Tile struct {
	Counter string `json:"counter"`
	Size    int64  `json:"size"`
}

// Buffer holds what a tile touches of an array.
type Buffer struct {
	Array    string  `json:"array"`
	Extents  []int64 `json:"extents"` // with the padding
	Bytes    int64   `json:"bytes"`   // of one half
	IsDouble bool    `json:"double"`
}

// Far is an array that a loop reaches in main memory.
type Far struct {
	Pos           diag.Pos
	Array, Reason string
}

// String gives the tiles and the buffers in one line.
func (n Cut) String() string {
	var tiles, buffers []string
	for _, t := range n.Tiles {
		tiles = append(tiles, fmt.Sprintf("%d of %s", t.Size, t.Counter))
	}
	for _, b := range n.Buffers {
		text := b.Array
		for _, extent := range b.Extents {
			text += fmt.Sprintf("[%d]", extent)
		}
		if b.IsDouble {
			text += " twice"
		}
		buffers = append(buffers, text)
	}
	text := "one tile"
	if tiles != nil {
		text = "tiles of " + strings.Join(tiles, " by ")
	}
	if text += ", with " + strings.Join(buffers, ", "); n.Headroom > 0 {
		text += fmt.Sprintf("; uncut extents have room for %d times this data's, and the host runs larger ones", n.Headroom)
	}
	return text
}
