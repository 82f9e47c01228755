// Package cfront translates C to the IR. It is the only package that sees the types of modernc.org/cc.
//
// Its steps, each with the file to start from and the tests in testdata that print its result:
//
//  1. Parsing (parse.go; errors). Package cpp preprocesses, and cc parses, resolves names and lays out types.
//     What stands for plainer C, such as a variadic call, is respelled as that (respell.go).
//     What does not parse is blanked out, and its fault is reported only if the kernel needs it.
//  2. Shapes (types.go; shapes). A type becomes a tree whose leaves are scalars, each of which gets a variable or an array.
//  3. Reachability (module.go, globals.go; modules). Only the functions and globals that the kernel reaches are translated.
//  4. Storage (storage.go; storage). For each such function, an analysis finds the variables that
//     need an address, what each pointer in a variable or in memory may point into, and the calls that must be expanded in place.
//  5. Bodies (function.go; bodies). One pass turns syntax into statements, and works out the types of expressions as it goes.
//     It has three layers: the translator reads syntax, memory turns places into loads and stores, and the emitter holds the block.
//  6. Starting values (follow.go, defaults.go, passed.go; programs). Following main shows what the kernel's
//     arguments and globals hold at its first call, and how its pointers overlap.
//
// Inside the package, a refusal travels as a panic of type refusal or *diag.Error, which Unit.guard recovers.
//
// This package may change in any release.
package cfront
