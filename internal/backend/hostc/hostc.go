// Package hostc writes a mapped kernel's driver: a C function that firmware calls in the kernel's place.
//
// The host program's guard and launches are lowered to plain IR (lower.go, guard.go), which package cprint prints.
// Around that stands a function with the kernel's own signature (header.go, entry.go), and checks that the target's compiler
// lays data out as the words expect (checks.go). Variables that hold pointers may differ (places.go, copies.go, pointers.go).
// All that knows a kind of chip is behind the interface chip (openedge.go, ring.go).
//
// This package may change in any release.
package hostc

import (
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cgramap/arch"
	"cgramap/frontend/analysis"
	"cgramap/frontend/cprint"
	"cgramap/frontend/ir"
	"cgramap/frontend/ir/cdecl"
	"cgramap/internal/backend"
	"cgramap/opgraph"
)

// Program is what a driver is made from.
type Program struct {
	Machine    *arch.Machine
	Host       *ir.Program      // nil for a graph
	Written    *ir.Program      // the kernel before any pass; may be nil
	Declared   *cdecl.Interface // nil unless the kernel came from C
	Routines   []backend.Routine
	BlockNames []string // through all routines
}

// File is a name within the driver's folder, and its text.
type File struct{ Name, Text string }

// Driver is the files of one folder. The header and the source come first.
type Driver struct {
	Function string
	Files    []File
	Warnings []string

	written *driver
}

// Mark is in the first line of each file that has room for a comment.
const Mark = "Written by cgramap driver"

// chip is the part of a driver that depends on the kind of device.
type chip interface {
	// prepare notes the arrays that the device reaches over the bus, and has the host copy any others itself.
	prepare(d *driver, written *ir.Program) error
	// removeCopies leaves a program that names none of the device's copies, and returns the arrays that it reads through calls instead.
	// onBus holds what the device gets in the place of the arrays that the target may lay out otherwise.
	removeCopies(p *ir.Program, onBus map[*ir.Array]*ir.Array) (readers map[*ir.Array]string, _ error)
	// runtime returns the C that launches call: the configurations, and the protocol.
	runtime() string
	// begin returns what each call of the driver starts with.
	begin() ir.Block
	// launch returns the statements that run a routine, and take its results. array finds one that the routine names.
	launch(s *ir.Launch, array func(name string) *ir.Array) (ir.Block, error)
	// buffers returns the arrays that those statements have used for their own ends.
	buffers() []*ir.Array
	// files returns the configurations in other forms.
	files() []File
}

// driver is one that is being written.
type driver struct {
	*cdecl.Interface
	name    string // of the function
	prefix  string // of all else at file scope
	chip    chip
	program *ir.Program
	onArray map[*ir.Array]bool
	types   *speller
	places  map[*ir.Array]cprint.Place
	// needsStrides holds the placed leaves that must still be spaced as they were mapped.
	needsStrides map[*ir.Array]bool
	readers      map[*ir.Array]string // see [cprint.Firmware]
	alignment    int                  // that the driver's own variables need for the device to take the simulator's clocks
	printed      cprint.Fragment
	warnings     []string
}

//go:embed prelude.c.txt
var prelude string

