package main

import (
	"go/parser"
	"go/token"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEachBugStillFitsItsFile(t *testing.T) {
	t.Chdir("../../../..")
	for _, b := range bugs {
		text, err := b.planted()
		if err == nil {
			_, err = parser.ParseFile(token.NewFileSet(), b.file, text, parser.SkipObjectResolution)
		}
		assert.NoError(t, err, b.name)
	}
}
