// Package looptest reads a loop and a machine from the text of a file test, for the stages of the mapper.
//
// This package may change in any release.
package looptest

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/arch"
	"cgramap/archs"
	"cgramap/internal/testkit/graphtest"
	"cgramap/mapper"
	"cgramap/opgraph"
	"cgramap/schedule"
)

// Case is a listing, as [graphtest.Build] reads it, among lines of the form "KEY: WORD...". These keys serve every stage:
//
//	machine: NAME OVERRIDE...   a built-in machine
//	pin: PIN...                 as mapper.ParsePin reads them
//	legalize: fully             by default, nodes stay as they are wherever the machine allows
//	ii: N                       by default, the bound
type Case struct {
	Graph *opgraph.Graph
	Words map[string][]string // by key; lines of one key add up
}

// Read parses a case.
func Read(t *testing.T, text string) Case {
	c := Case{Words: map[string][]string{}}
	var listing strings.Builder
	for line := range strings.Lines(text) {
		if key, words, found := strings.Cut(line, ": "); found {
			c.Words[key] = append(c.Words[key], strings.Fields(words)...)
		} else {
			listing.WriteString(line)
		}
	}
	if statements := strings.TrimSpace(listing.String()); statements != "" {
		c.Graph = graphtest.Build(t, statements)
	}
	return c
}

// Number returns a key's one word, or otherwise if the case lacks the key.
func (c Case) Number(t *testing.T, key string, otherwise int) int32 {
	if c.Words[key] == nil {
		return int32(otherwise)
	}
	n, err := strconv.ParseInt(c.Words[key][0], 10, 32)
	require.NoError(t, err)
	return int32(n)
}

// Pose returns the problem, or the reason why the machine cannot run the loop.
func (c Case) Pose(t *testing.T) (*schedule.Problem, schedule.Bounds, error) {
	words := c.Words["machine"]
	require.NotEmpty(t, words, "the case names no machine")
	text, found := archs.Text(words[0])
	require.True(t, found, words[0])
	m, err := arch.Parse(words[0], text, words[1:])
	require.NoError(t, err)
	o := mapper.Options{AsIs: c.Words["legalize"] == nil}
	for _, word := range c.Words["pin"] {
		pin, err := mapper.ParsePin(word)
		require.NoError(t, err)
		o.Pins = append(o.Pins, pin)
	}
	return mapper.Pose(c.Graph, m, o)
}

// Problem is Pose for a loop that the machine can run. It returns the case's II too.
func (c Case) Problem(t *testing.T) (p *schedule.Problem, ii int32) {
	p, bounds, err := c.Pose(t)
	require.NoError(t, err)
	return p, c.Number(t, "ii", bounds.Binding().II)
}
