package trace_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"cgramap"

	"github.com/stretchr/testify/require"

	"cgramap/arch"
	"cgramap/arch/signals"
	"cgramap/internal/testkit/outside"
	"cgramap/internal/testkit/runtest"
)

func mustWaveform(t *testing.T, p *cgramap.Program, out io.Writer) cgramap.Watcher {
	watch, err := p.Waveform(out)
	require.NoError(t, err)
	return watch
}

// waves holds the changes of each signal, by its full name.
type waves map[string][]change

type change struct {
	time int64
	word uint64
}

// note keeps only what a viewer would show: one word for each time, and no repeat.
func (w waves) note(name string, time int64, word uint64) {
	changes := w[name]
	if n := len(changes); n > 0 && changes[n-1].time == time {
		changes = changes[:n-1]
	}
	if n := len(changes); n == 0 || changes[n-1].word != word {
		changes = append(changes, change{time, word})
	}
	w[name] = changes
}

// vcdReader fails a test on whatever breaks the format's rules.
type vcdReader struct {
	t      *testing.T
	tokens []string
	names  map[string]string // by identifier code
	bits   map[string]int    // the same
}

func (r *vcdReader) next() string {
	require.NotEmpty(r.t, r.tokens, "the file ends early")
	token := r.tokens[0]
	r.tokens = r.tokens[1:]
	return token
}

func (r *vcdReader) readHeader() {
	var scopes []string
	for keyword := ""; keyword != "$enddefinitions"; {
		keyword = r.next()
		var args []string
		for token := r.next(); token != "$end"; token = r.next() {
			args = append(args, token)
		}
		switch keyword {
		case "$scope":
			require.Regexp(r.t, `^module [a-z]\w*$`, strings.Join(args, " "))
			scopes = append(scopes, args[1])
		case "$upscope":
			scopes = scopes[:len(scopes)-1]
		case "$var":
			require.Regexp(r.t, `^wire \d+ [!-~]+ [a-z]\w*( \[\d+:0\])?$`, strings.Join(args, " "))
			require.Empty(r.t, r.names[args[2]], "two signals share a code")
			r.names[args[2]] = strings.Join(scopes, ".") + "." + args[3]
			r.bits[args[2]], _ = strconv.Atoi(args[1])
		case "$timescale":
			require.Equal(r.t, []string{"1ns"}, args)
		default:
			require.Contains(r.t, []string{"$date", "$version", "$enddefinitions"}, keyword)
		}
	}
	require.Empty(r.t, scopes)
}

func readVCD(t *testing.T, text string) waves {
	r := &vcdReader{t: t, tokens: strings.Fields(text), names: map[string]string{}, bits: map[string]int{}}
	r.readHeader()
	got, now := waves{}, int64(-1)
	for len(r.tokens) > 0 {
		token := r.next()
		digits, code := token[:1], token[1:]
		switch {
		case token == "$dumpvars":
			continue
		case token == "$end":
			require.Len(t, got, len(r.names), "$dumpvars gives every signal")
			continue
		case token[0] == '#':
			time, err := strconv.ParseInt(token[1:], 10, 64)
			require.NoError(t, err)
			require.Greater(t, time, now)
			now = time
			continue
		case token[0] == 'b':
			digits, code = token[1:], r.next()
		}
		word, err := strconv.ParseUint(digits, 2, 64)
		if err != nil || len(digits) > r.bits[code] {
			t.Fatalf("at %d, %q is no value for the code %q", now, digits, code)
		}
		got.note(r.names[code], now, word)
	}
	return got
}

