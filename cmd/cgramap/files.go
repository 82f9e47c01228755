// This file writes the files that flags name. Every command reserves them first, so that none destroys an input or another output.

package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"

	"cgramap/internal/diag"
	"cgramap/internal/files/outfile"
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

// writeFiles writes all files whole, or none.
func (o *output) writeFiles(files ...outfile.File) error {
	d := o.newDelivery()
	defer d.end()
	return d.finish(files...)
}

// writeFolder writes every file or none, so that a folder never mixes two results. check may refuse a folder that exists.
func (o *output) writeFolder(folder string, files []outfile.File, inputs []string, check func() error) error {
	var destinations []destination
	for _, file := range files {
		destinations = append(destinations, destination{"-o", file.Path})
	}
	if info, err := os.Stat(folder); err == nil && info.IsDir() {
		if err := cmp.Or(o.reserve(inputs, destinations...), check()); err != nil {
			return err
		}
	}
	set, done := newFileSet()
	defer done()
	if err := set.MakeFolder(folder); err != nil {
		return err
	}
	return set.Write(files...)
}

// delivery is the files of one command, which end up all new or all old.
type delivery struct {
	out  *output
	set  *outfile.Set // nil without a file on the disk, so that signals act as usual
	done func()
}

// newDelivery needs a call of end.
func (o *output) newDelivery() *delivery { return &delivery{out: o} }

func (d *delivery) onDisk() *outfile.Set {
	if d.set == nil {
		d.set, d.done = newFileSet()
	}
	return d.set
}

// end removes what was begun and not finished.
func (d *delivery) end() {
	if d.set != nil {
		d.done()
		d.set = nil
	}
}

// begin writes a file whose contents arise during the work. It takes its place in finish.
func (d *delivery) begin(file outfile.File) error {
	if file.Path == standardOutput {
		return d.out.stream(file.Write)
	}
	return d.onDisk().Add(file)
}

// finish writes the remaining files, but for those without a path, whose flags were not given.
// Standard output comes last, so that a reader who leaves early costs no file.
func (d *delivery) finish(files ...outfile.File) error {
	err := d.onDisk().Write(slices.DeleteFunc(slices.Clone(files), func(f outfile.File) bool { return f.Path == "" || f.Path == standardOutput })...)
	d.end()
	if i := slices.IndexFunc(files, func(f outfile.File) bool { return f.Path == standardOutput }); i >= 0 && err == nil {
		return d.out.stream(files[i].Write)
	}
	return err
}

// lazyFile returns a file whose contents are made only if it is written.
func lazyFile(path string, contents func() ([]byte, error)) outfile.File {
	return outfile.File{Path: path, Write: func(w io.Writer) error {
		data, err := contents()
		if err == nil {
			_, err = w.Write(data)
		}
		return err
	}}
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
