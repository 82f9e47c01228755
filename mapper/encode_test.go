package mapper_test

import (
	"context"

	"cgramap/arch"
	"cgramap/internal/backend"
	"cgramap/internal/backend/ring"
	"cgramap/mapper"
	"cgramap/opgraph"
)

func init() { mapper.Encode, mapper.Simulate = ring.Encode, simulate }

func simulate(m *arch.Machine, p *arch.Program, l opgraph.Launch) (opgraph.Outcome, error) {
	device, err := ring.New(m).Load([]backend.Routine{{Regions: []arch.Program{*p}}})
	if err != nil {
		return opgraph.Outcome{}, err
	}
	return device.Launch(context.Background(), 0, l, backend.Probes{})
}
