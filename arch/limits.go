package arch

// Limits are the bounds that the widths of a configuration's fields put on a mapping.
// The bound on II is [Machine.MaxII].
type Limits struct {
	Stages     int // every operation starts within Stages * II cycles
	CopyStages int // and every copy on a route within so many stages
	InitCount  int // the most iterations in which an operand reads its initial value
}

// Limits returns the machine's limits.
func (m *Machine) Limits() Limits {
	stages := 1 << m.stageBits
	if m.isCompact { // a route to the next iteration ends up to a stage after the last operation
		return Limits{Stages: stages - 1, CopyStages: stages, InitCount: 1}
	}
	return Limits{Stages: stages, CopyStages: stages, InitCount: MaxInitCount}
}
