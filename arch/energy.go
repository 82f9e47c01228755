package arch

import (
	"math"
	"reflect"
)

// EnergyWeights are the energy of one event each, relative to a 32-bit integer addition.
// docs/guide/hardware.md says what each counts, and where its default comes from.
type EnergyWeights struct {
	Integer       float64 `toml:"integer"`
	Multiply      float64 `toml:"multiply"`
	Divide        float64 `toml:"divide"`
	Float         float64 `toml:"float"`
	FloatMultiply float64 `toml:"float_multiply"`
	FloatMath     float64 `toml:"float_math"`
	Load          float64 `toml:"load"`
	Store         float64 `toml:"store"`
	Link          float64 `toml:"link"`
	Register      float64 `toml:"register"`
	Context       float64 `toml:"context"`
	Static        float64 `toml:"static"`
	Config        float64 `toml:"config"`
	LiveWord      float64 `toml:"live_word"`
	Transfer      float64 `toml:"transfer"`
	MainMemory    float64 `toml:"main_memory"`
	HostOp        float64 `toml:"host_op"`
	HostMemory    float64 `toml:"host_memory"`
}

var defaultEnergy = EnergyWeights{
	Integer: 1, Multiply: 31, Divide: 220, Float: 9, FloatMultiply: 37, FloatMath: 263, Load: 50, Store: 50,
	Link: 5, Register: 2, Context: 5, Static: 1,
	Config: 100, LiveWord: 100, Transfer: 100, MainMemory: 500, HostOp: 700, HostMemory: 750,
}

// BankEnergy returns what an access to the array's memory takes, as a multiple of the weights of a load and a store, which are
// for 32 bits from an SRAM of 8 KB. That grows with the width, and with the root of the size, as the lengths of the wires do.
func (m *Machine) BankEnergy() float64 {
	const bytes, wordBytes = 8 << 10, 4
	p := m.Scratchpad
	if p == nil {
		return 1
	}
	return math.Sqrt(float64(p.Bytes/p.Banks)/bytes) * float64(p.WordBytes/wordBytes)
}

func (s *source) checkEnergy(weights EnergyWeights) error {
	for field, value := range reflect.ValueOf(weights).Fields() {
		// The test is written so that nan fails it.
		if weight := value.Float(); !(weight >= 0 && weight <= maxPrice) {
			return s.errorf(key{"energy", field.Tag.Get("toml")}, "%v is outside the range 0 to %d", weight, maxPrice)
		}
	}
	return nil
}
