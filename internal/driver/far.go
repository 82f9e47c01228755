// This file tells the user which arrays a run has left in main memory, and which nest to the host.

package driver

import (
	"fmt"
	"path/filepath"
	"slices"

	"cgramap/frontend/interp"
	"cgramap/frontend/ir"
	"cgramap/internal/backend"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// farWatcher is a scratchpad that notes the arrays which are placed in main memory.
type farWatcher struct {
	opgraph.Scratchpad
	far []opgraph.Placement // the first of each
}

// watching returns what a host program should use in the place of pad, which is nil if memory is unbounded.
func (w *farWatcher) watching(pad opgraph.Scratchpad) opgraph.Scratchpad {
	if w.Scratchpad = pad; pad == nil {
		return nil
	}
	return w
}

func (w *farWatcher) Place(at opgraph.Placement) error {
	if at.Address < 0 && at.First < at.End && !slices.ContainsFunc(w.far, func(other opgraph.Placement) bool { return other.Name == at.Name }) {
		w.far = append(w.far, at)
	}
	return w.Scratchpad.Place(at)
}

func (w *farWatcher) warnings(device backend.Device, counts interp.Counts) (warnings []string) {
	if pos := counts.Untiled; pos != (diag.Pos{}) {
		warnings = []string{fmt.Sprintf("the host ran the nest at %s:%d itself, since its tiles do not hold for these sizes; map with this data to use the array",
			filepath.Base(pos.File), pos.Line)}
	}
	if pad := device.Scratchpad(); pad == nil || pad.Work().FarAccesses == 0 {
		return warnings
	}
	for _, at := range w.far {
		var reason string
		switch ir.Far(at.Address) {
		case ir.FarForDoubt:
			reason = "a driver could not tell which of its elements exist and are the kernel's; declare its length"
		case ir.FarForTiles:
			reason = "some loop has no buffer for it; the report's line on that nest says why"
		case ir.FarForCall:
			reason = "the host passes it to a function that was not inlined; make that call before or after the kernel"
		default:
			reason = fmt.Sprintf("its %d bytes did not fit in what was left of the scratchpad; raise scratchpad.bytes, or see why the report gives it no buffer",
				(at.End-at.First)*at.Host.Elements.Type.Size())
		}
		warnings = append(warnings, fmt.Sprintf("%s stayed in main memory, where each access stalls the array, since %s", at.Name, reason))
	}
	return warnings
}
