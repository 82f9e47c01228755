// This file is --html and --svg.

package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"cgramap"
	"cgramap/internal/files/outfile"
	"cgramap/report"
)

type pageFlags struct {
	html, svg string
	from      int64
	page      *report.Page
}

func (f *pageFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.html, "html", "", "write a page that shows the source, the graph and the running array to `FILE`")
	flags.Int64Var(&f.from, "html-from", 0, "the array `CYCLE` at which the page's values start")
	flags.StringVar(&f.svg, "svg", "", "write a figure of the mapping to `FILE`")
}

// check takes the file of --emit-model, if any.
func (f *pageFlags) check(modelFile string) error {
	switch {
	case modelFile != "" && f.html+f.svg != "":
		return errors.New("--emit-model stops before there is a mapping for --html or --svg to show")
	case f.from < 0:
		return fmt.Errorf("--html-from takes a cycle from 0 up, not %d", f.from)
	case f.from > 0 && f.html == "":
		return errors.New("--html-from needs a page; add --html FILE")
	}
	return nil
}

// watchers returns those that the program's simulation needs before files.
func (f *pageFlags) watchers(program *cgramap.Program) (watchers []cgramap.Watcher, err error) {
	if f.html == "" {
		return nil, nil
	}
	if f.page, err = report.NewPage(program, f.from); err != nil {
		return nil, err
	}
	return []cgramap.Watcher{f.page.Watch}, nil
}

// files are for a mismatch too, which is when a page helps most.
func (f *pageFlags) files(program *cgramap.Program, result *cgramap.Report) []outfile.File {
	if f.from > 0 && f.from >= result.Cycles.Array {
		result.Warnings = append(result.Warnings, fmt.Sprintf("the page has no values: --html-from is %d, and the array ran %d cycles", f.from, result.Cycles.Array))
	}
	return []outfile.File{
		lazyFile(f.html, func() ([]byte, error) {
			page, err := f.page.HTML(result)
			return []byte(withFlags(string(page))), err
		}),
		lazyFile(f.svg, func() ([]byte, error) { return report.MappingFigure(program) }),
	}
}

// drawMachine does nothing without a path.
func drawMachine(out *output, m *cgramap.Machine, path string) error {
	if path == "" {
		return nil
	}
	if err := out.reserve([]string{m.Path()}, destination{"--svg", path}); err != nil {
		return err
	}
	return out.writeFile(path, report.MachineFigure(m.Machine))
}
