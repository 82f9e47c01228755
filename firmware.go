// This file gives a program as C for firmware.

package cgramap

import (
	"cgramap/arch/rtl"
	"cgramap/frontend/data"
	"cgramap/frontend/ir/cdecl"
	"cgramap/internal/backend/hostc"
	"cgramap/internal/driver"
)

// Driver is the files of one folder, which docs/guide/firmware.md describes.
type Driver struct {
	Function string       // which firmware calls in the kernel's place
	Files    []DriverFile // its header and its source come first
	Warnings []string
}

// DriverFile is a file's name within its folder, and its contents.
type DriverFile struct {
	Name string
	Data []byte
}

// Driver returns a C function that has the kernel's own parameters, result and effect, and runs it on the chip.
// The kernel must have come from C.
func (p *Program) Driver() (*Driver, error) {
	written, err := p.writeDriver()
	if err != nil {
		return nil, err
	}
	d := &Driver{Function: written.Function, Warnings: written.Warnings}
	for _, file := range written.Files {
		d.Files = append(d.Files, DriverFile{file.Name, []byte(file.Text)})
	}
	return d, nil
}

func (p *Program) writeDriver() (*hostc.Driver, error) {
	source := hostc.Program{Machine: p.machine.Machine, Declared: p.declarations(), Routines: p.compiled.Routines}
	if c, isC := p.compiled.Kernel.(*driver.C); isC {
		source.Host, source.Written = p.compiled.Host.Program(), c.Written.Program()
	}
	for _, b := range p.compiled.Blocks {
		source.BlockNames = append(source.BlockNames, b.Name)
	}
	return hostc.Write(source)
}

// withSystem adds to a replay's files those of make system, if the machine has a scratchpad. It warns if the kernel can have no driver.
func (p *Program) withSystem(files []rtl.File, run *Run, outcome *driver.Outcome) (_ []rtl.File, warnings []string) {
	if p.machine.Scratchpad == nil {
		return files, nil
	}
	var harness []hostc.File
	written, err := p.writeDriver()
	if err == nil {
		simulated := hostc.Run{Inputs: run.onCPU.Data(), Results: outcome.Results.(*data.Set), Clocks: outcome.Work.DeviceClocks(), ArrayCycles: outcome.Cycles.Array}
		harness, err = written.System(p.machine.Machine, simulated)
	}
	if err != nil {
		return files, []string{"the folder has no driver, and so no target system: " + err.Error()}
	}
	var system []rtl.File
	for _, file := range append(written.Files, harness...) {
		system = append(system, rtl.File{Name: file.Name, Data: []byte(file.Text)})
	}
	return rtl.WithSystem(files, system), written.Warnings
}

// declarations returns what a driver needs of the kernel's C, or nil if there can be no driver.
func (p *Program) declarations() *cdecl.Interface {
	if k, isC := p.compiled.Kernel.(*driver.C); isC && p.declared == nil {
		return k.Written.Interface()
	}
	return p.declared
}
