// This file gives a program as C for firmware.

package cgramap

import (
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
	source := hostc.Program{Machine: p.machine.Machine, Declared: p.declarations(), Routines: p.compiled.Routines}
	if c, isC := p.compiled.Kernel.(*driver.C); isC {
		source.Host, source.Written = p.compiled.Host.Program(), c.Written.Program()
	}
	for _, b := range p.compiled.Blocks {
		source.BlockNames = append(source.BlockNames, b.Name)
	}
	written, err := hostc.Write(source)
	if err != nil {
		return nil, err
	}
	d := &Driver{Function: written.Function, Warnings: written.Warnings}
	for _, file := range written.Files {
		d.Files = append(d.Files, DriverFile{file.Name, []byte(file.Text)})
	}
	return d, nil
}

// declarations returns what a driver needs of the kernel's C, or nil if there can be no driver.
func (p *Program) declarations() *cdecl.Interface {
	if k, isC := p.compiled.Kernel.(*driver.C); isC && p.declared == nil {
		return k.Written.Interface()
	}
	return p.declared
}
