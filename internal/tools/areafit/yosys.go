// This file measures a machine. Yosys synthesizes each module by itself, and a module counts once for each instance.
// Machines have many modules in common, so a folder keeps the result for each text.

package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/natefinch/atomic"

	"cgramap/arch"
	"cgramap/arch/area"
	"cgramap/arch/rtl"
)

const (
	// quickSynthesis is synth without the pass between techmap and abc, which takes most of its time, and whose work abc does again.
	// It leaves RAMs as cells, which have no area.
	quickSynthesis = "synth -run coarse:fine; opt -fast -full; memory_map -rom-only; opt -full; techmap; abc -fast; opt -fast"
	// elaboration dissolves the opcodes of a fused operation in their operator, so that constant types and operands cost nothing.
	elaboration = "read_verilog -defer cgra.v; hierarchy -top cgra; flatten cgra_operator*/c:fused*; hierarchy -top cgra; tee -o modules.txt stat; write_rtlil cgra.il"
	// stat prices only plain flip-flops, so dffunmap makes gates of their enables and resets.
	counting = "tee -o gates.txt stat -tech cmos t:$_*DFF* %n; dffunmap; tee -o all.txt stat -tech cmos"
)

type synthesizer struct {
	cache   string // a folder
	version []byte
}

// moduleArea is the transistors of a module, without those of the modules that it instantiates.
type moduleArea struct{ Gates, All int64 }

// moduleStat is what Yosys's stat says of a module.
type moduleStat struct {
	cells       map[string]int64 // by type
	transistors int64
	ramBits     int64
}

var (
	moduleText  = regexp.MustCompile(`(?ms)^module (\w+).*?^endmodule`)
	statHeading = regexp.MustCompile(`^=== (\S+)( \(partially selected\))? ===$`)
	statCells   = regexp.MustCompile(`^     (\S+) +(\d+)$`)
	statArea    = regexp.MustCompile(`^ +Estimated number of transistors: +(\d+)`)
	statRAM     = regexp.MustCompile(`^ +Number of memory bits: +(\d+)`)
	sourceName  = regexp.MustCompile(`cgra\w*`) // within the name that Yosys gives a module with parameters
)

func verilogOf(m *arch.Machine) (string, error) {
	design, err := rtl.NewDesign(m)
	if err != nil {
		return "", err
	}
	return design.Verilog(), nil
}

// folderWith returns a new folder that holds the files.
func folderWith(files ...rtl.File) (string, error) {
	dir, err := os.MkdirTemp("", "areafit")
	if err != nil {
		return "", err
	}
	for _, file := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, file.Name), file.Data, 0o644))
	}
	return dir, err
}

// cacheFile returns the file for a result that depends only on these texts and on the version of Yosys.
func (s *synthesizer) cacheFile(ctx context.Context, texts ...string) (_ string, err error) {
	if s.version == nil {
		s.version, err = exec.CommandContext(ctx, "yosys", "-V").Output()
	}
	return filepath.Join(s.cache, fmt.Sprintf("%x.json", sha256.Sum256(fmt.Appendln(nil, s.version, texts)))), err
}

func recall(file string, result any) bool {
	text, err := os.ReadFile(file)
	return err == nil && json.Unmarshal(text, result) == nil
}

func remember(file string, result any) error {
	text, err := json.Marshal(result)
	if err != nil {
		return err
	}
	return atomic.WriteFile(file, bytes.NewReader(text))
}

// measure returns the transistors of m's logic, and the bits of its RAMs.
func (s *synthesizer) measure(ctx context.Context, m *arch.Machine) (parts, ramBits area.Parts, err error) {
	verilog, err := verilogOf(m)
	if err != nil {
		return parts, ramBits, err
	}
	dir, err := folderWith(rtl.File{Name: "cgra.v", Data: []byte(verilog)})
	if err != nil {
		return parts, ramBits, err
	}
	defer os.RemoveAll(dir)
	// Simulation models stay unknown cells, which have no area.
	if err := yosys(ctx, dir, elaboration); err != nil {
		return parts, ramBits, err
	}
	modules, err := readStat(filepath.Join(dir, "modules.txt"))
	if err != nil {
		return parts, ramBits, err
	}
	areas, err := s.moduleAreas(ctx, dir, verilog, modules)
	if err != nil {
		return parts, ramBits, err
	}
	var visit func(name string, instances int64)
	visit = func(name string, instances int64) {
		logic, storage := componentsOf(sourceName.FindString(name))
		parts[logic] += instances * areas[name].Gates
		parts[storage] += instances * (areas[name].All - areas[name].Gates)
		ramBits[storage] += instances * modules[name].ramBits
		for kind, count := range modules[name].cells {
			if modules[kind] != nil {
				visit(kind, instances*count)
			}
		}
	}
	if modules["cgra"] == nil {
		return parts, ramBits, fmt.Errorf("yosys's stat does not list the module cgra")
	}
	visit("cgra", 1)
	return parts, ramBits, nil
}

