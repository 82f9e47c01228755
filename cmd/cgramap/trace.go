// This file is --trace and --vcd, which stream a simulation's cycles while it runs.

package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"cgramap"
	"cgramap/arch"
	"cgramap/internal/diag"
	"cgramap/internal/files/outfile"
)

const streamBuffer = 1 << 16

type traceFlags struct {
	trace               bool
	cycleList, tileList []string
	vcd                 string

	cycles []cycleRange       // empty for all
	tiles  map[arch.Tile]bool // empty for all
}

type cycleRange struct{ first, last int64 }

func (f *traceFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.vcd, "vcd", "", "write a waveform of the simulation to `FILE`, for GTKWave")
	flags.BoolVar(&f.trace, "trace", false, "print each operation with its operands, result, iteration and source line")
	flags.StringSliceVar(&f.cycleList, "trace-cycles", nil, "trace only the array cycles in `LIST`, such as 0..9,40,100..")
	flags.StringSliceVar(&f.tileList, "trace-tiles", nil, "trace only the tiles, rows and columns in `LIST`, such as r1c2,r3,c0")
}

func (f *traceFlags) destination() destination { return destination{"--vcd", f.vcd} }

func (f *traceFlags) traces() bool { return f.trace || f.cycleList != nil || f.tileList != nil }

func (f *traceFlags) given() bool { return f.traces() || f.vcd != "" }

// choose reads the lists of cycles and tiles.
func (f *traceFlags) choose(m *cgramap.Machine) error {
	for _, text := range f.cycleList {
		r, valid := parseCycles(text)
		if !valid {
			return diag.Errorf(diag.Pos{}, "--trace-cycles: %q is neither a cycle nor a rising range", text).WithHint("write 40, 0..9, ..9 or 100..")
		}
		f.cycles = append(f.cycles, r)
	}
	f.tiles = map[arch.Tile]bool{}
	for _, text := range f.tileList {
		tiles := tilesNamed(text, m)
		if len(tiles) == 0 {
			return diag.Errorf(diag.Pos{}, "--trace-tiles: the machine has no tile, row or column %q", text).
				WithHint("write a tile from r0c0 to r%dc%d, a row such as r0, or a column such as c0", m.Rows-1, m.Cols-1)
		}
		for _, tile := range tiles {
			f.tiles[tile] = true
		}
	}
	return nil
}

var cyclesSyntax = regexp.MustCompile(`^(?:(\d+)|(\d*)\.\.(\d*))$`)

func parseCycles(text string) (r cycleRange, valid bool) {
	parts := cyclesSyntax.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return r, false
	}
	first, errFirst := strconv.ParseInt(cmp.Or(parts[1], parts[2], "0"), 10, 64)
	last, errLast := strconv.ParseInt(cmp.Or(parts[1], parts[3], strconv.FormatInt(math.MaxInt64, 10)), 10, 64)
	return cycleRange{first, last}, errFirst == nil && errLast == nil && first <= last
}

func tilesNamed(text string, m *cgramap.Machine) (tiles []arch.Tile) {
	text = strings.ToLower(strings.TrimSpace(text))
	for i := range m.Rows * m.Cols {
		tile := arch.Tile{Row: i / m.Cols, Col: i % m.Cols}
		if row, col := fmt.Sprint("r", tile.Row), fmt.Sprint("c", tile.Col); text == row || text == col || text == row+col {
			tiles = append(tiles, tile)
		}
	}
	return tiles
}

func (f *traceFlags) keeps(cycle int64, tile arch.Tile) bool {
	holds := func(r cycleRange) bool { return r.first <= cycle && cycle <= r.last }
	return (len(f.cycles) == 0 || slices.ContainsFunc(f.cycles, holds)) && (len(f.tiles) == 0 || f.tiles[tile])
}

// verify is Program.Verify with the trace and the waveform that the flags ask for. A mismatch keeps both.
// With a report, the waveform waits for files.finish.
func (f *traceFlags) verify(ctx context.Context, files *delivery, program *cgramap.Program, run *cgramap.Run, watchers ...cgramap.Watcher) (*cgramap.Report, error) {
	if f.vcd == "" {
		return f.verifyTraced(ctx, files.out, program, run, watchers)
	}
	var result *cgramap.Report
	var verdict error
	err := files.begin(outfile.File{Path: f.vcd, Write: func(file io.Writer) error {
		waveform, err := program.Waveform(file)
		if err != nil {
			return err
		}
		if result, verdict = f.verifyTraced(ctx, files.out, program, run, append(watchers, waveform)); result == nil {
			return verdict
		}
		return nil
	}})
	if err != nil {
		return nil, err
	}
	return result, verdict
}

func (f *traceFlags) verifyTraced(ctx context.Context, out *output, program *cgramap.Program, run *cgramap.Run, watchers []cgramap.Watcher) (*cgramap.Report, error) {
	if !f.traces() {
		return program.Verify(ctx, run, watchers...)
	}
	lines, found := bufio.NewWriterSize(os.Stdout, streamBuffer), false
	if out.json || out.taken {
		lines.Reset(os.Stderr)
	}
	trace := program.Trace(lines, func(cycle int64, tile arch.Tile) bool {
		keeps := f.keeps(cycle, tile)
		found = found || keeps
		return keeps
	})
	result, err := program.Verify(ctx, run, append(watchers, trace)...)
	if found {
		_ = lines.WriteByte('\n') // Flush gives its error
	} else if result != nil {
		result.Warnings = append(result.Warnings, fmt.Sprintf("the trace is empty: no operation starts in the chosen cycles and tiles, and the array ran %d cycles", result.Cycles.Array))
	}
	if failure := lines.Flush(); failure != nil {
		return nil, outfile.Explain("the trace", failure)
	}
	return result, err
}
