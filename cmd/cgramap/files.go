// This file writes the files that flags name. Every command reserves them first, so that none destroys an input or another output.

package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"cgramap/internal/diag"
	"cgramap/internal/outfile"
)

const standardOutput = "-"

// destination is a flag that names a file to write. Its path is empty if it was not given.
type destination struct{ flag, path string }

// reserve refuses a destination that cannot or must not be written, before the work that would be lost to it.
func (o *output) reserve(inputs []string, destinations ...destination) error {
	destinations = slices.DeleteFunc(destinations, func(d destination) bool { return d.path == "" })
	for i, d := range destinations {
		for _, other := range destinations[:i] {
			if outfile.Same(d.path, other.path) {
				return fmt.Errorf("%s and %s both name %s; give each its own file", other.flag, d.flag, d.path)
			}
		}
		if d.path != standardOutput {
			if err := d.check(inputs); err != nil {
				return err
			}
		} else if o.taken = true; o.json {
			return fmt.Errorf("%s - and --json both need standard output; give %[1]s a file", d.flag)
		}
	}
	return nil
}

func (d destination) check(inputs []string) error {
	if _, err := os.Stat(d.path); err == nil { // an input that is no file is built in
		if i := slices.IndexFunc(inputs, func(input string) bool { return outfile.Same(d.path, input) }); i >= 0 {
			return diag.Errorf(diag.Pos{}, "%s %s would overwrite the input %s", d.flag, d.path, inputs[i]).WithHint("choose another name")
		}
	}
	set, done := newFileSet()
	defer done()
	return set.Check(d.path)
}

// writeFile is writeFiles for one file whose contents are at hand.
func (o *output) writeFile(path string, data []byte) error {
	return o.writeFiles(outfile.Bytes(path, data))
}

// writeFiles writes all files whole, or none. It skips those without a path, whose flags were not given.
// Standard output comes last, so that a reader who leaves early costs no file.
func (o *output) writeFiles(files ...outfile.File) error {
	set, done := newFileSet()
	err := set.Write(slices.DeleteFunc(slices.Clone(files), func(f outfile.File) bool { return f.Path == "" || f.Path == standardOutput })...)
	done()
	if i := slices.IndexFunc(files, func(f outfile.File) bool { return f.Path == standardOutput }); i >= 0 && err == nil {
		return o.stream(files[i].Write)
	}
	return err
}

// newFileSet returns a set that leaves nothing unfinished, even if a signal ends the process before done.
func newFileSet() (set *outfile.Set, done func()) {
	set = &outfile.Set{}
	stop := onSignal(func(cause signalled) {
		if lost := set.Abandon(); len(lost) > 0 {
			fmt.Fprintf(os.Stderr, "cgramap: %v: did not write %s\n", cause, strings.Join(lost, ", "))
		}
		os.Exit(cause.exitCode())
	}, syscall.SIGPIPE)
	return set, func() {
		stop()
		set.Abandon()
	}
}