// componentsOf returns where a module's gates count, and where its flip-flops do.
func componentsOf(module string) (logic, storage area.Component) {
	switch is := func(prefix string) bool { return strings.HasPrefix(module, "cgra_"+prefix) }; {
	case is("tile"):
		return area.Muxes, area.Registers
	case is("unit"), is("op"), is("port"):
		return area.Units, area.Units
	case is("context"):
		return area.ContextMemory, area.ContextMemory
	case is("table"), is("access"), is("banks"), module == "cgra_bank", is("choice"), is("far"), is("dma"):
		return area.Scratchpad, area.Scratchpad
	}
	return area.Control, area.Control
}

// moduleAreas synthesizes those modules of dir's design that the cache lacks.
func (s *synthesizer) moduleAreas(ctx context.Context, dir, verilog string, modules map[string]*moduleStat) (map[string]moduleArea, error) {
	texts := map[string]string{}
	for _, match := range moduleText.FindAllStringSubmatch(verilog, -1) {
		texts[match[1]] = match[0]
	}
	areas, missing, script := map[string]moduleArea{}, map[string]string{}, "read_rtlil cgra.il\n"
	for name := range modules {
		text := texts[sourceName.FindString(name)]
		if strings.HasPrefix(name, "cgra_operator") {
			text += texts["cgra_op_integer"] + texts["cgra_op_packed"] + texts["cgra_op_float"]
		}
		file, err := s.cacheFile(ctx, quickSynthesis, counting, name, text)
		if err != nil {
			return nil, err
		}
		var known moduleArea
		if recall(file, &known) {
			areas[name], script = known, script+"blackbox "+name+"\n"
		} else {
			missing[name] = file
		}
	}
	if len(missing) == 0 {
		return areas, nil
	}
	if err := yosys(ctx, dir, script+quickSynthesis+"\n"+counting); err != nil {
		return nil, err
	}
	gates, err := readStat(filepath.Join(dir, "gates.txt"))
	if err != nil {
		return nil, err
	}
	all, err := readStat(filepath.Join(dir, "all.txt"))
	if err != nil {
		return nil, err
	}
	for name, file := range missing {
		if all[name] == nil || gates[name] == nil {
			return nil, fmt.Errorf("yosys's stat does not list the module %s", name)
		}
		areas[name] = moduleArea{Gates: gates[name].transistors, All: all[name].transistors}
		if err := remember(file, areas[name]); err != nil {
			return nil, err
		}
	}
	return areas, nil
}

func yosys(ctx context.Context, dir, script string) error {
	return run(ctx, dir, script+"\n", "yosys", "-q", "-s", "-")
}

func run(ctx context.Context, dir, input, program string, args ...string) error {
	command := exec.CommandContext(ctx, program, args...)
	command.Dir, command.Stdin = dir, strings.NewReader(input)
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, output)
	}
	return nil
}

// readStat reads the text form, since the JSON of Yosys 0.23 is malformed unless the design has a top module.
func readStat(path string) (map[string]*moduleStat, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	perModule, _, _ := strings.Cut(string(text), "=== design hierarchy ===")
	modules, current := map[string]*moduleStat{}, &moduleStat{cells: map[string]int64{}}
	for line := range strings.SplitSeq(perModule, "\n") {
		if match := statHeading.FindStringSubmatch(line); match != nil {
			current = &moduleStat{cells: map[string]int64{}}
			modules[match[1]] = current
		} else if match := statCells.FindStringSubmatch(line); match != nil {
			current.cells[match[1]], err = strconv.ParseInt(match[2], 10, 64)
		} else if match := statRAM.FindStringSubmatch(line); match != nil {
			current.ramBits, err = strconv.ParseInt(match[1], 10, 64)
		} else if match := statArea.FindStringSubmatch(line); match != nil {
			current.transistors, err = strconv.ParseInt(match[1], 10, 64)
		}
		if err != nil {
			return nil, err
		}
	}
	return modules, nil
}
