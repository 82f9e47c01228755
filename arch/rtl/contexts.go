// This file writes the context memories, which hold the bitstream's words as they are. Each word of each context
// has a valid bit, and reads as 0 without it. So one write erases a context, and the words can lie in a RAM that has no reset.

package rtl

import (
	"fmt"
	"strings"
)

// A context's words lie in several memories side by side, so that none is very wide and most are alike.
const (
	memoryIndexWidth = 4
	wordsInAMemory   = 1 << memoryIndexWidth
	bitsInAMemory    = wordsInAMemory * hostWidth
)

// settings returns bits of the current context.
func (d *Design) settings(r bitRange) string {
	var parts []string
	for r.width > 0 {
		memory, first := r.first/bitsInAMemory, r.first%bitsInAMemory
		width := min(r.width, bitsInAMemory-first)
		parts = append(parts, slice(fmt.Sprintf("cg_settings%d", memory), d.wordsIn(memory)*hostWidth, first, width))
		r = bitRange{r.first + width, r.width - width}
	}
	return concatenate(parts)
}

func (d *Design) wordsIn(memory int) int {
	return min(d.contextWords-memory*wordsInAMemory, wordsInAMemory)
}

func contextMemoryName(words int) string { return fmt.Sprintf("cgra_context_memory%d", words) }

// writeContextModules writes a module for each width of memory: the first's, and the last's.
func (d *Design) writeContextModules(text *strings.Builder) {
	widths := []int{d.wordsIn(0)}
	if last := d.contextWords % wordsInAMemory; last != 0 && last != widths[0] {
		widths = append(widths, last)
	}
	for _, words := range widths {
		fmt.Fprintf(text, "\n// Holds %d words of every context, and reads one clock ahead, as a RAM would.\n"+
			"// An idle array gets zeros, so a configuration that is half written drives nothing.\nmodule %s%s", words, contextMemoryName(words), d.contextMemory(words).text())
	}
}

// contextMemory has an array for each word, so that a write needs no mask.
func (d *Design) contextMemory(words int) *module {
	m, contextBits := &module{}, indexBits(d.machine.Contexts)
	m.port("input", 1, "clk")
	m.port("input", 1, "write")
	m.port("input", 1, "erase")
	m.port("input", contextBits, "write_context")
	m.port("input", memoryIndexWidth, "write_word")
	m.port("input", hostWidth, "write_data")
	m.port("input", 1, "fetch")
	m.port("input", 1, "busy_next")
	m.port("input", contextBits, "context_next")
	m.port("output reg", words*hostWidth, "settings")
	for i := range words {
		m.line("reg %sword%d [0:%d];", span(hostWidth), i, d.machine.Contexts-1)
		m.line("reg valid%d [0:%d];", i, d.machine.Contexts-1)
		m.wire(1, fmt.Sprint("write", i), "write && write_word == "+number(memoryIndexWidth, i))
	}
	m.line("always @(posedge clk) begin")
	m.line("  if (write || erase) begin")
	reads := make([]string, words)
	for i := range words {
		m.line("    if (write%d) word%[1]d[write_context] <= write_data;", i)
		m.line("    if (write%d || erase) valid%[1]d[write_context] <= write%[1]d;", i)
		reads[i] = fmt.Sprintf("busy_next && valid%d[context_next] ? word%[1]d[context_next] : %s", i, number(hostWidth, 0))
	}
	m.line("  end")
	m.line("  if (fetch) settings <= %s;", strings.ReplaceAll(concatenate(reads), ", ", ",\n      "))
	m.line("end")
	return m
}

func (w *topWriter) writeContextMemories() {
	w.section("Context memories. cg_settingsN holds the current context's words from %d * N on.", wordsInAMemory)
	for i := 0; i*wordsInAMemory < w.contextWords; i++ {
		settings := fmt.Sprintf("cg_settings%d", i)
		w.wire(w.wordsIn(i)*hostWidth, settings, "")
		const upper = indexWidth - memoryIndexWidth
		w.instance(contextMemoryName(w.wordsIn(i)), fmt.Sprintf("cg_contexts%d", i), connect("clk", "clk"),
			connect("write", "cg_write_context && "+slice("cg_index", indexWidth, memoryIndexWidth, upper)+" == "+number(upper, i)),
			connect("erase", "cg_erase_context"), connect("write_context", w.hostContext()), connect("write_word", slice("cg_index", indexWidth, 0, memoryIndexWidth)),
			connect("write_data", "host_write_data"), connect("fetch", "cg_fetch"), connect("busy_next", "cg_busy_next"),
			connect("context_next", "cg_context_next"), connect("settings", settings))
	}
}
