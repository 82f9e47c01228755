package cgramap

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestElementsTakeTheirRealSizeOnTheBus(t *testing.T) {
	transfer := func(element string) int64 {
		run := runOf(t, "int kernel("+element+" x[2048]) { int s = 0; for (int i = 0; i < 2048; i++) s ^= x[i * 5 & 2047]; return s; }")
		_, r := mustVerify(t, run, mustMachine(t, "edge"))
		return r.Cycles.Transfer
	}
	bytes := transfer("char")
	assert.Equal(t, [2]int64{512, 1536}, [2]int64{transfer("short") - bytes, transfer("int") - bytes})
}

func TestAnIrregularArrayThatDoesNotFitStallsTheArrayForEachAccess(t *testing.T) {
	run := runOf(t, `int kernel(int table[4096], unsigned index[32]) {
  int s = 0;
  for (int i = 0; i < 32; i++) s += table[index[i] & 4095];
  return s;
}`)
	arrayCycles := func(overrides ...string) int64 {
		_, r := mustVerify(t, run, mustMachine(t, "edge", overrides...))
		return r.Cycles.Array
	}
	assert.Equal(t, int64(32*10), arrayCycles("scratchpad.bytes=1024", "dma.latency=30")-arrayCycles("scratchpad.bytes=1024"))
	assert.Equal(t, arrayCycles(), arrayCycles("dma.latency=30"), "in 32 KiB it fits")
}

// Fields of structs lie apart in main memory, and a machine of 16 bits reaches each half of an int alone.
func TestEveryKindOfMachineRunsWithEverySizeOfScratchpad(t *testing.T) {
	run := runOf(t, `typedef struct { signed char tag; int value; short weight; } Item;
int kernel(Item items[40], unsigned char order[24], short out[24]) {
  int s = 0;
  for (int i = 1; i < 24; i++) {
    Item *item = &items[order[i] & 31];
    if (item->tag > 0) item->value += item->weight;
    out[i] = s += item->value;
  }
  return s;
}`)
	for _, machine := range [][]string{{"edge"}, {"4x4"}, {"4x4", "word=16"}, {"hycube"}, {"torus", "dma.queue=1", "dma.bytes_per_cycle=1"}} {
		for _, bytes := range []string{"64", "192", "4096"} {
			m := mustMachine(t, machine[0], append(machine[1:], "scratchpad.bytes="+bytes)...)
			mustVerify(t, run, m)
		}
	}
}

func TestTheReportWarnsWhereADriverWouldNotGetItsCycles(t *testing.T) {
	warnings := func(text string) string {
		_, r := mustVerify(t, runOf(t, text), mustMachine(t, "edge"))
		return strings.Join(r.Warnings, "\n")
	}
	const cannotTell = "the driver cannot tell which memory the kernel reaches through table"
	assert.Contains(t, warnings("void kernel(int *table, int *at, int *y) { for (int i = 0; i < 9; i++) y[i] = table[at[i]]; }"), cannotTell)
	assert.NotContains(t, warnings("void kernel(int *table, int *y, int n) { for (int i = 0; i < 9; i++) for (int k = 0; k < n; k++) y[i] ^= *table++; }"), cannotTell)
}

func TestALocalArrayStartsAsZerosInAScratchpad(t *testing.T) {
	for _, storage := range []string{"static", ""} {
		mustVerify(t, runOf(t, "int kernel(unsigned char x[40]) { "+storage+" int seen[64]; int s = 0; for (int i = 0; i < 40; i++) s += ++seen[x[i] & 63]; return s; }"), mustMachine(t, "edge"))
	}
}
