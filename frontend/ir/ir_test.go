package ir_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/frontend/ir"
	"cgramap/internal/testkit/filetest"
	"cgramap/internal/testkit/irtest"
)

func TestTextReadsBackToItself(t *testing.T) {
	filetest.Run(t, "testdata/text.txtar", func(t *testing.T, _, c string) string {
		text := irtest.Compile(t, c).String()
		again, err := ir.Parse("k.ir", text)
		require.NoError(t, err)
		assert.Equal(t, text, again.String())
		return text
	})
}

func TestMalformedTextIsRefused(t *testing.T) {
	filetest.Run(t, "testdata/malformed.txtar", func(t *testing.T, _, text string) string {
		_, err := ir.Parse("k.ir", text)
		require.Error(t, err)
		return err.Error()
	})
}

func TestLinking(t *testing.T) {
	filetest.Run(t, "testdata/link.txtar", func(t *testing.T, _, files string) string {
		var modules []*ir.Program
		for i, c := range strings.Split(files, "----\n") {
			k, err := frontend.Compile([]frontend.Source{{Name: fmt.Sprint(i, ".c"), Text: c}}, frontend.Options{Module: true})
			require.NoError(t, err)
			module, err := ir.Parse("k.ir", k.IR())
			require.NoError(t, err)
			modules = append(modules, module)
		}
		p, err := ir.Link(modules, "kernel", false)
		if err != nil {
			return err.Error()
		}
		return irtest.Brief(p.String())
	})
}
