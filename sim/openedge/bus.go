// This file is the accesses of one instruction. In each cycle every column offers its topmost waiting access, and the bus grants some of them.

package openedge

import isa "cgramap/arch/openedge"

// access makes an instruction's loads and stores, and returns the cycle of the last grant, from 1, or 0 if there is none.
func (s *Simulator) access(in *instruction) (cycle int64, _ error) {
	if len(in.accesses) == 0 {
		return 0, nil
	}
	for i, op := range in.accesses {
		c := &s.columns[op.col]
		if i == 0 || in.accesses[i-1].col != op.col {
			c.waiting = i
		}
		c.lastTurn, op.address = i+1, s.addressOf(op, c)
	}
	if s.Strict {
		if err := s.checkAccesses(in); err != nil {
			return 0, err
		}
	}
	for left := len(in.accesses); left > 0; {
		cycle++
		s.arbitrate(in)
		for col := range s.columns {
			if c := &s.columns[col]; c.waiting < c.lastTurn && s.wins(in.accesses[c.waiting]) {
				if err := s.serve(in.accesses[c.waiting], cycle); err != nil {
					return 0, err
				}
				c.waiting, left = c.waiting+1, left-1
			}
		}
	}
	return cycle, nil
}

// addressOf also moves the pointer that op uses.
func (s *Simulator) addressOf(op *operation, c *column) uint32 {
	pointer := &c.readAt
	switch op.Opcode {
	case isa.LWI, isa.SWI:
		return s.values[op.b].word
	case isa.SWD:
		pointer = &c.writeAt
	}
	address := *pointer
	*pointer += uint32(op.Immediate)
	return address
}

// bankOf takes the shared bus for a single bank.
func (s *Simulator) bankOf(op *operation) int {
	return int(op.address/isa.WordBytes) & (len(s.winner) - 1)
}

// arbitrate gives each bank that is asked to the first column after the one that it granted last.
func (s *Simulator) arbitrate(in *instruction) {
	if s.chip.Bus == isa.Ideal {
		return
	}
	cols := len(s.columns)
	turn := func(bank, col int) int { return (col + cols - 1 - s.lastGrant[bank]) % cols }
	for _, isFirstPass := range [...]bool{true, false} {
		for col := range s.columns {
			if c := &s.columns[col]; c.waiting < c.lastTurn {
				if bank := s.bankOf(in.accesses[c.waiting]); isFirstPass || turn(bank, col) < turn(bank, s.winner[bank]) {
					s.winner[bank] = col
				}
			}
		}
	}
}

func (s *Simulator) wins(op *operation) bool {
	return s.chip.Bus == isa.Ideal || s.winner[s.bankOf(op)] == op.col
}

func (s *Simulator) serve(op *operation, cycle int64) (err error) {
	op.grant, s.lastGrant[s.bankOf(op)] = cycle, op.col
	address := op.address &^ (isa.WordBytes - 1)
	if op.Opcode.Loads() {
		op.result.word, err = s.memory.Load(address)
	} else {
		op.result = s.values[op.a]
		err = s.memory.Store(address, op.result.word)
	}
	if err != nil {
		return s.fault(op.cell, err)
	}
	return nil
}