// record returns a run's waveform, and what a watcher of its own says that it must show.
func record(t *testing.T, kernel string, m *cgramap.Machine) (text string, want waves) {
	run := runtest.Run(t, kernel)
	program, report := runtest.Verify(t, run, m, cgramap.Options{Seed: 1})
	names := signals.Of(m.Machine).Resources
	for id := range names {
		names[id] = fmt.Sprintf("cgra.r%dc%d.%s", m.Resources[id].Row, m.Resources[id].Col, names[id])
	}
	want = waves{}
	for cycle := range report.Cycles.Array {
		want.note("cgra.clk", 10*cycle, 1)
		want.note("cgra.clk", 10*cycle+5, 0)
		want.note("cgra.cg_cycle", 10*cycle, uint64(cycle))
	}
	var file strings.Builder
	_, err := program.Verify(t.Context(), run, mustWaveform(t, program, &file), func(c *cgramap.Cycle) error {
		for id, name := range names {
			want.note(name, 10*c.Time, uint64(c.Word(arch.ResourceID(id))))
		}
		for name, word := range map[string]int{"launch": int(c.Launch), "loop": c.Loop, "block": c.Block, "round": c.Round, "context": c.Context, "stall": 1} {
			want.note("cgra.cg_"+name, 10*c.Time, uint64(uint32(word)))
		}
		want.note("cgra.cg_stall", 10*(c.Time+int64(c.Stalls)), 0)
		return nil
	})
	require.NoError(t, err)
	require.Equal(t, m.Banks > 0, slices.ContainsFunc(want["cgra.cg_stall"], func(c change) bool { return c.word == 1 }))
	return file.String(), want
}

func TestWaveformsShowEveryWordOfEveryLaunch(t *testing.T) {
	for _, m := range []*cgramap.Machine{runtest.Machine(t, "banked", "banks=1", "control=host", "contexts=1"), runtest.Machine(t, "hycube"), runtest.Machine(t, "adres")} {
		t.Run(m.Name, func(t *testing.T) {
			text, want := record(t, "../../testdata/verify/two_loops.c", m)
			require.Equal(t, want, readVCD(t, text))
			t.Run("through GTKWave", func(t *testing.T) {
				outside.Need(t, "vcd2fst")
				vcd, fst := filepath.Join(t.TempDir(), "run.vcd"), filepath.Join(t.TempDir(), "run.fst")
				require.NoError(t, os.WriteFile(vcd, []byte(text), 0o644))
				complaints, err := exec.CommandContext(t.Context(), "vcd2fst", vcd, fst).CombinedOutput()
				require.NoError(t, err)
				require.Empty(t, bytes.TrimSpace(complaints))
				back, err := exec.CommandContext(t.Context(), "fst2vcd", fst).Output()
				require.NoError(t, err)
				require.Equal(t, want, readVCD(t, string(back)))
			})
		})
	}
}

func TestAWaveformOfInstructionsHasEveryClockAndResult(t *testing.T) {
	run := runtest.Run(t, "../../testdata/verify/two_loops.c")
	program, report := runtest.Verify(t, run, runtest.Machine(t, "openedge", "bus=shared"), cgramap.Options{Seed: 1})
	var file strings.Builder
	want := waves{}
	want.note("cgra.cg_stall", 0, 1)
	type sample struct {
		name string
		change
	}
	var samples []sample
	_, err := program.Verify(t.Context(), run, mustWaveform(t, program, &file), func(c *cgramap.Cycle) error {
		last := 10 * (c.Time + int64(c.Stalls))
		want.note("cgra.cg_stall", last, 0)
		if last+10 < 10*report.Cycles.Array {
			want.note("cgra.cg_stall", last+10, 1)
		}
		samples = append(samples, sample{"cgra.cg_pc", change{last, uint64(c.Context)}})
		for op := range c.Instruction.Operations() {
			cell := "cgra." + program.Machine().OpenEdge.CellName(op.Cell)
			samples = append(samples, sample{cell + ".result", change{last, uint64(op.Result)}}, sample{cell + ".out", change{10 * c.Time, uint64(c.Instruction.Output(op.Cell))}})
		}
		return nil
	})
	require.NoError(t, err)
	got := readVCD(t, file.String())
	require.Len(t, got["cgra.clk"], 2*int(report.Cycles.Array))
	require.Equal(t, want["cgra.cg_stall"], got["cgra.cg_stall"])
	for _, s := range samples {
		after, _ := slices.BinarySearchFunc(got[s.name], s.time+1, func(c change, time int64) int { return int(c.time - time) })
		require.Equal(t, s.word, got[s.name][after-1].word, "%s at %d", s.name, s.time)
	}
}
