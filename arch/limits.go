package arch

// Limits are the bounds that the widths of a configuration's fields put on a mapping.
// The bound on II is [Machine.MaxII].
type Limits struct {
	Stages    int // every operation starts within Stages * II cycles
	InitCount int // the most iterations in which an operand reads its initial value
}

// Limits returns the machine's limits.
func (m *Machine) Limits() Limits { return Limits{Stages: MaxStage + 1, InitCount: MaxInitCount} }
