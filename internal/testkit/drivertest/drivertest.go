// Package drivertest builds drivers with gcc, links them to a model of the chip, and runs them.
// The programs are not position-independent, so that their static data lie within the chip's 32-bit addresses.
//
// This package may change in any release.
package drivertest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"cgramap"
	"cgramap/frontend"
	"cgramap/frontend/data"
	"cgramap/frontend/native"
)

// Device is a model of the chip at HEEPsilon's addresses. Its ports reach the memory of the program that it is linked into. It defines, for C:
//
//	void cgra_write(uint32_t address, uint32_t word);
//	uint32_t cgra_read(uint32_t address);
type Device interface {
	// Link returns the sources, objects and libraries that gcc needs for those. It may write them into the folder.
	Link(folder string) ([]string, error)
	// Run runs a program that has been linked so.
	Run(context.Context, *exec.Cmd) error
}

// Strict is the flags under which a driver must compile in silence.
var Strict = strings.Fields("-std=c99 -Wall -Wextra -pedantic -Werror")

const accessors = `#include <stdint.h>
void cgra_write(uint32_t address, uint32_t word);
uint32_t cgra_read(uint32_t address);
#define CGRA_WRITE(address, word) cgra_write(address, word)
#define CGRA_READ(address) cgra_read(address)
`

// Bench is a folder in which drivers are built for a device.
type Bench struct {
	Folder string
	Device Device
	Flags  []string // for compiling and for linking, such as -O2
}

// Compile runs a compiler in the bench's folder. Anything that it prints is an error.
func (b Bench) Compile(ctx context.Context, compiler string, args ...string) error {
	command := exec.CommandContext(ctx, compiler, args...)
	command.Dir = b.Folder
	if output, err := command.CombinedOutput(); err != nil || len(output) > 0 {
		return errors.Join(err, fmt.Errorf("%s %s\n%s", compiler, strings.Join(args, " "), output))
	}
	return nil
}

// Write puts drivers' files into the folder.
func (b Bench) Write(drivers ...*cgramap.Driver) (err error) {
	for _, d := range drivers {
		for _, file := range d.Files {
			err = errors.Join(err, os.WriteFile(filepath.Join(b.Folder, file.Name), file.Data, 0o600))
		}
	}
	return err
}

// Build compiles drivers under the Strict flags, and returns what links them and the device into a program.
func (b Bench) Build(ctx context.Context, drivers ...*cgramap.Driver) ([]string, error) {
	device, err := b.Device.Link(b.Folder)
	if err := errors.Join(err, b.Write(drivers...), os.WriteFile(filepath.Join(b.Folder, "accessors.h"), []byte(accessors), 0o600)); err != nil {
		return nil, err
	}
	link := append(slices.Clone(b.Flags), "-no-pie")
	for _, d := range drivers {
		if err := b.Compile(ctx, "gcc", slices.Concat(Strict, b.Flags, []string{"-include", "accessors.h", "-c", d.Function + ".c"})...); err != nil {
			return nil, err
		}
		link = append(link, filepath.Join(b.Folder, d.Function+".o"))
	}
	return append(link, device...), nil
}

// Compare calls a kernel's driver some times in a row, from a generated main, and holds the results against gcc's build of the kernel.
func (b Bench) Compare(ctx context.Context, kernel *frontend.Kernel, inputs *data.Set, driver *cgramap.Driver, calls int) (native.Verdict, error) {
	link, err := b.Build(ctx, driver)
	if err != nil {
		return native.Verdict{Status: native.Unbuilt, Detail: err.Error()}, context.Cause(ctx)
	}
	run := func(command *exec.Cmd) error { return b.Device.Run(ctx, command) }
	return native.CompareSubstitute(ctx, kernel, inputs, native.Substitute{Function: driver.Function, Link: link, Run: run}, calls)
}

// Output links a program from gcc's arguments, runs it on the device, and returns what it prints.
func (b Bench) Output(ctx context.Context, args ...string) (string, error) {
	program := filepath.Join(b.Folder, "firmware")
	if err := b.Compile(ctx, "gcc", append(args, "-o", program)...); err != nil {
		return "", err
	}
	var output bytes.Buffer
	command := exec.CommandContext(ctx, program)
	command.Stdout, command.Stderr = &output, &output
	err := b.Device.Run(ctx, command)
	return output.String(), err
}
