// Package ring is the back end for arrays that repeat a ring of contexts, one in each cycle.
//
// This package may change in any release.
package ring

import (
	"context"
	"fmt"

	"cgramap/arch"
	"cgramap/internal/backend"
	"cgramap/mapper"
	"cgramap/opgraph"
	"cgramap/sim"
)

type target struct{ machine *arch.Machine }

// New returns the back end for a machine.
func New(m *arch.Machine) backend.Target { return target{m} }

func (t target) Machine() *arch.Machine { return t.machine }

func (target) Unsuited() []mapper.Pass { return nil }

func (target) Encode(m *mapper.Mapping) (*arch.Program, error) { return Encode(m) }

// Price takes the host and the array to work by turns, and a loop's configuration to replace that of the loop before.
func (t target) Price(w *backend.Work) (c backend.Cycles) {
	prices, tiles := t.machine.Prices, int64(t.machine.Rows*t.machine.Cols)
	for _, loop := range w.Loops {
		c.Array += loop.Cycles
		c.Launch += loop.Launches * (int64(prices.Launch) + int64(prices.LiveWord)*int64(loop.LiveWords))
		c.Config += loop.Loads * int64(prices.Config) * tiles * int64(loop.Contexts)
	}
	c.Transfer = (w.Host.WordsIn + w.Host.WordsOut) * int64(prices.Transfer)
	c.Host = w.Host.Operations*int64(prices.HostOp) + (w.Host.Loads+w.Host.Stores)*int64(prices.HostMemory)
	c.Total = c.Array + c.Launch + c.Config + c.Transfer + c.Host
	return c
}

// device keeps a simulator for each loop, so that bits are decoded once however often the loops take turns.
type device struct {
	loops      []backend.Loop
	simulators []*sim.Simulator
}

func (t target) Load(loops []backend.Loop) (backend.Device, error) {
	d := &device{loops: loops}
	for _, loop := range loops {
		s, err := sim.Load(t.machine, loop.Config)
		if err != nil {
			return nil, fmt.Errorf("loop %s: %w", loop.Name, err)
		}
		d.simulators = append(d.simulators, s)
	}
	return d, nil
}

func (d *device) Launch(ctx context.Context, loop int, l opgraph.Launch, p backend.Probes) (sim.Result, error) {
	d.simulators[loop].Watch(p.Frames)
	return d.simulators[loop].Run(ctx, l, p.Values)
}

func (d *device) Size(loop int) backend.Size {
	config := d.loops[loop].Config
	return backend.Size{Contexts: d.simulators[loop].II(), LiveWords: len(config.LiveIns) + len(config.Outputs), ConfigWords: len(config.Bits)}
}

func (d *device) Activity() (total sim.Activity) {
	for _, s := range d.simulators {
		s.AddActivity(&total)
	}
	return total
}

func (d *device) Decisions(loop int) []sim.Decision { return d.simulators[loop].Decisions() }
