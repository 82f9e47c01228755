package interp

import (
	"runtime"

	"cgramap/opgraph"
)

// MakeRoom collects garbage before a large block is allocated, so that this takes the place of an earlier one.
// The collector would start only after the heap has grown, and the heap's address space never shrinks.
func MakeRoom(bytes int) {
	if bytes >= 32<<20 {
		runtime.GC()
	}
}

// Reserve returns an empty slice with room for a state's words, and for small local arrays, so that a run needs no copy.
func Reserve(words int) []opgraph.Word {
	MakeRoom(8 * words)
	return make([]opgraph.Word, 0, words+words/32)
}
