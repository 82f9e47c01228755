package textfile

import (
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Of returns what Read would for a file with these contents.
func Of(contents string) string {
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), contents) // bad UTF-16 becomes U+FFFD, and no error
	return lineEnds.Replace(text)
}
