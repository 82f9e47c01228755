package opgraph

import (
	"bytes"
	"encoding/gob"
)

// Key identifies a graph by its nodes and edges, for caches. Graphs that differ only in their own names have equal keys.
type Key string

// Key returns g's key.
func (g *Graph) Key() Key {
	var key bytes.Buffer
	_ = gob.NewEncoder(&key).Encode(Graph{Nodes: g.Nodes, Orders: g.Orders}) // a buffer takes all
	return Key(key.String())
}
