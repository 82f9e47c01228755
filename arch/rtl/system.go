// This file adds to a folder's Makefile the target that runs a driver against the Verilog.

package rtl

import (
	"slices"
	"strings"
)

// Verilator cannot build in a folder whose path has a space, and the kernel's name does not enter the rules.
const systemRules = `
# make system builds the Verilog with Verilator, and calls the driver on it with the run's data.
# With much data, SYSTEM_OPT=-O2 builds more slowly and runs faster.
SYSTEM_OPT ?= -O0

.PHONY: system
system: obj_dir/system obj_dir/firmware.so
	@obj_dir/system

obj_dir/firmware.so: system.h system_call.c $(wildcard *_cgra.c *_cgra.h) Makefile
	@mkdir -p $(@D)
	$(CC) -std=c99 -O2 -shared -fPIC system_call.c -lm -o $@

obj_dir/system: cgra.v models.v system.h system.cpp Makefile
	objects=$$(mktemp -d) && trap 'rm -rf "$$objects"' EXIT && cp system.h system.cpp "$$objects" && \
	{ verilator --cc --exe --build -j 0 -Wno-fatal -Wno-lint -MAKEFLAGS OPT_FAST=$(SYSTEM_OPT) -LDFLAGS -ldl --top-module cgra \
	cgra.v models.v "$$objects/system.cpp" --Mdir "$$objects" -o system >build.log 2>&1 || { cat build.log; exit 1; }; } && \
	mkdir -p $(@D) && cp "$$objects/system" $@
`

// WithSystem adds the files of a driver and its harness to those of a replay, whose last is the Makefile.
func WithSystem(files, system []File) []File {
	last := len(files) - 1
	_, rules, _ := strings.Cut(string(files[last].Data), makefileHeader)
	return withMakefile(slices.Concat(files[:last], system), rules+systemRules)
}
