// Package analysis works out facts about a loop's graph: its counters, linear forms, value ranges,
// the bits that are read, and the dependences between its memory accesses.
//
// This package may change in any release.
package analysis
