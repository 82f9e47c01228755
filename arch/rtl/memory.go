// This file writes memory.v. Without a scratchpad that is the data memory: banks of synchronous RAM where the machine's timing
// allows them, and otherwise one array with an asynchronous port for each unit.

package rtl

import (
	_ "embed" // for the banks
	"fmt"
	"math/bits"
	"slices"

	"cgramap/arch"
	"cgramap/opgraph"
)

//go:embed verilog/memory_banks.v
var memoryBanksModule string

// ramBanks returns the number of RAMs in a memory outside the array, or 0 if it cannot be made of RAMs. One port needs only one.
func (d *Design) ramBanks() int {
	switch {
	case d.scratchpad != nil || d.machine.Banks == 0 || len(d.memoryUnits()) == 0 || d.chainsAccesses():
		return 0
	case d.isBanked():
		return d.machine.Banks
	}
	return 1
}

// chainsAccesses reports whether a loaded word can reach an access without passing a register.
func (d *Design) chainsAccesses() bool {
	var pending []arch.ResourceID
	for _, id := range d.memoryUnits() {
		pending = append(pending, inputsOf(&d.machine.Units[id])...)
	}
	for seen := map[arch.ResourceID]bool{}; len(pending) > 0; pending = pending[1:] {
		id := pending[0]
		if seen[id] {
			continue
		}
		seen[id], pending = true, append(pending, d.sources(id)...)
		if d.machine.Resources[id].Kind == arch.Result && slices.ContainsFunc(d.units[d.unitOf(id)].delays[0], func(f arch.Function) bool {
			return f.Opcode() == opgraph.Load || f.Opcode() == opgraph.PackedLoad
		}) {
			return true
		}
	}
	return false
}

func (d *Design) memory() string {
	if d.scratchpad != nil {
		return d.system()
	}
	var m module
	word := d.machine.Bits
	m.port("input", 1, "clk")
	m.port("input", 1, "host_write")
	m.port("input", addressWidth, "host_address")
	m.port("input", word, "host_write_data")
	m.port("output", word, "host_read_data")
	ports := []string{"host_"}
	for _, id := range d.memoryUnits() {
		ports = append(ports, d.unitSignal(id, ""))
		for _, r := range d.memoryPort() {
			opposite := "input"
			if r.kind == "input" {
				opposite = "output"
			}
			m.port(opposite, r.width, d.unitSignal(id, r.name))
		}
	}
	const header = "// A data memory with a port for the host, and one for each unit that loads or stores. Written by cgramap.\n" +
		"module cgra_memory #(parameter ADDRESS_BITS = %d)%s"
	if d.ramBanks() > 0 {
		d.writeRAMBanks(&m, ports)
		return fmt.Sprintf(header, leastCapacityBits, m.text()) + "\n" + memoryBanksModule
	}
	m.line("reg %swords [0:2**ADDRESS_BITS-1];\n", span(word))
	for _, port := range ports {
		m.line("assign %[1]sread_data = words[%[1]saddress[ADDRESS_BITS-1:0]];", port)
	}
	m.section("Where two ports write one word, the later wins.")
	m.line("always @(posedge clk) begin")
	for _, port := range ports {
		if port == ports[0] || !d.machine.PacksMemory() {
			m.line("  if (%[1]swrite) words[%[1]saddress[ADDRESS_BITS-1:0]] <= %[1]swrite_data;", port)
			continue
		}
		for i := range word / byteWidth {
			m.line("  if (%[1]swrite && %[1]sstrobes[%[2]d]) words[%[1]saddress[ADDRESS_BITS-1:0]][%[3]d +: 8] <= %[1]swrite_data[%[3]d +: 8];", port, i, i*byteWidth)
		}
	}
	m.line("end")
	return fmt.Sprintf(header, leastCapacityBits, m.text())
}

// writeRAMBanks joins the ports, of which the host's is the first, to the banks.
func (d *Design) writeRAMBanks(m *module, ports []string) {
	all := func(ports []string, name string) string {
		signals := make([]string, len(ports))
		for i, port := range ports {
			if signals[i] = port + name; name == "strobes" && (i == 0 || !d.machine.PacksMemory()) {
				signals[i] = number(d.machine.Bits/byteWidth, 1<<(d.machine.Bits/byteWidth)-1)
			}
		}
		return connect(name, concatenate(signals))
	}
	m.instance(fmt.Sprintf("cgra_memory_banks #(.PORTS(%d), .BANKS(%d), .W(%d), .ADDRESS_BITS(ADDRESS_BITS))", len(ports), d.ramBanks(), d.machine.Bits), "banks",
		connect("clk", "clk"), all(ports[1:], "read"), all(ports, "write"), all(ports, "address"), all(ports, "write_data"), all(ports, "strobes"), all(ports, "read_data"))
}

// writeBackdoor writes the testbench's task that reads or writes a word of memory without taking a clock.
func (d *Design) writeBackdoor(m *module) {
	exchange := func(word string) string {
		return fmt.Sprintf("if (writes) %s = data; else word = {{64-W{1'b0}}, %[1]s};", word)
	}
	m.line("task backdoor(input writes, input [31:0] address, input [W-1:0] data);")
	if banks := d.ramBanks(); banks == 0 {
		m.line("  %s", exchange("memory.words[address[MEMORY_BITS-1:0]]"))
	} else {
		m.line("  case (address %% %d)", banks)
		for bank := range banks {
			m.line("    %d: %s", bank, exchange(fmt.Sprintf("memory.banks.bank[%d].words[address[MEMORY_BITS-1:%d]]", bank, bits.Len(uint(banks))-1)))
		}
		m.line("  endcase")
	}
	m.line("endtask")
}
