// This file writes the context memories, which hold the bitstream's words as they are. They are synchronous RAMs with a write
// enable for each word. The write of a context's word 0 enables them all, and gives the others 0, so no RAM needs a reset.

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
		fmt.Fprintf(text, "\n// Holds %d words of every context, in a RAM that is read one clock ahead.\n"+
			"// An idle array gets zeros, so a configuration that is half written drives nothing.\nmodule %s%s", words, contextMemoryName(words), d.contextMemory(words).text())
	}
}

// contextMemory is a RAM with one port, which is enough since the host writes only while the array is idle.
func (d *Design) contextMemory(words int) *module {
	m, contextBits, width := &module{}, indexBits(d.machine.Contexts), words*hostWidth
	m.port("input", 1, "clk")
	m.port("input", 1, "write")
	m.port("input", 1, "erase")
	m.port("input", contextBits, "write_context")
	m.port("input", memoryIndexWidth, "write_word")
	m.port("input", hostWidth, "write_data")
	m.port("input", 1, "fetch")
	m.port("input", contextBits, "context_next")
	m.port("input", 1, "busy")
	m.port("output", width, "settings")
	m.line("reg %scontexts [0:%d];", span(width), d.machine.Contexts-1)
	m.line("reg %sfetched;", span(width))
	m.wire(1, "writes", "write || erase")
	m.wire(contextBits, "address", "writes ? write_context : context_next")
	for i := range words {
		m.wire(1, fmt.Sprint("write", i), "write && write_word == "+number(memoryIndexWidth, i))
	}
	m.wire(hostWidth, "first_data", "write ? write_data : "+number(hostWidth, 0))
	if words > 1 {
		m.wire(hostWidth, "other_data", "erase ? "+number(hostWidth, 0)+" : write_data")
	}
	m.line("always @(posedge clk) begin")
	for i := range words {
		m.line("  if (write%d || erase) contexts[address][%d +: %d] <= %s;", i, i*hostWidth, hostWidth, []string{"first_data", "other_data"}[min(i, 1)])
	}
	m.line("  if (fetch && !writes) fetched <= contexts[address];")
	m.line("end")
	m.line("assign settings = busy ? fetched : %s;", number(width, 0))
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
			connect("write_data", "host_write_data"), connect("fetch", "cg_fetch"), connect("busy", "busy"),
			connect("context_next", "cg_context_next"), connect("settings", settings))
	}
	if w.machine.IsCompact() {
		w.spare("cg_unused_compact_padding", w.compactPadding())
	}
}
