// This file joins a scratchpad's modules in the top module: the array table, each memory unit's access, the banks, the DMA engine and the interrupt.
// A step's accesses are all known in its first clock, since no load answers within its step. The array stalls until each has been granted.

package rtl

import (
	"embed"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"cgramap/arch"
)

//go:embed verilog/table.v verilog/access.v verilog/banks.v verilog/far.v verilog/dma.v
var scratchpadModules embed.FS

const (
	eventsWidth = 3
	modeWidth   = 7 // of what the table gives an access
	pitchWidth  = hostWidth - arch.ModePitchAt
)

func (d *Design) writeScratchpadModules(text *strings.Builder) {
	files, _ := scratchpadModules.ReadDir("verilog") // embedded files cannot fail
	for _, file := range files {
		module, _ := scratchpadModules.ReadFile("verilog/" + file.Name())
		text.WriteString("\n" + string(module))
	}
}

func log2(powerOf2 int) int { return bits.TrailingZeros(uint(powerOf2)) }

// geometry is the sizes in a scratchpad's hardware.
type geometry struct {
	word, byteBits          int // of a bank's word
	bankBits, rows, rowBits int
	localBits               int // of a byte's address
	busBytes                int // of the DMA engine's two sides
	entryBits               int
}

func geometryOf(s *arch.Scratchpad) geometry {
	g := geometry{
		word: s.WordBytes * byteWidth, byteBits: log2(s.WordBytes), bankBits: log2(s.Banks), rows: s.Bytes / s.Banks / s.WordBytes,
		busBytes: max(s.WordBytes, s.DMA.BytesPerCycle), entryBits: indexBits(s.Arrays),
	}
	g.rowBits = indexBits(g.rows)
	g.localBits = g.rowBits + g.bankBits + g.byteBits
	return g
}

func (d *Design) pendingWidth() int { return indexBits(d.scratchpad.DMA.Queue) + 1 }

// managerPort returns the signals of the OBI port to main memory.
func (g geometry) managerPort() []reach {
	data := g.busBytes * byteWidth
	return []reach{
		{"output", "main_req", 1}, {"input", "main_gnt", 1}, {"output", "main_addr", addressWidth}, {"output", "main_we", 1}, {"output", "main_be", g.busBytes},
		{"output", "main_wdata", data}, {"output", "main_auser", 1}, {"input", "main_rvalid", 1}, {"input", "main_rdata", data}, {"input", "main_err", 1},
	}
}

type scratchpadWriter struct {
	*topWriter
	geometry
	// ports has the prefix of each memory unit's signals. A machine without any gets one that is idle.
	ports []string
}

func (w *topWriter) writeScratchpad() {
	s := &scratchpadWriter{topWriter: w, geometry: geometryOf(w.scratchpad)}
	for _, r := range s.managerPort() {
		s.port(r.kind, r.width, r.name)
	}
	for _, id := range w.memoryUnits() {
		s.ports = append(s.ports, w.unitSignal(id, ""))
	}
	if s.ports == nil {
		s.writeIdlePort()
	}
	s.writeTable()
	s.writeAccesses()
	s.writeEngine()
	s.writeFar()
	s.writeBanks()
}

func (w *scratchpadWriter) writeIdlePort() {
	const prefix = "cg_idle_"
	w.section("No unit loads or stores.")
	w.ports = []string{prefix}
	for _, r := range w.tableReaches() {
		if r.kind == "output" {
			w.wire(r.width, prefix+r.name, number(r.width, 0))
		} else {
			w.wire(r.width, prefix+r.name, "")
			w.spare("cg_unused_"+r.name, []string{prefix + r.name})
		}
	}
}

// all returns one signal of every port, side by side.
func (w *scratchpadWriter) all(name string) string {
	parts := make([]string, len(w.ports))
	for i, port := range w.ports {
		parts[i] = port + name
	}
	return concatenate(parts)
}

// declareAll declares a signal for every port, and returns them side by side.
func (w *scratchpadWriter) declareAll(width int, name string) string {
	names := make([]string, len(w.ports))
	for i, port := range w.ports {
		names[i] = port + name
	}
	w.line("wire %s%s;", span(width), strings.Join(names, ", "))
	return concatenate(names)
}

// prefixed connects ports to the signals that have their names after a prefix.
func prefixed(prefix string, names ...string) []string {
	connections := make([]string, len(names))
	for i, name := range names {
		connections[i] = connect(name, prefix+name)
	}
	return connections
}

func (w *scratchpadWriter) writeTable() {
	w.section("The array table")
	w.wire(w.entryBits, "cg_far_entry", "")
	w.wire(addressWidth, "cg_far_base", "")
	w.wire(pitchWidth, "cg_far_pitch", "")
	table := w.registers.Table
	connections := append(prefixed("cg_", "far_entry", "far_base", "far_pitch"), connect("clk", "clk"), connect("write", "cg_write && cg_in_table"),
		connect("write_entry", rowIn(table)), connect("write_word", wordIn(table, table.WordBits)), connect("write_data", "host_write_data"), connect("entry", w.all("entry")),
		connect("base", w.declareAll(w.localBits, "base")), connect("first", w.declareAll(hostWidth, "first")),
		connect("length", w.declareAll(hostWidth, "length")), connect("mode", w.declareAll(modeWidth, "mode")))
	w.instance(fmt.Sprintf("cgra_table #(.ENTRIES(%d), .ENTRY_BITS(%d), .PORTS(%d), .LOCAL_BITS(%d))", table.Rows, w.entryBits, len(w.ports), w.localBits), "cg_table", connections...)
}

