// Package cgramap compiles a C kernel for a coarse-grained reconfigurable array, and shows by
// cycle simulation that the result computes what the CPU computes.
//
// [LoadKernel] and [LoadMachine] read files or built-in examples, and [ParseKernel] and [ParseMachine] take text.
// [Kernel.Run] runs the kernel on the CPU, [Map] makes a [Program], and [Program.Verify] simulates it and compares.
// Nothing changes a Kernel, Machine, Run or Program once it is made, so goroutines may share them.
//
// When its context is done, a CPU run or a simulation returns the context's cause. A search returns
// the best mapping so far or, without one, an error that is both [ErrNoMapping] and that cause.
package cgramap
