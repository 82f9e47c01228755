// This file marks loops as fallbacks, and carries the mark through stored IR and printed C, where it is a pragma in the loop's body.

package ir

import "slices"

const fallbackPragma = "cgramap fallback"

// MarkFallback sets Fallback on the outermost loops of b.
func MarkFallback(b Block) {
	for _, s := range b {
		if loop, isLoop := s.(*Loop); isLoop {
			loop.Fallback = true
			continue
		}
		for _, inner := range Blocks(s) {
			MarkFallback(*inner)
		}
	}
}

// IsFallback reports whether s is a loop that has Fallback set.
func IsFallback(s Stmt) bool {
	loop, isLoop := s.(*Loop)
	return isLoop && loop.Fallback
}

// WrittenBody returns the body for a printer: that of a fallback starts with the pragma which says so.
func (l *Loop) WrittenBody() Block {
	if !l.Fallback {
		return l.Body
	}
	return slices.Concat(Block{&Pragma{l.At, fallbackPragma}}, l.Body)
}

// SetWrittenBody is the inverse of [Loop.WrittenBody], for a parser.
func (l *Loop) SetWrittenBody(written Block) {
	l.Body = slices.DeleteFunc(written, func(s Stmt) bool {
		pragma, isPragma := s.(*Pragma)
		return isPragma && pragma.Text == fallbackPragma
	})
	l.Fallback = len(l.Body) < len(written)
}
