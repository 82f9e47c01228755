package solver

import (
	"os/exec"
	"syscall"
)

// isolate keeps Ctrl-C from the solver, which might answer it with a verdict. It also
// ends the solver's own children with it, and the solver with this process.
func isolate(c *exec.Cmd) {
	c.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	c.Cancel = func() error { return syscall.Kill(-c.Process.Pid, syscall.SIGKILL) }
}
