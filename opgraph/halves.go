// This file names the two words of a 64-bit value, so that a machine of 32 bits can exchange it with the host.
// An output becomes two. A live-in gains a high word, and serves as its own low word.

package opgraph

import "strings"

const lowSuffix, highSuffix = "[31:0]", "[63:32]"

// LowName returns the name of a node's low word.
func LowName(name string) string { return name + lowSuffix }

// HighName returns the name of the high word of a node, a live-in or a variable.
func HighName(name string) string { return name + highSuffix }

// LiveIn returns a live-in of the launch, or the high word of one.
func (l *Launch) LiveIn(name string) (w Word, ok bool) {
	if w, ok = l.LiveIns[name]; ok {
		return w, true
	}
	whole, isHigh := strings.CutSuffix(name, highSuffix)
	w, ok = l.LiveIns[whole]
	return w >> 32, ok && isHigh
}

// JoinHalves replaces the outputs that are a low and a high word by their whole.
func (o *Outcome) JoinHalves() {
	for name, high := range o.Outputs {
		if whole, isHigh := strings.CutSuffix(name, highSuffix); isHigh {
			if low, ok := o.Outputs[LowName(whole)]; ok {
				o.Outputs[whole] = high<<32 | U32.Wrap(low)
				delete(o.Outputs, name)
				delete(o.Outputs, LowName(whole))
			}
		}
	}
}
