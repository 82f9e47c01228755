// This file writes the top module: the context memories, the tiles, and the ports to an unbounded memory.

package rtl

import (
	"fmt"

	"cgramap/arch"
	"cgramap/arch/signals"
)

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
	w.declareControl()
	w.writeHostPort()
	w.writeContextMemories()
	w.writeTileInstances()
	if d.scratchpad == nil {
		w.writeMemoryPorts()
	} else {
		w.writeScratchpad()
	}
	w.writeController()
	if d.scratchpad != nil {
		w.writeInterrupt()
	}
	w.writeReads()
	w.section("A machine without outputs, registers or pipelines has no other use for these.")
	w.spare("cg_unused", []string{"cg_context", "cg_clear", "cg_boundary"})
	return &w.module
}

func (w *topWriter) declareControl() {
	w.port("input", 1, "clk")
	w.port("input", 1, "rst")
	w.line("wire cg_step, cg_stall, cg_boundary, cg_fetch;")
	w.wire(roundWidth, "cg_round", "")
	w.line("wire %scg_count, cg_trips;", span(tripsWidth))
	w.line("wire [%d:0] cg_context, cg_context_next;", w.contextBits-1)
	w.line("wire [63:0] cg_cycles, cg_stalls;")
}

func (w *topWriter) writeTileInstances() {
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
				if r.name != "address" && r.name != "strobes" { // those are ports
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
		for _, r := range w.memoryPort() {
			w.port(r.kind, r.width, w.unitSignal(id, r.name))
		}
		w.line("assign %s = %s;", w.unitSignal(id, "write_data"), w.unitSignal(id, "stored"))
	}
	if !w.isBanked() {
		w.line("assign cg_stall = 1'b0;")
		for _, id := range ports {
			for _, pair := range [][2]string{{"read", "loads"}, {"write", "stores"}, {"loaded", "read_data"}} {
				w.line("assign %s = %s;", w.unitSignal(id, pair[0]), w.unitSignal(id, pair[1]))
			}
		}
		return
	}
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