func (w *scratchpadWriter) writeAccesses() {
	w.section("The accesses of this step. One that has been served in an earlier clock of it waits no more.")
	names := []string{"subscript", "packs", "stored", "base", "first", "length", "mode", "has_element", "loaded"}
	for _, r := range []reach{
		{name: "far", width: 1}, {name: "index", width: hostWidth}, {name: "size", width: 2}, {name: "lane", width: 2}, {name: "address", width: w.localBits - w.byteBits},
		{name: "strobes", width: w.word / byteWidth}, {name: "data", width: w.word}, {name: "near_answer", width: w.word},
	} {
		w.declareAll(r.width, r.name)
		names = append(names, r.name)
	}
	w.wire(w.word, "cg_far_word", "")
	count := len(w.ports)
	w.line("reg [%d:0] cg_served;", count-1)
	w.line("wire [%d:0] cg_near_granted, cg_far_granted;", count-1)
	w.line("wire [%d:0] cg_granted = cg_near_granted | cg_far_granted;", count-1)
	w.wire(count, "cg_loads", w.all("loads")+" & ~cg_served")
	w.wire(count, "cg_stores", w.all("stores")+" & ~cg_served")
	w.wire(count, "cg_far", w.all("far"))
	w.line("assign cg_stall = |((cg_loads | cg_stores) & ~cg_granted);")
	w.line("always @(posedge clk) cg_served <= cg_stall && !rst ? cg_served | cg_granted : %s;", number(count, 0))
	kind := fmt.Sprintf("cgra_access #(.BITS(%d), .WORD(%d), .BYTE_BITS(%d), .SUBSCRIPT_BITS(%d), .LOCAL_BITS(%d))", w.machine.Bits, w.word, w.byteBits, w.subscriptWidth(), w.localBits)
	for i, port := range w.ports {
		w.instance(kind, port+"access", append(prefixed(port, names...),
			connect("clk", "clk"), connect("step", "cg_step"), connect("granted", fmt.Sprintf("cg_granted[%d]", i)), connect("far_answer", "cg_far_word"))...)
	}
}

func (w *scratchpadWriter) writeEngine() {
	w.section("The DMA engine")
	dma, data := w.scratchpad.DMA, w.busBytes*byteWidth
	connections := append(sameNames("clk", "rst"), connect("host_word", "host_write_data"), connect("full", "cg_full"),
		connect("pushes", "cg_write && cg_at_queue"), connect("pushes_out", "cg_register == "+w.registerNumber(arch.DMAOut)))
	var sets []string
	for _, at := range []arch.Offset{arch.DMAMain, arch.DMALocal, arch.DMARows, arch.DMAMainStride, arch.DMALocalStride} {
		sets = append(sets, w.writesRegister(at))
	}
	connections = append(connections, connect("sets", concatenate(sets)))
	for _, r := range []reach{
		{name: "pending", width: w.pendingWidth()}, {name: "drained", width: 1}, {name: "is_far", width: 1},
		{name: "far_request", width: 1}, {name: "far_taken", width: 1}, {name: "far_done", width: 1}, {name: "far_out", width: 1},
		{name: "far_address", width: addressWidth}, {name: "far_size", width: 2},
		{name: "local_request", width: 1}, {name: "local_granted", width: 1}, {name: "local_write", width: 1}, {name: "local_address", width: w.localBits},
		{name: "local_strobes", width: w.busBytes}, {name: "local_data", width: data}, {name: "local_answer", width: data},
	} {
		w.wire(r.width, "cg_"+r.name, "")
		connections = append(connections, prefixed("cg_", r.name)...)
	}
	for _, r := range w.managerPort() {
		if r.name != "main_err" { // which only raises an event
			connections = append(connections, sameNames(r.name)...)
		}
	}
	w.instance(fmt.Sprintf("cgra_dma #(.BYTE_BITS(%d), .BEAT(%d), .LOCAL_BITS(%d), .QUEUE(%d), .QUEUE_BITS(%d))", log2(w.busBytes), dma.BytesPerCycle, w.localBits, dma.Queue, w.pendingWidth()-1),
		"cg_dma", connections...)
}

