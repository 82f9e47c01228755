// A fallback is the loops as written behind the test that guards a faster version of them. Ordinary data never
// reaches it, so passes leave it alone and it stays on the host. Its mark is a pragma, which stored IR and printed C keep.

package ir

import "slices"

const fallbackMark = "cgramap fallback"

// MarkFallback marks the outermost loops of b.
func MarkFallback(b Block) {
	for _, s := range b {
		loop, isLoop := s.(*Loop)
		switch {
		case !isLoop:
			for _, inner := range Blocks(s) {
				MarkFallback(*inner)
			}
		case !IsFallback(loop):
			loop.Body = slices.Concat(Block{&Pragma{loop.At, fallbackMark}}, loop.Body)
		}
	}
}

// IsFallback reports whether s is a loop that [MarkFallback] has marked.
func IsFallback(s Stmt) bool {
	loop, isLoop := s.(*Loop)
	return isLoop && slices.ContainsFunc(loop.Body, func(s Stmt) bool {
		pragma, isPragma := s.(*Pragma)
		return isPragma && pragma.Text == fallbackMark
	})
}
