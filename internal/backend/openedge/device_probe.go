// This file gives a watcher the chip's instructions, each with its place in the whole run.

package openedge

import (
	simulator "cgramap/sim/openedge"
	"cgramap/sim/trace"
)

func (d *device) probe(k *loadedKernel, watch trace.Watcher) simulator.Probe {
	return nil
}
