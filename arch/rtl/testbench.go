// This file fits the testbench and its data memory to a machine. Neither depends on a program.

package rtl

import (
	_ "embed" // for the testbench
	"fmt"
	"strings"

	"cgramap/arch"
	"cgramap/opgraph"
)

var (
	//go:embed verilog/testbench.v
	testbenchTemplate string
	// Either of these two fits the testbench to the machine's port and memory.
	//go:embed verilog/testbench_plain.v
	plainTasks string
	//go:embed verilog/testbench_system.v
	systemTasks string
	//go:embed verilog/main_memory.v
	mainMemoryModule string
)

// Signature sums up a launch: every resource's word in every step, in order.
type Signature uint64

const (
	signatureShift  = 29
	signatureFactor = 0x9e37_79b9_7f4a_7c15
)

// Add takes one step's words. Both stages of the mixing can be undone, so one wrong word always shows.
func (s *Signature) Add(resources int, word func(arch.ResourceID) opgraph.Word) {
	*s++
	for id := range arch.ResourceID(resources) {
		if w := word(id); w != 0 { // most are 0, and skipping them spares Icarus much time
			*s = (*s^*s>>signatureShift)*signatureFactor + Signature(w) + Signature(id)
		}
	}
}

// memoryConnections joins the array's ports to the memory's, which have the same names.
func (d *Design) memoryConnections() (connections []string) {
	for _, id := range d.memoryUnits() {
		for _, r := range d.memoryPort() {
			connections = append(connections, sameNames(d.unitSignal(id, r.name))...)
		}
	}
	return connections
}

func (d *Design) plainInstances() (instances *module) {
	instances = &module{}
	for _, id := range d.memoryUnits() {
		for _, r := range d.memoryPort() {
			instances.wire(r.width, d.unitSignal(id, r.name), "")
		}
	}
	instances.instance("cgra", "dut", append(d.hostConnections(), d.memoryConnections()...)...)
	instances.instance("cgra_memory #(.ADDRESS_BITS(MEMORY_BITS))", "memory", append([]string{
		connect("clk", "clk"), connect("host_write", "memory_write"), connect("host_address", "memory_address"),
		connect("host_write_data", "memory_write_data"), connect("host_read_data", "memory_read_data"),
	}, d.memoryConnections()...)...)
	d.writeBackdoor(instances)
	return instances
}

func (d *Design) hostConnections() []string {
	connections := sameNames("clk", "rst")
	for _, r := range d.hostPort() {
		connections = append(connections, sameNames(r.name)...)
	}
	return connections
}

func (d *Design) testbench() string {
	var constants, probes module
	constants.line("localparam W = %d, LABEL_BYTES = %d, HAS_SCRATCHPAD = %d, HAS_RAM_BANKS = %d;", d.machine.Bits, labelBytes, bit(d.scratchpad != nil), bit(d.ramBanks() > 0))
	constants.line("localparam [31:0] CONTEXT_STRIDE = 32'h%x, STATUS = 32'h%x, BUSY = %d, PENDING_AT = %d;",
		d.registers.Contexts.Stride(), arch.StatusRegister, arch.StatusBusy, arch.StatusPendingAt)
	tasks, instances, dut := systemTasks, &module{}, "system.dut"
	if d.scratchpad == nil {
		tasks, instances, dut = plainTasks, d.plainInstances(), "dut"
	} else {
		constants.line("localparam [31:0] SCRATCHPAD = 32'h%x, SCRATCHPAD_WORDS = %d;", d.registers.Scratchpad.First, d.registers.Scratchpad.Rows)
		constants.line("localparam [31:0] INTERRUPT_ENABLE = 32'h%x, INTERRUPT_PENDING = 32'h%x, EVENT_HALT = %d;", arch.InterruptEnable, arch.InterruptPending, arch.EventHalt)
		instances.instance("cgra_system #(.MEMORY_BITS(MEMORY_BITS))", "system", d.hostConnections()...)
	}
	constants.line("`define DUT %s", dut)

	probes.line("task mix(input [W-1:0] held, input [63:0] resource);")
	probes.line("  signature = (signature ^ signature >> %d) * 64'h%x + {{64-W{1'b0}}, held} + resource;", signatureShift, uint64(signatureFactor))
	probes.line("endtask\n")
	probes.line("task sign;\n    begin\n      signature = signature + 1;")
	for id := range d.machine.Resources {
		probes.line("    if (`DUT.%[1]s !== 0) mix(`DUT.%[1]s, %d);", d.path(arch.ResourceID(id)), id)
	}
	probes.line("  end\n  endtask\n")
	probes.line("task write_trace;\n    begin\n      $fwrite(trace, \"%%0h\", cycles);")
	for id := range d.machine.Resources {
		probes.line("    $fwrite(trace, \" %%0h\", `DUT.%s);", d.path(arch.ResourceID(id)))
	}
	probes.line("    $fwrite(trace, \"\\n\");\n    end\n  endtask")
	tasks = strings.Replace(tasks, "  // INSTANCES\n", instances.body.String(), 1)
	return strings.NewReplacer("  // CONSTANTS\n", constants.body.String(), "  // TASKS\n", tasks, "  // PROBES\n", probes.body.String()).
		Replace(testbenchTemplate)
}

// system returns the device with a model of main memory that has the machine's latency.
func (d *Design) system() string {
	m, g := &module{}, geometryOf(d.scratchpad)
	m.port("input", 1, "clk")
	m.port("input", 1, "rst")
	for _, r := range d.hostPort() {
		m.port(r.kind, r.width, r.name)
	}
	device, memory := d.hostConnections(), sameNames("clk", "rst")
	for _, r := range g.managerPort() {
		m.wire(r.width, r.name, "")
		device, memory = append(device, sameNames(r.name)...), append(memory, connect(strings.TrimPrefix(r.name, "main_"), r.name))
	}
	m.instance("cgra", "dut", device...)
	m.instance(fmt.Sprintf("cgra_main_memory #(.ADDRESS_BITS(MEMORY_BITS), .BYTE_BITS(%d), .WAIT(%d))", log2(g.busBytes), d.scratchpad.DMA.BusWait()), "memory", memory...)
	return fmt.Sprintf("// The device with 2**MEMORY_BITS bytes of main memory, for simulation. Written by cgramap.\n"+
		"module cgra_system #(parameter MEMORY_BITS = %d)%s\n%s", leastCapacityBits, m.text(), mainMemoryModule)
}
