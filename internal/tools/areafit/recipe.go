package main

import (
	"strings"

	"cgramap/arch"
	"cgramap/archs"
	"cgramap/internal/driver"
)

// recipe is a machine's file with overrides.
type recipe struct {
	name, text string
	overrides  []string
}

func (r recipe) parse() (*arch.Machine, error) {
	// With any override, a part that has no use is a warning and no error.
	return driver.Machines.Parse(r.name, r.text, append([]string{"version=1"}, r.overrides...))
}

func builtIn(name string, overrides ...string) recipe {
	text, _ := archs.Text(name)
	return recipe{strings.Join(append([]string{name}, overrides...), " "), text, overrides}
}

// short returns a machine in the short form. Its settings are overrides, with spaces between them.
func short(settings string) recipe {
	return recipe{settings, "rows = 1\ncols = 2\nword = 32\ncontexts = 2\nregisters = 1\nmemory.cols = []\n", strings.Fields(settings)}
}

// custom returns one tile with operations of its own: patterns with constants, and functions in C.
func custom(ops string) recipe {
	r := short("cols=1 ops=output," + ops)
	r.text += `[fused]
mac = "add(mul(a, b), c)"
distance = "abs(sub(a, b))"
scale = "ashr(add(a, b), 3)"
squash = "int squash(int v) { return v < 0 ? v >> 3 : v > 60 ? 60 : v; }"
blend = "int blend(short a, short b, unsigned char w) { return (a * w + b * (255 - w)) >> 8; }"
luma = "int luma(unsigned char r, unsigned char g, unsigned char b) { return (77 * r + 150 * g + 29 * b) >> 8; }"
mix = "unsigned mix(unsigned a, unsigned b) { return (a ^ b >> 7) * b + (a < b); }"
`
	return r
}
