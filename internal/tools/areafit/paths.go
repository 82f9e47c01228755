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
	"cgramap/opgraph"
)

var pathLength = regexp.MustCompile(`Longest topological path in \S+ \(length=(-?\d+)\)`)

// depth returns what make timing prints for m.
func (s *synthesizer) depth(ctx context.Context, m *arch.Machine) (int, error) {
	verilog, err := verilogOf(m)
	if err != nil {
		return 0, err
	}
	return s.longestPath(ctx, verilog, "synth -flatten -top cgra; tee -o path.txt ltp -noff")
}

// operatorDepth returns the gates between the operands and the value of an operator that has only op, or 0 if it computes nothing.
func (s *synthesizer) operatorDepth(ctx context.Context, op opgraph.Opcode, bits int) (int, error) {
	const text = "rows = 1\ncols = 1\nword = %d\n[tiles.pe]\nconstants = [\"k\"]\nregisters.r.from = [\"alu\"]\n" +
		"units.alu = {bits = %d, ops = [%q, \"output\"], operands = [[\"r\"], [\"k\"], [\"r\"]]}\n"
	m, err := recipe{name: op.String(), text: fmt.Sprintf(text, max(bits, opgraph.ShortBits), bits, op)}.parse()
	if err != nil {
		return 0, err
	}
	verilog, err := verilogOf(m)
	if err != nil {
		return 0, err
	}
	var operator strings.Builder // without the rest, a change to which would empty the cache
	for _, match := range moduleText.FindAllStringSubmatch(verilog, -1) {
		if strings.HasPrefix(match[1], "cgra_op") {
			operator.WriteString(match[0] + "\n")
		}
	}
	return s.longestPath(ctx, operator.String(),
		"hierarchy -top cgra_operator0; proc; flatten; "+quickSynthesis+"; tee -o path.txt ltp -noff i:a i:b %u i:c %u %co*")
}

func (s *synthesizer) longestPath(ctx context.Context, verilog, script string) (length int, err error) {
	file, err := s.cacheFile(ctx, script, verilog)
	if err != nil || recall(file, &length) {
		return length, err
	}
	dir, err := folderWith(verilog)
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	// A simulation model is a black box, and a path goes through it as through one gate.
	if err := yosys(ctx, dir, "read_verilog -defer cgra.v; "+script); err != nil {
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
