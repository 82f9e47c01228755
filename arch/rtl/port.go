// This file writes the host's port, which decodes the map of [arch.Port]. A read is answered in the next clock, so results can lie in RAMs.
// With a scratchpad the port is an OBI subordinate, and otherwise a bare address with its data.

package rtl

import (
	"cmp"
	"fmt"
	"strings"

	"cgramap/arch"
)

const (
	hostWidth  = 32
	indexWidth = 20 // of a word's number in its context
	byteBits   = 2  // the bits of an offset that lie below a register's number
)

// offsetBits returns bits of the host's offset, as a signal that may be wider.
func offsetBits(first, count, width int) string {
	switch count {
	case 0:
		return number(width, 0)
	case width:
		return slice("host_address", hostWidth, first, count)
	}
	return concatenate([]string{slice("host_address", hostWidth, first, count), number(width-count, 0)})
}

// wordIn returns the word of a window's row at which the host points.
func wordIn(w arch.Window, width int) string { return offsetBits(byteBits, w.WordBits, width) }

func rowBits(w arch.Window) int { return w.Bits() - w.WordBits - byteBits }

func rowIn(w arch.Window) string {
	return offsetBits(byteBits+w.WordBits, rowBits(w), indexBits(w.Rows))
}

// pointsInto returns the test that the host's offset lies in a row of a window.
func (d *Design) pointsInto(w arch.Window) string {
	above := d.registers.Bits - w.Bits()
	test := offsetBits(w.Bits(), above, above) + " == " + number(above, int(w.First>>w.Bits()))
	if w.Rows < 1<<rowBits(w) {
		test += " && " + rowIn(w) + " < " + number(rowBits(w), w.Rows)
	}
	return test
}

// registerNumber returns a fixed register's value of cg_register.
func (d *Design) registerNumber(at arch.Offset) string {
	return number(d.registers.Bits-byteBits, int(at>>byteBits))
}

func (d *Design) writesRegister(at arch.Offset) string {
	return "cg_write && cg_register == " + d.registerNumber(at)
}

// subordinatePort returns the signals of the host's OBI port.
func subordinatePort() []reach {
	return []reach{
		{"input", "host_req", 1}, {"output", "host_gnt", 1}, {"input", "host_addr", hostWidth}, {"input", "host_we", 1}, {"input", "host_be", arch.RegisterBytes},
		{"input", "host_wdata", hostWidth}, {"output", "host_rvalid", 1}, {"output", "host_rdata", hostWidth}, {"output", "host_err", 1},
	}
}

// hostPort returns the top module's signals towards the host.
func (d *Design) hostPort() []reach {
	if d.scratchpad != nil {
		return append(subordinatePort(), reach{"output", "irq", 1})
	}
	return []reach{{"input", "host_write", 1}, {"input", "host_address", hostWidth}, {"input", "host_write_data", hostWidth}, {"output", "host_read_data", hostWidth}, {"output", "busy", 1}}
}

func (w *topWriter) writeHostPort() {
	for _, r := range w.hostPort() {
		w.port(r.kind, r.width, r.name)
	}
	if w.scratchpad != nil {
		w.line("wire busy;")
		w.line("wire [31:0] host_address = host_addr, host_write_data = host_wdata;")
	}
	w.section("The host port. Contexts and starts take writes only while the array is idle.")
	p := &w.registers
	w.wire(p.Bits-byteBits, "cg_register", slice("host_address", hostWidth, byteBits, p.Bits-byteBits))
	w.spare("cg_unused_address", []string{"host_address"})
	w.wire(1, "cg_in_starts", w.pointsInto(p.Starts))
	w.wire(1, "cg_in_contexts", w.pointsInto(p.Contexts))
	if w.scratchpad != nil {
		w.writeHandshake()
	} else {
		w.wire(1, "cg_write", "host_write && !busy")
		w.wire(1, "cg_read", "!host_write")
	}
	w.wire(w.contextBits, "cg_host_context", rowIn(p.Contexts))
	w.wire(indexWidth, "cg_index", wordIn(p.Contexts, indexWidth))
	w.wire(1, "cg_write_context", "cg_write && cg_in_contexts")
	w.wire(1, "cg_erase_context", "cg_write_context && cg_index == "+number(indexWidth, 0))
	w.wire(w.contextBits, "cg_start_base", rowIn(p.Starts))
	starts := func(word int) string {
		return fmt.Sprintf("cg_write && cg_in_starts && %s == %s", wordIn(p.Starts, p.Starts.WordBits), number(p.Starts.WordBits, word))
	}
	w.wire(1, "cg_launch", starts(arch.LaunchWord))
	start := "cg_launch"
	if w.branches() {
		w.wire(1, "cg_resume", starts(arch.ResumeWord))
		start += " || cg_resume"
	}
	w.wire(1, "cg_start", start)
	w.wire(1, "cg_clear", "rst || cg_launch")
}

func (w *topWriter) hostContext() string { return "cg_host_context" }

