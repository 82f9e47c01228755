// This file writes the top module: the host port, the context memories, the tiles, and the ports to memory.

package rtl

import (
	"fmt"
	"slices"

	"cgramap/arch"
	"cgramap/arch/signals"
)

// A host address is a space, a context and an index, from the highest bits down.
const (
	hostWidth    = 32
	contextWidth = 10
	indexWidth   = 20
	spaceWidth   = hostWidth - contextWidth - indexWidth
)

type space uint32

const (
	controlSpace space = iota
	contextSpace
	resultSpace
)

// The indices of the control space. A write starts the array, at the region whose base is the address's context.
const (
	_ = iota
	tripsRegister
	busyRegister
	resumeRegister // under array control; it reads as the last stop
	cyclesRegister // and the next
	_
	stallsRegister // and the next
)

// stopFlagBit is the place of the controller's flag in a stop, above its context.
const stopFlagBit = 16

// The indices of a unit in the result space start at its number times resultWords.
const (
	resultLow = iota
	resultHigh
	resultDelivered
	_
	resultWords
)

func hostAddress(s space, context, index int) uint32 {
	return uint32(s)<<(contextWidth+indexWidth) | uint32(context)<<indexWidth | uint32(index)
}

func (d *Design) memoryUnits() []arch.UnitID { return d.unitsThat((*arch.Unit).AccessesMemory) }

func (d *Design) isBanked() bool { return d.machine.Banks > 0 && len(d.memoryUnits()) > 1 }

// memoryPort returns the signals of a port to memory, as the array sees them.
func (d *Design) memoryPort() []reach {
	word := d.machine.Bits
	return append([]reach{{"output", "read", 1}, {"output", "write", 1}, {"output", "address", addressWidth}, {"output", "write_data", word}, {"input", "read_data", word}}, d.strobes()...)
}

type topWriter struct {
	*Design
	module
	contextBits int
}

func (d *Design) top() *module {
	w := &topWriter{Design: d, contextBits: indexBits(d.machine.Contexts)}
	w.writeHostPort()
	w.writeContextMemories()
	w.writeTileInstances()
	w.writeMemoryPorts()
	w.writeController()
	w.writeReads()
	w.section("A machine without outputs, registers or pipelines has no other use for these.")
	w.spare("cg_unused", []string{"cg_context", "cg_clear", "cg_boundary"})
	return &w.module
}

func (w *topWriter) writeHostPort() {
	w.port("input", 1, "clk")
	w.port("input", 1, "rst")
	w.port("input", 1, "host_write")
	w.port("input", hostWidth, "host_address")
	w.port("input", hostWidth, "host_write_data")
	w.port("output reg", hostWidth, "host_read_data")
	w.port("output", 1, "busy")
	w.line("wire cg_step, cg_boundary, cg_fetch;")
	w.wire(roundWidth, "cg_round", "")
	w.line("wire %scg_count, cg_trips;", span(tripsWidth))
	w.line("wire [%d:0] cg_context, cg_context_next;", w.contextBits-1)
	w.line("wire [63:0] cg_cycles, cg_stalls;")

	w.section("The host port. A write counts only while the array is idle.")
	w.wire(spaceWidth, "cg_space", slice("host_address", hostWidth, contextWidth+indexWidth, spaceWidth))
	w.wire(contextWidth, "cg_host_context", slice("host_address", hostWidth, indexWidth, contextWidth))
	w.wire(indexWidth, "cg_index", slice("host_address", hostWidth, 0, indexWidth))
	w.wire(1, "cg_has_context", "{1'b0, cg_host_context} < "+number(contextWidth+1, w.machine.Contexts))
	w.wire(1, "cg_write", "host_write && !busy && cg_has_context")
	writes := func(s space) string { return "cg_write && cg_space == " + number(spaceWidth, int(s)) }
	at := func(index int) string { return " && cg_index == " + number(indexWidth, index) }
	w.wire(1, "cg_write_context", writes(contextSpace))
	w.wire(1, "cg_erase_context", "cg_write_context"+at(0))
	w.wire(1, "cg_launch", writes(controlSpace)+at(tripsRegister))
	start := "cg_launch"
	if w.branches() {
		w.wire(1, "cg_resume", writes(controlSpace)+at(resumeRegister))
		start += " || cg_resume"
	}
	w.wire(1, "cg_start", start)
	w.wire(1, "cg_clear", "rst || cg_launch")
}

func (w *topWriter) hostContext() string {
	return slice("cg_host_context", contextWidth, 0, w.contextBits)
}

func (w *topWriter) writeTileInstances() {
	for _, id := range w.memoryUnits() {
		for _, r := range w.memoryPort() {
			w.port(r.kind, r.width, w.unitSignal(id, r.name))
		}
	}
	w.section("The words that leave a tile")
	for _, t := range w.tiles {
		for _, id := range t.exports {
			w.wire(w.machine.Bits, w.link(id), "")
			if w.isLivenessExported(id) {
				w.wire(1, w.link(id)+liveSuffix, "")
			}
		}
		for _, id := range t.units {
			for _, r := range w.units[id].reaches {
				if r.name != "address" && r.name != "strobes" { // those are ports already
					w.wire(r.width, w.unitSignal(id, r.name), "")
				}
			}
		}
	}
	for _, t := range w.tiles {
		w.body.WriteByte('\n')
		w.instance(t.kind, signals.Tile(t.Tile), t.connections...)
	}
}

