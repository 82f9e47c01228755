package driver

import (
	"cgramap/arch"
	"cgramap/frontend"
)

// Machines reads any machine's file, also one with fused operations in C.
var Machines = arch.Reader{CompileC: frontend.CompileOperation}