// writeHandshake grants at once all but a block for a full queue, and an access to the scratchpad while the array runs.
func (w *topWriter) writeHandshake() {
	w.wire(1, "cg_in_table", w.pointsInto(w.registers.Table))
	w.wire(1, "cg_in_scratchpad", w.pointsInto(w.registers.Scratchpad))
	w.wire(1, "cg_at_queue", fmt.Sprintf("cg_register == %s || cg_register == %s", w.registerNumber(arch.DMAIn), w.registerNumber(arch.DMAOut)))
	w.line("wire cg_full;")
	w.line("assign host_gnt = !(cg_in_scratchpad && busy || cg_at_queue && host_we && cg_full);")
	w.wire(1, "cg_access", "host_req && host_gnt")
	w.wire(1, "cg_refused", "host_we && !cg_in_scratchpad && (host_be != 4'hf || busy && (cg_in_table || cg_in_starts || cg_in_contexts))")
	w.wire(1, "cg_write", "cg_access && host_we && !cg_refused")
	w.wire(1, "cg_read", "cg_access && !host_we")
	w.line("reg cg_responds, cg_failed;")
	w.line("always @(posedge clk) {cg_responds, cg_failed} <= {!rst && cg_access, cg_access && cg_refused};")
	w.line("assign {host_rvalid, host_err} = {!rst && cg_responds, cg_failed};")
}

// status returns the word of [arch.StatusRegister].
func (w *topWriter) status() string {
	const flagsWidth = 2
	parts := []string{"busy", number(arch.StatusPendingAt-1, 0)}
	if w.branches() {
		parts = []string{"busy", "cg_flag", number(arch.StatusContextAt-flagsWidth, 0), "cg_stop", number(arch.StatusContextBits-w.contextBits, 0)}
	}
	rest := hostWidth - arch.StatusPendingAt
	if w.scratchpad != nil {
		parts, rest = append(parts, "cg_pending"), rest-w.pendingWidth()
	}
	return concatenate(append(parts, number(rest, 0)))
}

func (w *topWriter) writeReads() {
	w.section("What the host reads. Each source gives 0 unless it was read in the clock before.")
	w.line("reg [31:0] cg_register_word;")
	w.line("always @(posedge clk) case (cg_register)")
	read := func(at arch.Offset, value string) {
		w.line("  %s: cg_register_word <= %s;", w.registerNumber(at), value)
	}
	read(arch.StatusRegister, w.status())
	read(arch.CountRegister, "cg_count")
	read(arch.CyclesRegister, "cg_cycles[31:0]")
	read(arch.CyclesRegister+arch.RegisterBytes, "cg_cycles[63:32]")
	read(arch.StallsRegister, "cg_stalls[31:0]")
	read(arch.StallsRegister+arch.RegisterBytes, "cg_stalls[63:32]")
	data, sources := "host_read_data", "cg_register_word | cg_result_word"
	if w.scratchpad != nil {
		read(arch.InterruptEnable, concatenate([]string{"cg_enabled", number(hostWidth-eventsWidth, 0)}))
		read(arch.InterruptPending, concatenate([]string{"cg_events", number(hostWidth-eventsWidth, 0)}))
		data, sources = "host_rdata", sources+" | cg_scratchpad_word"
	}
	w.line("  default: cg_register_word <= %s;", number(hostWidth, 0))
	w.line("endcase")
	w.writeResults()
	w.line("assign %s = %s;", data, sources)
}

func (w *topWriter) writeResults() {
	const partBits = 2 // of a word's number among a unit's
	window, word := w.registers.Results, w.machine.Bits
	unitBits := max(window.WordBits-partBits, 1)
	w.wire(1, "cg_reads_result", "cg_read && "+w.pointsInto(window))
	w.wire(unitBits, "cg_unit", offsetBits(byteBits+partBits, max(window.WordBits-partBits, 0), unitBits))
	var lasts []string
	for _, id := range w.unitsThat(delivers) {
		lasts = append(lasts, w.unitSignal(id, "last"))
		w.wire(word+1, w.unitSignal(id, "last"), "")
		w.instance(fmt.Sprintf("cgra_results #(.BITS(%d), .CONTEXTS(%d), .CONTEXT_BITS(%d))", word, w.machine.Contexts, w.contextBits), w.unitSignal(id, "results"),
			connect("clk", "clk"), connect("clear", "rst || cg_start"), connect("context_now", "cg_context"), connect("delivers", "cg_step && "+w.unitSignal(id, "delivers")),
			connect("word", w.unitSignal(id, "delivered")), connect("reads", "cg_reads_result && cg_unit == "+number(unitBits, int(id))),
			connect("read_context", rowIn(window)), connect("last", w.unitSignal(id, "last")))
	}
	if len(lasts) == 0 {
		w.spare("cg_unused_results", []string{"cg_reads_result", "cg_unit"})
	}
	w.wire(word+1, "cg_result", cmp.Or(balanced(lasts, " | "), number(word+1, 0)))
	w.line("reg [1:0] cg_result_part;")
	w.line("always @(posedge clk) cg_result_part <= %s;", offsetBits(byteBits, partBits, partBits))
	low := slice("cg_result", word+1, 0, min(word, hostWidth))
	if word < hostWidth {
		low = concatenate([]string{low, number(hostWidth-word, 0)})
	}
	var choice strings.Builder
	offer := func(part int, value string) {
		fmt.Fprintf(&choice, "cg_result_part == %s ? %s : ", number(partBits, part), value)
	}
	offer(arch.ResultLow, low)
	if word > hostWidth {
		offer(arch.ResultHigh, "cg_result[63:32]")
	}
	offer(arch.ResultDelivered, fmt.Sprintf("{31'd0, cg_result[%d]}", word))
	w.wire(hostWidth, "cg_result_word", choice.String()+number(hostWidth, 0))
}

// balanced joins terms by an operator in a tree of the least depth, and gives each a line.
func balanced(terms []string, operator string) string {
	if len(terms) < 2 {
		return strings.Join(terms, "")
	}
	return "(" + balanced(terms[:len(terms)/2], operator) + "\n   " + operator + balanced(terms[len(terms)/2:], operator) + ")"
}
