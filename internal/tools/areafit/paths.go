// This file measures longest paths with Yosys's ltp: a whole machine's after flattening, and an operator's by itself.

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"cgramap/arch"
	"cgramap/arch/rtl"
	"cgramap/opgraph"
)

var pathLength = regexp.MustCompile(`Longest topological path in \S+ \(length=(-?\d+)\)`)

// depth returns what make timing prints for m.
func (s *synthesizer) depth(ctx context.Context, m *arch.Machine) (int, error) {
	design, err := rtl.NewDesign(m)
	if err != nil {
		return 0, err
	}
	return s.longestPath(ctx, design.Files(), "make timing", func(dir string) error { return run(ctx, dir, "", "make", "timing") })
}

// operatorDepth returns the gates between the operands and the value of an operator that has only op.
func (s *synthesizer) operatorDepth(ctx context.Context, op opgraph.Opcode, bits int) (int, error) {
	const script = "hierarchy -top cgra_operator0; proc; flatten; " + quickSynthesis + "; tee -o path.txt ltp -noff i:a i:b %u i:c %u %co*"
	verilog, err := operatorVerilog(op, bits)
	if err != nil {
		return 0, err
	}
	return s.longestPath(ctx, []rtl.File{{Name: "cgra.v", Data: []byte(verilog)}}, script,
		func(dir string) error { return yosys(ctx, dir, "read_verilog -defer cgra.v; "+script) })
}

// operatorVerilog leaves out the rest of the machine, a change to which would empty the cache.
func operatorVerilog(op opgraph.Opcode, bits int) (string, error) {
	const text = "rows = 1\ncols = 1\nword = %d\n[tiles.pe]\nconstants = [\"k\"]\nregisters.r.from = [\"alu\"]\n" +
		"units.alu = {bits = %d, ops = [%q, \"output\"], operands = [[\"r\"], [\"k\"], [\"r\"]]}\n"
	m, err := recipe{name: op.String(), text: fmt.Sprintf(text, max(bits, opgraph.ShortBits), bits, op)}.parse()
	if err != nil {
		return "", err
	}
	verilog, err := verilogOf(m)
	var operator strings.Builder
	for _, match := range moduleText.FindAllStringSubmatch(verilog, -1) {
		if strings.HasPrefix(match[1], "cgra_op") {
			operator.WriteString(match[0] + "\n")
		}
	}
	return operator.String(), err
}

// longestPath has a flow write path.txt beside the files. The first of them and the flow's name decide the result.
func (s *synthesizer) longestPath(ctx context.Context, files []rtl.File, name string, flow func(dir string) error) (length int, err error) {
	file, err := s.cacheFile(ctx, name, string(files[0].Data))
	if err != nil || recall(file, &length) {
		return length, err
	}
	dir, err := folderWith(files...)
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	if err := flow(dir); err != nil {
		return 0, err
	}
	text, err := os.ReadFile(filepath.Join(dir, "path.txt"))
	if err != nil {
		return 0, err
	}
	match := pathLength.FindSubmatch(text)
	if match == nil {
		return 0, fmt.Errorf("yosys's ltp names no path: %s", text)
	}
	if length, err = strconv.Atoi(string(match[1])); err != nil {
		return 0, err
	}
	return length, remember(file, length)
}
