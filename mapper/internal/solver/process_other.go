//go:build !linux

package solver

import "os/exec"

// isolate has nothing to add to what the context does.
func isolate(*exec.Cmd) {}