func (w *scratchpadWriter) writeFar() {
	w.section("Accesses to main memory")
	bytes := w.word / byteWidth
	w.instance(fmt.Sprintf("cgra_far #(.PORTS(%d), .WORD(%d), .ENTRY_BITS(%d))", len(w.ports), w.word, w.entryBits), "cg_far_access", slices.Concat(
		sameNames("clk", "rst"), prefixed("cg_far_", "granted", "word", "entry", "base", "pitch", "request", "taken", "done", "out", "address", "size"), []string{
			connect("loads", "cg_loads & cg_far"), connect("stores", "cg_stores & cg_far"), connect("entries", w.all("entry")), connect("indices", w.all("index")),
			connect("sizes", w.all("size")), connect("lanes", w.all("lane")), connect("data", w.all("data")),
			connect("fill_strobes", fmt.Sprintf("cg_is_far && cg_local_request && cg_local_write ? %s : %s", slice("cg_local_strobes", w.busBytes, 0, bytes), number(bytes, 0))),
			connect("fill", slice("cg_local_data", w.busBytes*byteWidth, 0, w.word)),
		})...)
}

func (w *scratchpadWriter) writeBanks() {
	w.section("The banks. The host and the engine share their side port, and the host comes first.")
	data, lanes, hostLanes := w.busBytes*byteWidth, w.busBytes/w.scratchpad.WordBytes, w.busBytes/arch.RegisterBytes
	laneBits, addressBits := log2(hostLanes), w.localBits-w.byteBits
	w.wire(1, "cg_host_side", "cg_access && cg_in_scratchpad")
	w.wire(laneBits+1, "cg_host_lane", offsetBits(byteBits, laneBits, laneBits+1))
	w.wire(w.busBytes, "cg_host_strobes", fmt.Sprintf("{%d{host_be}} & %s << {cg_host_lane, 2'd0}", hostLanes, number(w.busBytes, 1<<arch.RegisterBytes-1)))
	w.wire(1, "cg_side_granted", "")
	w.wire(data, "cg_side_answer", "")
	w.instance(fmt.Sprintf("cgra_banks #(.PORTS(%d), .WORD(%d), .BANK_BITS(%d), .ROWS(%d), .ROW_BITS(%d), .LANES(%d))", len(w.ports), w.word, w.bankBits, w.rows, w.rowBits, lanes), "cg_banks",
		connect("clk", "clk"), connect("loads", "cg_loads & ~cg_far"), connect("stores", "cg_stores & ~cg_far"), connect("address", w.all("address")),
		connect("strobes", w.all("strobes")), connect("data", w.all("data")), connect("granted", "cg_near_granted"), connect("answer", w.all("near_answer")),
		connect("side_request", "cg_host_side || cg_local_request && !cg_is_far"), connect("side_write", "cg_host_side ? host_we : cg_local_write"),
		connect("side_address", fmt.Sprintf("cg_host_side ? %s : %s",
			offsetBits(w.byteBits, w.registers.Scratchpad.Bits()-w.byteBits, addressBits), slice("cg_local_address", w.localBits, w.byteBits, addressBits))),
		connect("side_strobes", "cg_host_side ? cg_host_strobes : cg_local_strobes"), connect("side_data", fmt.Sprintf("cg_host_side ? {%d{host_write_data}} : cg_local_data", hostLanes)),
		connect("side_granted", "cg_side_granted"), connect("side_answer", "cg_side_answer"))
	w.spare("cg_unused_local", []string{slice("cg_local_address", w.localBits, 0, w.byteBits)})
	w.line("assign cg_local_granted = cg_is_far || cg_side_granted && !cg_host_side;")
	w.line("assign cg_local_answer = cg_is_far ? {%d{cg_far_word}} : cg_side_answer;", lanes)

	w.line("reg [%d:0] cg_answered_lanes;", hostLanes-1)
	w.line("always @(posedge clk) cg_answered_lanes <= cg_host_side && !host_we ? %s << cg_host_lane : %s;", number(hostLanes, 1), number(hostLanes, 0))
	w.wire(hostWidth, "cg_scratchpad_word", "")
	w.instance(fmt.Sprintf("cgra_choice #(.PORTS(%d), .WIDTH(%d))", hostLanes, hostWidth), "cg_lane_choice",
		connect("chosen", "cg_answered_lanes"), connect("words", "cg_side_answer"), connect("word", "cg_scratchpad_word"))
}

// writeInterrupt has the bits of [arch.Events]. An event that comes in the clock in which the host clears it stays.
func (w *topWriter) writeInterrupt() {
	w.section("The interrupt: a bus error, the last block's end, and the array's halt")
	word, none := slice("host_write_data", hostWidth, 0, eventsWidth), number(eventsWidth, 0)
	w.line("reg %scg_enabled, cg_events;", span(eventsWidth))
	w.wire(eventsWidth, "cg_cleared", fmt.Sprintf("%s ? %s : %s", w.writesRegister(arch.InterruptPending), word, none))
	w.line("always @(posedge clk)")
	w.line("  if (rst) {cg_enabled, cg_events} <= %s;", number(2*eventsWidth, 0))
	w.line("  else begin")
	w.line("    if (%s) cg_enabled <= %s;", w.writesRegister(arch.InterruptEnable), word)
	w.line("    cg_events <= cg_events & ~cg_cleared | {main_rvalid && main_err, cg_drained, cg_boundary && !cg_enters};")
	w.line("  end")
	w.line("assign irq = |(cg_enabled & cg_events);")
}