// Write returns a program's driver.
func Write(p Program) (*Driver, error) {
	switch {
	case p.Host == nil:
		return nil, errors.New("the kernel is a graph, which has no signature in C; write it as a C function, and map that")
	case p.Declared == nil:
		return nil, errors.New("the program lacks the kernel's declaration in C, since it came from IR or from an earlier cgramap; map its C file")
	}
	shared := slices.DeleteFunc(slices.Clone(p.Host.Globals), func(a *ir.Array) bool { return a.Storage != ir.Global })
	if err := ir.CheckNoFunctionIsPassed(p.Host.Kernel(), shared); err != nil {
		return nil, err
	}
	d := &driver{Interface: p.Declared, name: p.Host.Entry + "_cgra", onArray: map[*ir.Array]bool{}, places: map[*ir.Array]cprint.Place{}, needsStrides: map[*ir.Array]bool{}}
	for d.prefix = d.name + "_"; slices.ContainsFunc(d.Globals, func(g cdecl.Global) bool { return strings.HasPrefix(g.Symbol, d.prefix) }); {
		d.prefix += "own_"
	}
	var err error
	if p.Machine.OpenEdge != nil {
		d.chip = &openEdge{Chip: *p.Machine.OpenEdge, Program: p, prefix: d.prefix}
	} else if d.chip, err = newRing(p, d.prefix); err != nil {
		return nil, err
	}
	if p.Machine.Scratchpad != nil {
		d.alignment = p.Machine.Scratchpad.DMA.BytesPerCycle
	}
	d.types = &speller{prefix: d.prefix, tags: map[string]string{}}
	if err := d.lower(p.Host, p.Written); err != nil {
		return nil, err
	}
	header, err := d.header()
	if err != nil {
		return nil, err
	}
	source, err := d.source()
	if err != nil {
		return nil, err
	}
	d.warnOfTypes()
	d.warnOfStatics(p.Written)
	if len(p.Routines) == 0 {
		d.warn("no part of %s is on the array, so the driver runs all of it on the host", p.Host.Entry)
	}
	return &Driver{d.name, append([]File{{d.name + ".h", header}, {d.name + ".c", source}}, d.chip.files()...), d.warnings, d}, nil
}

func (d *driver) warn(format string, args ...any) {
	d.warnings = append(d.warnings, fmt.Sprintf(format, args...))
}

func (d *driver) warnOfTypes() {
	if slices.Contains(d.Unportable, "char") {
		d.warn("the driver takes plain char to be signed, as cgramap does, and on RISC-V it is not; if the kernel's characters may pass 127, write signed char or unsigned char")
	}
	if slices.Contains(d.Unportable, "long") {
		d.warn("the driver computes long in 64 bits, as cgramap does, and on RV32 it has 32; if the kernel relies on its wrapping there, write int32_t or uint32_t")
	}
}

// source returns the text of the driver's C file.
func (d *driver) source() (string, error) {
	types := d.types
	externs, outside, err := d.externs(types)
	if err != nil {
		return "", err
	}
	checks, isPacked, err := d.checks()
	if err != nil {
		return "", err
	}
	d.printed = cprint.PrintFirmware(d.program, cprint.Firmware{Prefix: d.prefix, Outside: outside, IsPacked: isPacked, Places: d.places, Readers: d.readers, Alignment: d.alignment})
	entry, err := d.entry(types, d.printed, outside)
	parts := []string{
		fmt.Sprintf("/* %s. */\n%s", Mark, strings.ReplaceAll(prelude, "@", d.prefix)),
		d.chip.runtime(), types.definitions.String(), externs, checks, d.printed.Text, entry,
		"#pragma GCC diagnostic pop\n",
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n"), err
}

// warnOfStatics names the static globals that the kernel only writes, or only reads as zeros. Whoever wrote it must have meant to share them.
func (d *driver) warnOfStatics(written *ir.Program) {
	if written == nil {
		return
	}
	uses, isNamed := analysis.UsesOf(written), map[string]bool{}
	for _, a := range written.Globals {
		use, isZero := uses[a], !slices.ContainsFunc(a.Init, func(w opgraph.Word) bool { return w != 0 })
		isCutOff := use.Changes() && !use.NeedsOld() || use.NeedsOld() && !use.Changes() && isZero
		if name := d.global(rootOf(a)).Symbol; a.Storage == ir.Static && !a.ReadOnly && isCutOff && !isNamed[name] {
			isNamed[name] = true
			d.warn("%s is static, so the driver has a copy of its own, which the firmware can neither fill nor read; to share it, remove static or pass it in", name)
		}
	}
}
