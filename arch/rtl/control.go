// This file writes what surrounds the controller. The controller runs one block, and asks at each boundary which follows.
// Under host control that is the loop that the host starts, and then none. Under array control the branches answer.

package rtl

import (
	"fmt"

	"cgramap/arch"
	"cgramap/opgraph"
)

func (d *Design) branches() bool { return d.machine.Control == arch.ArrayControl }

// sequencingSignal returns the name of one of the controller's fields in the top module.
func sequencingSignal(role arch.Role) string { return "cg_field_" + role.String() }

func (w *topWriter) writeController() {
	w.section("This context's word to the controller")
	fields := w.places[arch.NoResource]
	words := wordsOf(fields)
	w.wire(words.width, "cg_sequencing", w.settings(words))
	for _, p := range fields {
		w.wire(p.Width, sequencingSignal(p.Role), words.slice("cg_sequencing", p))
	}
	w.spare("cg_unused_padding", words.padding("cg_sequencing", fields))

	exit := w.writeExits()
	w.wire(1, "cg_has_trips", "host_write_data != "+number(hostWidth, 0))
	setsCount, newCount, enters, entry := "cg_launch", "host_write_data", "cg_launch && cg_has_trips", "cg_start_base"
	if w.branches() {
		w.writeBranches()
		exit = fmt.Sprintf("%s ? %s : %s", sequencingSignal(arch.RoleLoops), exit, number(w.exitWidth(), 0))
		taps := sequencingSignal(arch.RoleTrips)
		if w.machine.HasShortWords() {
			taps = concatenate([]string{taps, sequencingSignal(arch.RoleHighTrips)})
		}
		setsCount, newCount = "cg_launch || cg_step && |"+taps, "cg_launch ? host_write_data : cg_counted"
		enters, entry = "cg_launch ? cg_has_trips : cg_resume || |cg_target", "cg_entry"
	} else {
		w.line("assign cg_trips = cg_count;")
	}
	connections := append(sameNames("clk", "rst", "busy"), connect("exit", exit), connect("sets_count", setsCount), connect("new_count", newCount),
		connect("enters", "cg_enters"), connect("entry", entry), connect("context_now", "cg_context"))
	for _, role := range []arch.Role{arch.RoleWraps, arch.RoleEnds, arch.RoleStages} {
		connections = append(connections, connect(role.String(), sequencingSignal(role)))
	}
	for _, name := range []string{"start", "stall", "trips", "step", "boundary", "fetch", "context_next", "round", "count", "cycles", "stalls"} {
		connections = append(connections, connect(name, "cg_"+name))
	}
	w.wire(1, "cg_enters", enters)
	w.instance(fmt.Sprintf("cgra_controller #(.CONTEXT_BITS(%d), .STAGE_BITS(%d))", w.contextBits, w.exitWidth()-1), "cg_controller", connections...)
}

// writeExits returns the exit that counts in this cycle.
func (w *topWriter) writeExits() string {
	w.section("Of the exits in one cycle, that of the highest stage has the earliest iteration.")
	var queue []string
	for _, id := range w.unitsThat(exits) {
		queue = append(queue, w.unitSignal(id, "exit"))
	}
	for i := 0; len(queue) > 1; i++ {
		name := fmt.Sprintf("cg_exit%d", i)
		w.wire(w.exitWidth(), name, fmt.Sprintf("%s > %s ? %[1]s : %[2]s", queue[0], queue[1]))
		queue = append(queue[2:], name)
	}
	return append(queue, number(w.exitWidth(), 0))[0]
}

func (w *topWriter) writeBranches() {
	w.section("A straight block is a loop of one trip. It may set the flag, in time for its own branch, and the count.")
	w.line("assign cg_trips = %s ? cg_count : %s;", sequencingSignal(arch.RoleLoops), number(tripsWidth, 1))
	w.line("reg cg_flag, cg_flag_next;")
	w.line("reg %scg_counted;", span(tripsWidth))
	w.writeTap(arch.RoleCondition, "cg_flag_next", "cg_flag", func(result string) string { return "|" + result })
	if w.machine.HasShortWords() {
		for half, role := range []arch.Role{arch.RoleTrips, arch.RoleHighTrips} {
			of := func(count string) string { return slice(count, tripsWidth, half*opgraph.ShortBits, opgraph.ShortBits) }
			w.writeTap(role, of("cg_counted"), of("cg_count"), func(result string) string { return slice(result, w.machine.Bits, 0, opgraph.ShortBits) })
		}
	} else {
		w.writeTap(arch.RoleTrips, "cg_counted", number(tripsWidth, 0), func(result string) string { return slice(result, w.machine.Bits, 0, tripsWidth) })
	}
	w.line("always @(posedge clk) if (cg_clear) cg_flag <= 1'b0; else if (cg_step) cg_flag <= cg_flag_next;")

	w.section("A target is 0 to halt, or else 1 + a context, counted from the region's base.")
	targetBits := w.place(arch.NoResource, arch.RoleNext, 0).Width
	w.line("reg [%d:0] cg_base;", w.contextBits-1)
	w.line("always @(posedge clk) if (rst) cg_base <= %s; else if (cg_start) cg_base <= cg_start_base;", number(w.contextBits, 0))
	w.wire(targetBits, "cg_target", fmt.Sprintf("cg_flag_next ? %s : %s", sequencingSignal(arch.RoleTaken), sequencingSignal(arch.RoleNext)))
	w.wire(w.contextBits, "cg_entry", fmt.Sprintf("cg_launch ? cg_start_base : cg_resume ? cg_start_base + %s : cg_base + %s - 1'b1",
		slice("host_write_data", hostWidth, 0, w.contextBits), slice("cg_target", targetBits, 0, w.contextBits)))
	w.wire(w.contextBits, "cg_stop", "cg_context - cg_base")
}

// writeTap gives a signal what the controller takes of the result that a field selects.
func (w *topWriter) writeTap(role arch.Role, signal, none string, take func(result string) string) {
	width := w.place(arch.NoResource, role, 0).Width
	w.line("always @* case (%s)", sequencingSignal(role))
	for id := range w.machine.Units {
		w.line("  %s: %s = %s;", number(width, 1+id), signal, take(w.link(w.machine.Units[id].Result)))
	}
	w.line("  default: %s = %s;", signal, none)
	w.line("endcase")
}
