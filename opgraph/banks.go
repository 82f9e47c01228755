// This file is what a mapper is told about memory banks: how addresses go round them, and which addresses a block is likely to make.

package opgraph

// Banks says how successive words lie in successive banks. With a Count of 0, accesses never conflict.
type Banks struct {
	Count, WordBytes int
	// IsScratchpad says that elements take their own size, and that a bank serves all loads of one word at once.
	// Otherwise an element takes a word, unless its array is packed, and a bank serves one access in a cycle.
	IsScratchpad bool
}

// Span returns the bytes after which the banks repeat.
func (b Banks) Span() int { return b.Count * b.WordBytes }

// NumSamples is so many that samples all but never agree on something by chance.
const NumSamples = 32

// Samples holds what a word is in each of some imagined runs. What holds in all of them, such as that two words differ by a multiple
// of 64, is taken to hold always. That may decide how fast a mapping is, and never whether it is right. Samples do not change.
type Samples [NumSamples]Word

// Seat is where an array lies among the banks.
type Seat struct {
	Origin *Samples // the byte at which its element 0 lies, or would
	Pitch  int      // the bytes from one element to the next
}

// Setting is what a block starts from. Nothing is known of the live-ins and arrays that it lacks.
type Setting struct {
	Banks   Banks
	LiveIns map[string]*Samples // variables included
	Arrays  map[string]Seat
	HasDMA  bool  // the DMA engine fills other buffers while the block runs
	Trips   int64 // of a loop, if every run has the same, and else 0
}
