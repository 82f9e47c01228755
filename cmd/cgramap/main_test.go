package main

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"codeberg.org/sbinet/npyio/npy"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/assert"

	"cgramap"
	"cgramap/frontend"
	"cgramap/frontend/edit"
	"cgramap/internal/testkit/outside"
	"cgramap/mapper"
	"cgramap/opgraph"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"cgramap": main, "extended": func() { execute(addToSubtract) }})
}

// addToSubtract is a wrong pass, for --check-passes to find.
var addToSubtract = frontend.NewPass("add-to-subtract", "subtract where a store adds", func(p *edit.Program) error {
	return edit.Walk(p, func(c *edit.Cursor) error {
		if store, ok := c.Stmt().(*edit.Store); ok {
			if op, ok := store.Value.(*edit.Op); ok && op.Code == opgraph.Add {
				store.Value = edit.Apply(opgraph.Sub, op.Args[0], op.Args[1])
			}
		}
		return nil
	})
})

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:  "testdata",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "replace": replace, "npy": writeNumPy},
		Condition: func(condition string) (bool, error) {
			if program, known := strings.CutPrefix(condition, "needs:"); known {
				return outside.Has(program), nil
			}
			return false, errors.New("unknown condition")
		},
		Setup: func(env *testscript.Env) error {
			env.Setenv("CGRAMAP_FOLDER", filepath.SplitList(env.Getenv("PATH"))[0])
			return nil
		},
	})
}

// exits CODE PROGRAM ARGS... runs a program that must fail with this code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec(args[1], args[2:]...)
	if exit, failed := errors.AsType[*exec.ExitError](err); !failed || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("want exit code %s, got %v", args[0], err)
	}
}

// replace FROM TO PATTERN TEXT copies a file with every match of a pattern replaced. There must be one.
func replace(ts *testscript.TestScript, _ bool, args []string) {
	pattern, text := regexp.MustCompile(args[2]), ts.ReadFile(args[0])
	if !pattern.MatchString(text) {
		ts.Fatalf("%s has no match for %s", args[0], pattern)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(pattern.ReplaceAllString(text, args[3])), 0o644))
}

// npy FILE NUMBERS... writes an array of int32.
func writeNumPy(ts *testscript.TestScript, _ bool, args []string) {
	var numbers []int32
	for _, arg := range args[1:] {
		n, err := strconv.Atoi(arg)
		ts.Check(err)
		numbers = append(numbers, int32(n))
	}
	var file bytes.Buffer
	ts.Check(npy.Write(&file, numbers))
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), file.Bytes(), 0o644))
}

func TestProgressSaysWhatCtrlCWouldKeep(t *testing.T) {
	p := cgramap.Progress{Loop: "fir.c:4", Progress: mapper.Progress{II: 3, Bound: 2}}
	assert.Equal(t, "fir.c:4: trying II 3, bound 2", describeProgress(p))
	p.Best = 4
	assert.Equal(t, "fir.c:4: trying II 3, bound 2; Ctrl-C keeps II 4", describeProgress(p))
}
