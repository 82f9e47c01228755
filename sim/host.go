// This file is the host's side of a launch: the words that it writes before, and reads after.

package sim

import (
	"errors"
	"fmt"

	"cgramap/arch"
	"cgramap/opgraph"
)

// checkPatches trusts nothing in the program, which may come from a damaged file.
func (s *Simulator) checkPatches() error {
	for _, patch := range s.program.LiveIns {
		if !patch.Type.Valid() || !s.hasField(patch.Field) {
			return fmt.Errorf("the live-in %q goes to a field that the configuration lacks", patch.Name)
		}
	}
	for _, patch := range s.program.Arrays {
		if !s.hasSlot(patch.Slot) || s.operation(patch.Slot).Function.Opcode().Class() != opgraph.ClassMemory {
			return fmt.Errorf("the array %q goes to a slot that neither loads nor stores", patch.Name)
		}
		if patch.Entry != s.operation(patch.Slot).Array {
			return fmt.Errorf("the array %q goes to another entry of the array table than its access names", patch.Name)
		}
	}
	for _, port := range s.program.Outputs {
		if !port.Type.Valid() || !s.runs(port.Slot, opgraph.Output) {
			return fmt.Errorf("the live-out %q comes from a slot that holds no output", port.Name)
		}
	}
	return nil
}

func within(index, length int) bool { return index >= 0 && index < length }

func (s *Simulator) hasSlot(at arch.Slot) bool {
	return within(at.Context, len(s.config.Contexts)) && within(int(at.Unit), len(s.machine.Units))
}

func (s *Simulator) operation(at arch.Slot) *arch.Operation {
	return &s.config.Contexts[at.Context].Operations[at.Unit]
}

func (s *Simulator) runs(at arch.Slot, op opgraph.Opcode) bool {
	return s.hasSlot(at) && s.operation(at).Function == arch.FunctionOf(op)
}

func (s *Simulator) hasField(f arch.Field) bool {
	if !s.hasSlot(f.Slot) {
		return false
	}
	switch unit := &s.machine.Units[f.Unit]; f.Kind {
	case arch.FieldConstant:
		return within(int(f.Resource), len(s.machine.Resources)) && s.machine.Resources[f.Resource].Kind == arch.Constant
	case arch.FieldInit:
		return within(f.Operand, len(unit.Operands))
	case arch.FieldValue:
		return unit.Has(arch.FunctionOf(opgraph.Input))
	case arch.FieldStart, arch.FieldStride:
		return unit.Generator
	}
	return false
}

// start patches the configuration for l, and forgets the last results.
func (s *Simulator) start(l opgraph.Launch) error {
	for _, patch := range s.program.LiveIns {
		value, given := l.LiveIn(patch.Name)
		if !given {
			return fmt.Errorf("the launch has no live-in %q", patch.Name)
		}
		s.config.Set(patch.Field, patch.Type.Wrap(value)&s.mask)
	}
	if l.Memory == nil {
		l.Memory = &opgraph.Memory{}
	}
	if err := s.placeArrays(l.Memory); err != nil {
		return err
	}
	for _, output := range s.outputs {
		output.delivered = false
	}
	s.steps, s.stalls = 0, 0
	return nil
}

func (s *Simulator) placeArrays(memory *opgraph.Memory) error {
	if s.machine.Scratchpad != nil {
		if s.scratchpad == nil {
			return errors.New("the array has no scratchpad attached")
		}
		return nil
	}
	for _, patch := range s.program.Arrays {
		array, given := memory.Find(patch.Name)
		if !given {
			return fmt.Errorf("the launch has no array %q", patch.Name)
		}
		op := s.operation(patch.Slot)
		base, length := patch.Place(array)
		if err := s.machine.CheckLength(patch.Name, int64(length)); err != nil {
			return err
		}
		op.Base, op.Len = uint32(base), uint32(length)
	}
	for _, at := range s.ports {
		op := at.step.config
		window, isInOneArray := memory.Window(s.machine.WordOf(op.Base, 0), int(op.Len))
		if !isInOneArray || at.step.isPacked && window.Len()%window.Type.Lanes() != 0 {
			return fmt.Errorf("context %d: %s accesses %d words from %d on, and no array has those", at.Context, s.machine.Units[at.Unit].Name, op.Len, op.Base)
		}
		at.step.window = window
	}
	return nil
}

func (s *Simulator) readOutputs() map[string]opgraph.Word {
	values := make(map[string]opgraph.Word, len(s.program.Outputs))
	for _, port := range s.program.Outputs {
		if output := s.outputs[port.Slot]; output.delivered {
			values[port.Name] = port.Type.Wrap(output.word)
		}
	}
	return values
}
