// This file lists the files of a design and of a replay, and writes their Makefile. No user's name enters it.

package rtl

import (
	"fmt"
	"slices"
	"strings"
)

// File is one file of a folder.
type File struct {
	Name string
	Data []byte
}

// The testbench's arrays have at least this many address bits, so that one build serves most programs.
const leastCapacityBits = 16

// Files returns the hardware, its field map, and a Makefile that lints and synthesizes it.
func (d *Design) Files() []File {
	return withMakefile(append(d.hardware(), File{"fields.json", d.fieldMap(nil)}), checkRules)
}

// withMakefile adds, as the last file, a Makefile that has these rules and lists all the files.
func withMakefile(files []File, rules string) []File {
	list := filesPrefix
	for _, file := range files {
		list += file.Name + " "
	}
	return append(files, File{"Makefile", []byte(list + "Makefile\n" + makefileHeader + rules)})
}

// WrittenWith returns the names of the files that were written with a Makefile, or nil if it is not one of ours.
func WrittenWith(makefile []byte) []string {
	line, _, _ := strings.Cut(strings.TrimPrefix(string(makefile), "\ufeff"), "\n")
	if names, ours := strings.CutPrefix(line, filesPrefix); ours {
		return strings.Fields(names)
	}
	return nil
}

func (d *Design) hardware() []File {
	_, models := operatorLibrary(d.machine)
	if models == "" {
		models = "// This machine needs no simulation model.\n"
	} else {
		models = fileWaiver[1:] + "\n" + models
	}
	return []File{{"cgra.v", []byte(d.Verilog())}, {"models.v", []byte(models)}, {"memory.v", []byte(d.memory())}}
}

// Files returns the hardware with all that runs and checks the recorded launches.
func (r *Replay) Files() []File {
	return withMakefile(append(append(r.sources(), r.inputs()...), File{"fields.json", r.fieldMap(r.regions)}), r.rules())
}

func (r *Replay) sources() []File {
	return append(r.hardware(), File{"testbench.v", []byte(r.testbench())})
}

// inputs returns the files that the testbench reads each time that it runs.
func (r *Replay) inputs() []File {
	return slices.Concat([]File{{"bitstream.hex", r.bitstream()}}, r.images(), []File{{"host.txt", r.hostScript()}})
}

// build returns the command that makes a tool's simulation of the sources.
func (r *Replay) build(tool Tool) []string {
	capacities := func(flag string) []string {
		return []string{
			fmt.Sprintf("%sBITSTREAM_BITS=%d", flag, max(indexBits(r.words+1), leastCapacityBits)),
			fmt.Sprintf("%sMEMORY_BITS=%d", flag, r.memoryBits()),
			fmt.Sprintf("%sCALL_BITS=%d", flag, max(indexBits(2*r.mostCalls+1), leastCapacityBits)),
		}
	}
	command := append(strings.Fields("iverilog -g2005 -s testbench -o "+tool.product()), capacities("-Ptestbench.")...)
	if tool == Verilator {
		command = append(strings.Fields("verilator --binary -j 0 -Wno-fatal -Wno-lint -MAKEFLAGS OPT_FAST=-O0 --top-module testbench"), capacities("-G")...)
	}
	return append(command, strings.Fields(sourceNames)...)
}

const sourceNames = "testbench.v memory.v cgra.v models.v"

const filesPrefix = "# Written by cgramap, which may replace them: "

const makefileHeader = `# No target needs cgramap.
#   make lint    runs Verilator's lint
#   make synth   runs Yosys's generic synthesis, with any SYNTH_FLAGS, and fails on a latch
#   make timing  prints the gates on the longest path after flattening, and writes that path to path.txt
`

const checkRules = `
.PHONY: lint synth timing
lint:
	verilator --lint-only -Wall --top-module cgra cgra.v models.v

synth:
	yosys -q -l synth.log -p 'read_verilog cgra.v models.v; synth -top cgra $(SYNTH_FLAGS); check -assert; select -assert-none t:*latch* t:*LATCH* t:$$_SR_*; tee -o cells.txt stat'

timing:
	yosys -q -q -l timing.log -p 'read_verilog cgra.v models.v; synth -flatten -top cgra $(SYNTH_FLAGS); tee -q -o path.txt ltp -noff'
	@grep '^Longest' path.txt
`

const runRules = `#   make         runs the testbench with Icarus Verilog, or else with Verilator; SIM chooses
# The testbench counts cycles. Only a loop of muxes that a wrong bitstream closes can stop its clock, and TIMEOUT ends that.

SIM ?= $(if $(shell command -v iverilog),icarus,$(if $(shell command -v verilator),verilator,icarus))
TIMEOUT ?= %d
LIMIT := $(shell command -v timeout || command -v gtimeout)
SOURCES := %s

program.icarus := %s
program.verilator := %s
launcher.icarus := %s

.PHONY: run clean
.DELETE_ON_ERROR:

run: $(or $(program.$(SIM)),$(error SIM is icarus or verilator))
	@$(if $(LIMIT),$(LIMIT) -s KILL $(TIMEOUT)) $(launcher.$(SIM)) $< >run.log 2>&1; status=$$?; cat run.log; \
	grep -Eq '^(PASS|FAIL)' run.log || echo 'FAIL: the simulation crashed, or did not end within TIMEOUT=$(TIMEOUT) seconds'; \
	if grep -q '^PASS' run.log && grep -Eq 'readmem|^WARNING' run.log; then echo 'FAIL: a .hex file has too many words or digits, or other text'; status=1; fi; \
	test $$status = 0 && grep -q '^PASS' run.log

$(program.icarus): $(SOURCES) Makefile
	%s

# Verilator cannot build in a folder whose path has a space, as this one's may.
$(program.verilator): $(SOURCES) Makefile
	objects=$$(mktemp -d) && trap 'rm -rf "$$objects"' EXIT && \
	{ %s --Mdir "$$objects" >build.log 2>&1 || { cat build.log; exit 1; }; } && \
	mkdir -p $(@D) && cp "$$objects/$(@F)" $@

clean:
	rm -rf $(program.icarus) obj_dir build.log run.log synth.log cells.txt timing.log path.txt trace.txt
`

func (r *Replay) rules() string {
	// Icarus is many times faster than this, even on a busy computer.
	const leastSeconds, resourcesLoadedASecond, resourceClocksASecond, cellsAsResources = 20, 50, 20_000, 100
	resources := int64(len(r.machine.Resources))
	seconds := leastSeconds + resources/resourcesLoadedASecond + resources*r.clocks/resourceClocksASecond + int64(r.memoryLines()+r.registers.Scratchpad.Rows*cellsAsResources)/resourceClocksASecond
	return fmt.Sprintf(runRules, seconds, sourceNames, Icarus.product(), Verilator.product(), strings.Join(Icarus.launcher(), " "),
		strings.Join(r.build(Icarus), " "), strings.Join(r.build(Verilator), " ")) + checkRules
}
