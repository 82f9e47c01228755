// This file is OpenEdgeCGRA's part of a driver. It makes the writes that the simulated device makes, in the same order.

package hostc

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"text/template"

	isa "cgramap/arch/openedge"
	"cgramap/frontend/cprint"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

//go:embed openedge.c.txt
var openEdgeRuntime string

type openEdge struct {
	isa.Chip
	Program
	prefix string
	wordBuffers
	reinterpreter
}

// storedKernel is a row of the runtime's table.
type storedKernel struct {
	Words               string
	Instructions, Lines int
	Descriptor          uint32
}

func (c *openEdge) store(words [][]uint32) storedKernel {
	writes := c.Load(words, isa.EmptyID)
	descriptor := writes[len(writes)-1].Word
	var values []uint32
	for _, w := range writes[:len(writes)-1] {
		values = append(values, w.Word)
	}
	return storedKernel{hexadecimal(values), len(words), c.DecodeDescriptor(descriptor).Instructions, descriptor}
}

func (c *openEdge) runtime() string {
	if len(c.Routines) == 0 {
		return ""
	}
	kernels := []storedKernel{c.store(c.EmptyKernel())}
	for _, r := range c.Routines {
		kernels = append(kernels, c.store(r.Kernel.Words))
	}
	var text strings.Builder
	_ = template.Must(template.New("").Parse(openEdgeRuntime)).Execute(&text, struct { // the template is fixed, and a Builder cannot fail
		isa.Chip
		Kernels                                                                     []storedKernel
		ContextBase, RegisterBase, IDRegister, StatusRegister, Descriptors, EmptyID uint32
	}{c.Chip, kernels, isa.ContextBase, isa.RegisterBase, isa.IDRegister, isa.StatusRegister, c.DescriptorOffset(0), uint32(isa.EmptyID)})
	return strings.ReplaceAll(text.String(), "@", c.prefix)
}

func (*openEdge) prepare(d *driver, _ *ir.Program) error {
	for _, onDevice := range d.program.Kernel().Device {
		d.onArray[onDevice.Host] = true
	}
	return nil
}

// removeCopies has the chip work in place.
func (*openEdge) removeCopies(p *ir.Program, onBus map[*ir.Array]*ir.Array) (map[*ir.Array]string, error) {
	inPlace := map[*ir.Array]*ir.Array{}
	for _, onDevice := range p.Kernel().Device {
		inPlace[onDevice] = cmp.Or(onBus[onDevice.Host], onDevice.Host)
	}
	for _, f := range p.Funcs {
		ir.ReplaceArrays(f.Body, inPlace)
	}
	return nil, nil
}

func (c *openEdge) begin() ir.Block {
	if len(c.Routines) == 0 {
		return nil
	}
	return ir.Block{&ir.Call{Callee: c.prefix + "begin"}}
}

func (c *openEdge) buffers() []*ir.Array { return slices.Concat(c.words, c.views) }

func busAddress(a *ir.Array) ir.Expr { return ir.Convert(cprint.Address{Array: a}, opgraph.U32) }

func (c *openEdge) launch(s *ir.Launch, array func(string) *ir.Array) (ir.Block, error) {
	if s.Loop < 0 || s.Loop >= len(c.Routines) {
		return nil, damaged("it has no routine %d", s.Loop)
	}
	k, b := c.Routines[s.Loop].Kernel, &builder{}
	liveIns := map[string]ir.Expr{isa.Trips: tripsOf(s)}
	for _, in := range s.LiveIns {
		liveIns[in.Name] = in.Value
	}
	if k.ScratchWords > 0 {
		liveIns[isa.Scratch] = busAddress(c.buffer("scratch words", k.ScratchWords))
	}
	for _, a := range k.Arrays {
		inPlace := array(a.Name)
		if inPlace == nil || !slices.Equal(inPlace.Layout().Levels, a.Levels) || inPlace.Layout().Offset != a.Offset {
			return nil, damaged("its words and its host program disagree on the array %s", a.Name)
		}
		liveIns[isa.AddressOf(a.Name)] = busAddress(inPlace)
	}
	b.call(c.prefix+"load", ir.Int(s.Loop+1))
	values, err := c.evaluate(b, k.Setup.Graph, liveIns)
	if err != nil {
		return nil, err
	}
	results := make([]*ir.Array, len(k.Columns))
	for col, column := range k.Columns {
		readAt, writeAt := values[column.ReadAt], values[column.WriteAt]
		for i, name := range column.Inputs {
			inputs := c.buffer(fmt.Sprint("inputs ", col), len(column.Inputs))
			b.Block, readAt = append(b.Block, &ir.Store{Access: wordOf(inputs, i), Value: c.as(b, values[name], opgraph.U32)}), busAddress(inputs)
		}
		if len(column.Results) > 0 {
			results[col] = c.buffer(fmt.Sprint("results ", col), len(column.Results))
			writeAt = busAddress(results[col])
		}
		if readAt != nil {
			b.call(c.prefix+"set", ir.Int(int(isa.ReadPointerRegister(col))), c.as(b, readAt, opgraph.U32))
		}
		if writeAt != nil {
			b.call(c.prefix+"set", ir.Int(int(isa.WritePointerRegister(col))), c.as(b, writeAt, opgraph.U32))
		}
	}
	b.call(c.prefix + "run")
	for _, out := range s.Outputs {
		if value := resultOf(k, results, out.Name); value != nil {
			value = c.as(b, value, out.Var.Scalar)
			b.Block = append(b.Block, &ir.Assign{Var: out.Var, Value: value})
		}
	}
	return b.Block, nil
}

// resultOf returns an output from the columns' buffers, as an integer, or nil if the kernel does not deliver it.
func resultOf(k *isa.Kernel, buffers []*ir.Array, name string) (value ir.Expr) {
	for col, column := range k.Columns {
		for i, r := range column.Results {
			if r.Name != name {
				continue
			}
			word := ir.Convert(&ir.Load{Access: wordOf(buffers[col], i)}, opgraph.IntType(r.Type.Bits(), r.Type.IsSigned()))
			if r.IsHigh {
				word = ir.Apply(opgraph.Shl, word, ir.Int(isa.WordBits))
			}
			if value != nil && value.Type() == word.Type() && r.Type.Bits() > isa.WordBits {
				word = ir.Apply(opgraph.Or, value, word)
			}
			value = word
		}
	}
	return value
}
