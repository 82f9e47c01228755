// This file is the machines that the timing model is fitted to, and the others that it is checked on.
// Yosys flattens them and builds their RAMs from flip-flops, so all are small.

package main

import (
	"fmt"
	"strings"
)

// timedMachines each make another piece of the Verilog the longest. None is built in.
func timedMachines() (recipes []recipe) {
	for _, settings := range []string{
		"ops=xor,output",
		"ops=add,sub,shl,output word=16 registers=4",
		"ops=mul,add,and,or,select,output cols=1 latency.mul=2",
		"ops=div,add,slt,output word=16 cols=1",
		"ops=add,io cols=4 word=16 contexts=8",
		"ops=add,smin,output control=array cols=3 contexts=8",
		"ops=add,output memory.cols=0",
		"ops=add,output memory.cols=0 memory.offset=true memory.generator=true word=16 control=array",
		"ops=xor,output memory.cols=0..2 cols=3 banks=4 word=16",
		"ops=xor,output memory.cols=0 scratchpad.bytes=64 scratchpad.arrays=2 dma.queue=1",
		"ops=add,output memory.cols=0..1 memory.generator=true control=array encoding=compact scratchpad.bytes=64 scratchpad.banks=2 scratchpad.arrays=4 dma.queue=2",
	} {
		recipes = append(recipes, short(settings))
	}
	return recipes
}

// timedChecks have no part in the fit. Those of the second list have loops of muxes, which ltp breaks where it happens to meet them.
func timedChecks() (plain, looped []recipe) {
	const small = "contexts=4 rows=%d cols=%d"
	of := func(name string, rows, cols int, settings string) recipe {
		return builtIn(name, strings.Fields(fmt.Sprintf(small, rows, cols)+" "+settings)...)
	}
	plain = []recipe{
		short("ops=xor,output memory.cols=0..1 banks=3 memory.offset=true"),
		short("ops=xor,output memory.cols=0..2 cols=3 word=16 memory.offset=true scratchpad.bytes=128 scratchpad.banks=4 scratchpad.arrays=2 dma.queue=1"),
		short("ops=xor,output memory.cols=0 memory.packed=true control=array"),
		short("ops=mulh,add,output control=array word=16 routing=units"),
		short("ops=ssat,rotl,output control=array encoding=compact"),
		short("ops=fadd,output cols=1"),
		of("edge", 2, 2, "overrides.multipliers.cols=1 memory.cols=0 scratchpad.bytes=256 scratchpad.arrays=4 dma.queue=2"),
		of("4x4", 1, 2, "word=32 ops=integer,io"),
		of("4x4", 2, 2, "word=16 ops=integer,io,-div,-rem"),
		of("banked", 2, 1, "word=32 ops=add,sub,mul,compare,io"),
		of("generators", 1, 2, "word=32 ops=add,sub,shl,io"),
		of("fused", 1, 2, "word=32 ops=mac,fmac,add,io memory.cols=[]"),
		of("multicycle", 1, 2, "ops=add,mul,fmul,output word=32 memory.cols=[]"),
		of("torus", 2, 2, "ops=add,lshr,slt,output memory.cols=[] control=host"),
	}
	return plain, []recipe{of("adres", 2, 2, ""), of("hycube", 2, 2, "")}
}
