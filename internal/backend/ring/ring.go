// Package ring is the back end for arrays that run one context in each cycle, and repeat a ring of them for a loop.
//
// This package may change in any release.
package ring

import (
	"slices"

	"cgramap/arch"
	"cgramap/frontend"
	"cgramap/frontend/ir"
	"cgramap/internal/backend"
	"cgramap/mapper"
	"cgramap/opgraph"
)

type target struct{ machine *arch.Machine }

// New returns the back end for a machine.
func New(m *arch.Machine) backend.Target { return target{m} }

func (t target) Machine() *arch.Machine { return t.machine }

func (t target) Limits() (limits frontend.Limits) {
	limits.Banks = t.machine.BankLayout()
	if p := t.machine.Scratchpad; p != nil {
		limits.Scratchpad = ir.Scratchpad{Bytes: p.Bytes, Banks: p.Banks, WordBytes: p.WordBytes, Arrays: p.Arrays, BytesPerCycle: p.DMA.BytesPerCycle, Latency: p.DMA.Latency}
		limits.Scratchpad.Units = len(t.machine.Units)
		limits.Scratchpad.SteersStores = !slices.ContainsFunc(t.machine.Units, func(u arch.Unit) bool {
			return u.Has(arch.FunctionOf(opgraph.Store)) && len(u.Operands) == arch.MaxOperands
		})
	}
	limits.HasNarrowUnits = slices.ContainsFunc(t.machine.Units, func(u arch.Unit) bool { return u.Bits <= opgraph.ShortBits })
	if limits.HasShortWords = t.machine.HasShortWords(); limits.HasShortWords { // no unit could take a packed word apart
		return limits
	}
	has, p := func(op opgraph.Opcode) bool { return t.machine.Has(op, opgraph.I32) }, &limits.Packing
	p.Loads, p.Stores, p.Dot4, p.Dot2 = has(opgraph.PackedLoad), has(opgraph.PackedStore), has(opgraph.Dot4), has(opgraph.Dot2)
	for _, fused := range t.machine.Fused {
		if slices.ContainsFunc(t.machine.Units, func(u arch.Unit) bool { return u.Has(fused.Function) }) {
			limits.Fused = append(limits.Fused, fused.Nodes())
		}
	}
	return limits
}

func (target) Unsuited() []mapper.Pass { return nil }

// Price adds up all cycles: the host waits while the array runs, and the array while the host works.
func (t target) Price(w *backend.Work) (c backend.Cycles) {
	prices := t.machine.Prices
	for _, b := range w.Blocks {
		c.Array += b.Cycles
		c.Launch += b.Starts*int64(prices.Launch) + b.LiveWords*int64(prices.LiveWord)
		c.Config += b.ConfigWords * int64(prices.Config)
	}
	c.Transfer = w.Host.Copied(t.machine.HasShortWords()) * int64(prices.Transfer)
	if t.machine.Scratchpad != nil {
		c.Transfer = w.DMA.Clocks
	}
	c.Host = w.Host.Operations*int64(prices.HostOp) + (w.Host.Loads+w.Host.Stores)*int64(prices.HostMemory)
	c.Total = c.Array + c.Launch + c.Config + c.Transfer + c.Host
	return c
}
