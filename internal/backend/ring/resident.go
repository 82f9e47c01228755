package ring

import "slices"

// ContextMemory is the host's record of which regions are resident. A region takes the first gap that is large enough,
// and those that have been idle longest make room until there is one.
type ContextMemory struct {
	Contexts int
	resident []residence // the most recently started last
}

type residence struct{ region, base, contexts int }

// Place returns the first context of a region that is about to start, and whether it must be loaded.
func (m *ContextMemory) Place(region, contexts int) (base int, isNew bool) {
	for i, r := range slices.Backward(m.resident) {
		if r.region == region {
			m.resident = append(slices.Delete(m.resident, i, i+1), r)
			return r.base, false
		}
	}
	for base = m.gap(contexts); base+contexts > m.Contexts && len(m.resident) > 0; base = m.gap(contexts) {
		m.resident = slices.Delete(m.resident, 0, 1)
	}
	m.resident = append(m.resident, residence{region, base, contexts})
	return base, true
}

// gap returns the first place in which so many contexts meet no resident region. It may run past the end.
func (m *ContextMemory) gap(contexts int) (base int) {
	for _, r := range slices.SortedFunc(slices.Values(m.resident), func(a, b residence) int { return a.base - b.base }) {
		if base+contexts <= r.base {
			break
		}
		base = r.base + r.contexts
	}
	return base
}
