// This file checks a kernel that comes from a file, so that nothing that handles it need fear a bad index.

package openedge

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"cgramap/opgraph"
)

// These keep a damaged file from asking for all memory, or for addresses that overflow.
const (
	maxBufferWords = 1 << 16
	maxObjectBytes = 1 << 31
)

// Validate returns the first way in which k is malformed for a chip, or nil. It does not say whether k computes anything right.
func (k *Kernel) Validate(c Chip) error {
	if k == nil {
		return errors.New("it has no instructions")
	}
	return cmp.Or(k.validateWords(c), k.validateHostsPart(c), k.validateArrays(), k.validateBlocks())
}

func (k *Kernel) validateWords(c Chip) error {
	if len(k.Words) < MinInstructions || len(k.Words) > c.Instructions {
		return fmt.Errorf("it has %d instructions, and a cell takes %d to %d", len(k.Words), MinInstructions, c.Instructions)
	}
	if len(k.Labels) != len(k.Words) {
		return fmt.Errorf("it has %d instructions, and labels for %d", len(k.Words), len(k.Labels))
	}
	for pc, words := range k.Words {
		if len(words) != c.Cells() || len(k.Labels[pc]) != c.Cells() {
			return fmt.Errorf("instruction %d has %d words and %d labels, for %d cells", pc, len(words), len(k.Labels[pc]), c.Cells())
		}
		exits := slices.ContainsFunc(words, func(word uint32) bool { return Decode(word).Opcode == EXIT })
		for cell, word := range words {
			switch o := Decode(word); {
			case o.Opcode > EXIT || o.Word() != word || k.Labels[pc][cell].Role > Decides:
				return fmt.Errorf("instruction %d, cell %s: the word %#08x or its label has no meaning", pc, c.CellName(Cell(cell)), word)
			case o.Opcode.Branches() && exits && k.Labels[pc][cell].Role != Controls: // the words alone would pass for a conditional exit
				return fmt.Errorf("instruction %d, cell %s: %s only compares, but would hold off the exit beside it", pc, c.CellName(Cell(cell)), o)
			case o.Opcode.Branches() && (o.Immediate < 0 || int(o.Immediate) > len(k.Words)):
				return fmt.Errorf("instruction %d, cell %s: %s leads out of the kernel", pc, c.CellName(Cell(cell)), o)
			}
		}
	}
	return nil
}

func (k *Kernel) validateHostsPart(c Chip) error {
	if len(k.Columns) != c.Cols {
		return fmt.Errorf("it has pointers for %d columns, and the chip has %d", len(k.Columns), c.Cols)
	}
	if k.ScratchWords < 0 || k.ScratchWords > maxBufferWords {
		return fmt.Errorf("its scratch buffer has %d words, outside 0 to %d", k.ScratchWords, maxBufferWords)
	}
	outputs, err := k.setupsOutputs()
	if err != nil {
		return fmt.Errorf("its setup: %w", err)
	}
	for col, column := range k.Columns {
		if column.ReadAt != "" && len(column.Inputs) > 0 || column.WriteAt != "" && len(column.Results) > 0 {
			return fmt.Errorf("a pointer of column %d has both an address and a buffer", col)
		}
		if max(len(column.Inputs), len(column.Results)) > maxBufferWords {
			return fmt.Errorf("a buffer of column %d has more than %d words", col, maxBufferWords)
		}
		for i, name := range append([]string{column.ReadAt, column.WriteAt}, column.Inputs...) {
			if isUnusedPointer := i < 2 && name == ""; !isUnusedPointer && !outputs[name] {
				return fmt.Errorf("column %d needs %q, which its setup does not give", col, name)
			}
		}
		if slices.ContainsFunc(column.Results, func(r Result) bool { return !r.Type.Valid() || r.IsHigh && r.Type.Bits() <= WordBits }) {
			return fmt.Errorf("a result of column %d is no word of its type", col)
		}
	}
	return nil
}

func (k *Kernel) setupsOutputs() (map[string]bool, error) {
	if k.Setup.Graph == nil {
		return nil, errors.New("there is none")
	}
	outputs := map[string]bool{}
	for _, n := range k.Setup.Nodes {
		if n.Op == opgraph.Load || n.Op == opgraph.Store {
			return nil, fmt.Errorf("node %q accesses memory", n.Name)
		}
		outputs[n.Name] = n.Op == opgraph.Output && len(n.Args) == 1
	}
	return outputs, k.Setup.Verify()
}

func (k *Kernel) validateArrays() error {
	for _, a := range k.Arrays {
		if !a.Type.Valid() || a.Offset < 0 || a.Offset >= maxObjectBytes || len(a.Levels) == 0 {
			return fmt.Errorf("the array %q has no type or no place", a.Name)
		}
		size := a.Type.Bits() / 8 // of an item of the level
		for i, level := range slices.Backward(a.Levels) {
			if level.Stride < size || level.Stride >= maxObjectBytes || i > 0 && (level.Count < 1 || level.Count >= maxObjectBytes) {
				return fmt.Errorf("the elements of the array %q overlap, or lie too far apart", a.Name)
			}
			size += (level.Count - 1) * level.Stride
		}
	}
	return nil
}

func (k *Kernel) validateBlocks() error {
	owners := make([]int, len(k.Words))
	isOutside := func(pc int) bool { return pc < 0 || pc >= len(k.Words) }
	for i, b := range k.Blocks {
		isBad := func(e Event) bool { return isOutside(e.Instruction) || e.Way > NotTaken }
		if b.II < 0 || b.II > len(k.Words) || slices.ContainsFunc(b.Instructions, isOutside) || slices.ContainsFunc(slices.Concat(b.Runs, b.Iterations), isBad) {
			return fmt.Errorf("block %d has instructions that the kernel lacks", i)
		}
		for _, pc := range b.Instructions {
			owners[pc]++
		}
	}
	if pc := slices.IndexFunc(owners, func(count int) bool { return count != 1 }); pc >= 0 {
		return fmt.Errorf("instruction %d is in %d blocks", pc, owners[pc])
	}
	return nil
}
