// This file keeps a schedule from holding up the DMA engine, which takes a bank only while the array leaves it free. Accesses to bytes stay in
// a bank for several iterations. Where they hold it in every slot, the engine cannot pass them, and trails them at their slow pace.

package schedule

import "slices"

// mayHinderDMA is true where a few accesses could take all slots, and need not.
func (c *Conflicts) mayHinderDMA(ii int32) bool { return c.hasDMA && ii > 1 && ii <= 4 }

// lingerTogether reports whether two accesses of different slots move through the banks side by side, and slowly.
func (c *Conflicts) lingerTogether(a, b OpID, cycles, ii int32) bool {
	inStep := func(cycles int32) bool { return c.clashes.InStep(c.index[a], c.index[b], cycles/ii) }
	return c.clashes.Lingers(c.index[a]) && c.clashes.Lingers(c.index[b]) && (inStep(cycles-Slot(cycles, ii)) || inStep(cycles+Slot(-cycles, ii)))
}

// HindersDMA follows an engine that moves successive words, and reports whether it falls far behind its own pace in most of a few samples.
func (c *Conflicts) HindersDMA(times []int32, ii int32) bool {
	const samples, cycles, farBehind = 3, 192, 3
	if !c.mayHinderDMA(ii) {
		return false
	}
	lingering := slices.DeleteFunc(slices.Clone(c.Accesses), func(op OpID) bool { return !c.clashes.Lingers(c.index[op]) })
	hindered := 0
	for sample := range samples {
		var word int32
		for now := range int32(cycles) {
			if !slices.ContainsFunc(lingering, func(op OpID) bool {
				return (now-times[op])%ii == 0 && c.clashes.IsInBankOf(c.index[op], sample, (now-times[op])/ii, word)
			}) {
				word++
			}
		}
		if farBehind*word < cycles {
			hindered++
		}
	}
	return 2*hindered > samples
}
