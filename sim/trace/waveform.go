// This file writes a run as a value change dump (VCD, IEEE 1364). It keeps only each signal's last word.

package trace

import (
	"fmt"
	"io"
	"strconv"

	"cgramap/arch"
	"cgramap/arch/signals"
)

const clockPeriod = 10 // ns; cycle n starts with the rising edge at n*clockPeriod

// The signals that belong to no tile. Those of the resources follow them, by ResourceID.
const (
	waveClock = iota
	waveStall
	waveCycle
	waveLaunch
	waveLoop // all ones in a straight block
	waveBlock
	waveRound
	waveContext
	waveResources
)

var controlSignals = [waveResources]struct {
	name string
	bits int
}{
	waveClock:   {"clk", 1},
	waveStall:   {signals.OwnPrefix + "stall", 1},
	waveCycle:   {signals.OwnPrefix + "cycle", 64},
	waveLaunch:  {signals.OwnPrefix + "launch", 64},
	waveLoop:    {signals.OwnPrefix + "loop", 32},
	waveBlock:   {signals.OwnPrefix + "block", 32},
	waveRound:   {signals.OwnPrefix + "round", 64},
	waveContext: {signals.OwnPrefix + "context", 16},
}

type waveform struct {
	out     io.Writer
	text    []byte // not yet written
	signals []waveSignal
}

type waveSignal struct {
	code string
	bits int
	word uint64
}

// Waveform writes the header of a VCD file to out, and returns a Watcher that adds the cycles of
// one run. The file is whole after each of them.
func Waveform(m *arch.Machine, out io.Writer) (Watcher, error) {
	w := &waveform{out: out, text: []byte("$version cgramap $end\n$timescale 1ns $end\n$scope module cgra $end\n")}
	watch := w.watch
	if m.OpenEdge != nil {
		watch = w.declareCells(*m.OpenEdge)
	} else {
		w.declareAll(m)
	}
	w.text = append(w.text, "$upscope $end\n$enddefinitions $end\n"...)
	w.signals[waveClock].word = 1
	w.text = append(w.text, "#0\n$dumpvars\n"...)
	for i := range w.signals {
		w.dump(&w.signals[i])
	}
	w.text = append(w.text, "$end\n"...)
	return watch, w.flush()
}

func (w *waveform) declareAll(m *arch.Machine) {
	for _, s := range controlSignals {
		w.declare(s.name, s.bits)
	}
	for id, name := range signals.Of(m).Resources { // which go tile by tile
		tile := m.Resources[id].Tile
		if id == 0 || tile != m.Resources[id-1].Tile {
			w.text = fmt.Appendf(w.text, "$scope module %s $end\n", signals.Tile(tile))
		}
		w.declare(name, m.Bits)
		if id+1 == len(m.Resources) || tile != m.Resources[id+1].Tile {
			w.text = append(w.text, "$upscope $end\n"...)
		}
	}
}

func (w *waveform) declare(name string, bits int) {
	code := identifierCode(len(w.signals))
	if bits > 1 {
		name += fmt.Sprintf(" [%d:0]", bits-1)
	}
	w.signals = append(w.signals, waveSignal{code: code, bits: bits})
	w.text = fmt.Appendf(w.text, "$var wire %d %s %s $end\n", bits, code, name)
}

// identifierCode spells a number in printable characters. It leaves out $ and #, which
// the format allows, so that no code looks like a keyword or a time.
func identifierCode(number int) string {
	const first, base = '%', '~' - '%' + 1
	var code []byte
	for ; number >= 0; number = number/base - 1 {
		code = append(code, byte(first+number%base))
	}
	return string(code)
}

// watch shows a cycle's words from its first clock on, and cg_stall in all its clocks but the last.
func (w *waveform) watch(c *Cycle) error {
	for waited := range c.Stalls + 1 {
		w.rise(c, c.Time+int64(waited), waited < c.Stalls)
		w.set(waveRound, uint64(c.Round))
		w.set(waveContext, uint64(c.Context))
		for id := 0; waited == 0 && waveResources+id < len(w.signals); id++ {
			w.set(waveResources+id, uint64(c.Word(arch.ResourceID(id))))
		}
		w.fall()
	}
	return w.flush()
}

// rise starts a clock, with the signals that every kind of chip has.
func (w *waveform) rise(c *Cycle, cycle int64, stalls bool) {
	if cycle > 0 {
		w.advance(cycle * clockPeriod)
	}
	for signal, word := range [waveRound]uint64{
		waveClock: 1, waveStall: bit(stalls), waveCycle: uint64(cycle), waveLaunch: uint64(c.Launch), waveLoop: uint64(uint32(c.Loop)), waveBlock: uint64(c.Block),
	} {
		w.set(signal, word)
	}
}

func (w *waveform) fall() {
	w.advance(int64(w.signals[waveCycle].word)*clockPeriod + clockPeriod/2)
	w.set(waveClock, 0)
}

func bit(isSet bool) uint64 {
	if isSet {
		return 1
	}
	return 0
}

func (w *waveform) advance(time int64) {
	w.text = append(strconv.AppendInt(append(w.text, '#'), time, 10), '\n')
}

func (w *waveform) set(signal int, word uint64) {
	if s := &w.signals[signal]; s.word != word {
		s.word = word
		w.dump(s)
	}
}

// dump leaves out a vector's leading zeros, which readers put back.
func (w *waveform) dump(s *waveSignal) {
	if s.bits == 1 {
		w.text = append(w.text, '0'+byte(s.word))
	} else {
		w.text = append(strconv.AppendUint(append(w.text, 'b'), s.word, 2), ' ')
	}
	w.text = append(append(w.text, s.code...), '\n')
}

func (w *waveform) flush() error {
	_, err := w.out.Write(w.text)
	w.text = w.text[:0]
	return err
}