func (w *topWriter) writeMemoryPorts() {
	w.section("Memory ports")
	ports := w.memoryUnits()
	for _, id := range ports {
		w.line("assign %s = %s;", w.unitSignal(id, "write_data"), w.unitSignal(id, "stored"))
	}
	if !w.isBanked() {
		w.wire(1, "cg_stall", "1'b0")
		for _, id := range ports {
			for _, pair := range [][2]string{{"read", "loads"}, {"write", "stores"}, {"loaded", "read_data"}} {
				w.line("assign %s = %s;", w.unitSignal(id, pair[0]), w.unitSignal(id, pair[1]))
			}
		}
		return
	}
	w.wire(1, "cg_stall", "")
	w.wire(len(ports), "cg_served", "")
	connections := []string{connect("clk", "clk"), connect("clear", "cg_clear"), connect("stall", "cg_stall"), connect("served", "cg_served")}
	for _, name := range []string{"loads", "stores", "address", "read", "write"} {
		parts := make([]string, len(ports))
		for i, id := range ports {
			parts[i] = w.unitSignal(id, name)
		}
		connections = append(connections, connect(name, concatenate(parts)))
	}
	w.instance(fmt.Sprintf("cgra_arbiter #(.PORTS(%d), .BANKS(%d))", len(ports), w.machine.Banks), "cg_arbiter", connections...)
	w.section("A load that has been served keeps its word while the others wait.")
	for i, id := range ports {
		kept, data := w.unitSignal(id, "kept"), w.unitSignal(id, "read_data")
		w.line("reg %s%s;", span(w.machine.Bits), kept)
		w.line("always @(posedge clk) if (%s) %s <= %s;", w.unitSignal(id, "read"), kept, data)
		w.line("assign %s = cg_served[%d] ? %s : %s;", w.unitSignal(id, "loaded"), i, kept, data)
	}
}

func (w *topWriter) writeReads() {
	w.section("What the host reads")
	word, ports := w.machine.Bits, w.unitsThat(delivers)
	for _, id := range ports {
		w.wire(word+1, w.unitSignal(id, "last"), "")
		w.instance(fmt.Sprintf("cgra_results #(.BITS(%d), .CONTEXTS(%d), .CONTEXT_BITS(%d))", word, w.machine.Contexts, w.contextBits), w.unitSignal(id, "results"),
			slices.Concat(sameNames("clk"), []string{
				connect("clear", "rst || cg_start"), connect("context_now", "cg_context"), connect("delivers", "cg_step && "+w.unitSignal(id, "delivers")),
				connect("word", w.unitSignal(id, "delivered")), connect("read_context", w.hostContext()), connect("last", w.unitSignal(id, "last")),
			})...)
	}
	const unitWidth = indexWidth - 2
	w.line("reg [%d:0] cg_result;", word)
	w.wire(unitWidth, "cg_unit", "cg_space == "+number(spaceWidth, int(resultSpace))+" ? "+slice("cg_index", indexWidth, 2, unitWidth)+" : "+number(unitWidth, 0))
	w.line("always @* case (cg_unit)")
	for _, id := range ports {
		w.line("  %s: cg_result = %s;", number(unitWidth, int(id)), w.unitSignal(id, "last"))
	}
	w.line("  default: cg_result = %s;", number(word+1, 0))
	w.line("endcase")

	read := func(width, index int, value string) {
		w.line("    %s: host_read_data = %s;", number(width, index), value)
	}
	end := func() {
		w.line("    default: host_read_data = %s;", number(hostWidth, 0))
		w.line("  endcase")
	}
	w.line("always @*")
	w.line("  if (cg_space == %s && cg_has_context) case (cg_index[1:0])", number(spaceWidth, int(resultSpace)))
	if word < hostWidth {
		read(2, resultLow, concatenate([]string{slice("cg_result", word+1, 0, word), number(hostWidth-word, 0)}))
	} else {
		read(2, resultLow, "cg_result[31:0]")
	}
	if word > hostWidth {
		read(2, resultHigh, "cg_result[63:32]")
	}
	read(2, resultDelivered, fmt.Sprintf("{31'd0, cg_result[%d]}", word))
	end()
	w.line("  else case (host_address)")
	read(hostWidth, tripsRegister, "cg_count")
	read(hostWidth, busyRegister, "{31'd0, busy}")
	if w.branches() {
		read(hostWidth, resumeRegister, concatenate([]string{"cg_stop", number(stopFlagBit-w.contextBits, 0), "cg_flag", number(hostWidth-stopFlagBit-1, 0)}))
	}
	read(hostWidth, cyclesRegister, "cg_cycles[31:0]")
	read(hostWidth, cyclesRegister+1, "cg_cycles[63:32]")
	read(hostWidth, stallsRegister, "cg_stalls[31:0]")
	read(hostWidth, stallsRegister+1, "cg_stalls[63:32]")
	end()
}
