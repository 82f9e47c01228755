// Package ring is the back end for arrays that repeat a ring of contexts, one in each cycle.
//
// This package may change in any release.
package ring
