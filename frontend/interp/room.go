package interp

import (
	"runtime"
)

// MakeRoom collects garbage before a large block is allocated, so that this takes the place of an earlier one.
// The collector would start only after the heap has grown, and the heap's address space never shrinks.
func MakeRoom(bytes int) {
	if bytes >= 32<<20 {
		runtime.GC()
	}
}
