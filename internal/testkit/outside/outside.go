// Package outside lets tests depend on programs that users may not have.
//
// This package may change in any release.
package outside

import (
	"os"
	"os/exec"
	"testing"
)

// Has reports whether a test may count on a program. With the variable CI set it always may, so that a missing one fails there.
func Has(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil || os.Getenv("CI") != ""
}

// Need skips the test unless it may count on the program.
func Need(t testing.TB, program string) {
	t.Helper()
	if !Has(program) {
		t.Skipf("%s is not on PATH", program)
	}
}
