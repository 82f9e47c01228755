// This file is a Device whose chip is the simulator of package sim/openedge, in this process. Two pipes lead to the firmware's.

package drivertest

import (
	"bufio"
	"context"
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	isa "cgramap/arch/openedge"
	simulator "cgramap/sim/openedge"
)

//go:embed pipes.c.txt
var pipesSource []byte

// message is what both pipes carry, but for pages. pipes.c.txt has the same kinds.
type message struct {
	Kind          kind
	Address, Word uint32
}

type kind uint32

const (
	write kind = iota
	read
	answer
	page
	store
)

const pageBytes = 4096

// Simulation is one chip. It keeps its state from one program to the next, as one that other drivers have used does.
type Simulation struct {
	Launches int64 // without those of the empty kernel
	Cycles   int64 // of execution, with them

	simulator *simulator.Simulator
	slice     int64 // the instructions that the next poll lets run, or 0 while the chip is idle
	in        *bufio.Reader
	out       *bufio.Writer
	pages     map[uint32][]byte // of the firmware's memory, which stands still during a launch
}

// Simulate returns a chip after a reset.
func Simulate(chip isa.Chip) *Simulation {
	s := &Simulation{}
	s.simulator = simulator.New(chip, s)
	return s
}

// Link implements Device.
func (s *Simulation) Link(folder string) ([]string, error) {
	path := filepath.Join(folder, "pipes.c")
	return []string{path}, os.WriteFile(path, pipesSource, 0o600)
}

// Run implements Device.
func (s *Simulation) Run(ctx context.Context, command *exec.Cmd) error {
	in, theirOut, err := os.Pipe()
	if err != nil {
		return err
	}
	theirIn, out, err := os.Pipe()
	if err != nil {
		return errors.Join(err, in.Close(), theirOut.Close())
	}
	command.ExtraFiles, s.in, s.out = []*os.File{theirOut, theirIn}, bufio.NewReader(in), bufio.NewWriter(out)
	if err := errors.Join(command.Start(), theirOut.Close(), theirIn.Close()); err != nil {
		return errors.Join(err, in.Close(), out.Close())
	}
	err = errors.Join(s.serve(ctx), in.Close(), out.Close())
	return errors.Join(err, command.Wait())
}

func (s *Simulation) serve(ctx context.Context) error {
	for {
		var m message
		err := binary.Read(s.in, binary.NativeEndian, &m)
		switch {
		case errors.Is(err, io.EOF) && s.slice == 0:
			return nil
		case err != nil:
			return fmt.Errorf("the firmware has ended during a launch: %w", err)
		case m.Kind == read:
			err = s.poll(ctx, m.Address)
		case s.slice > 0:
			err = fmt.Errorf("the firmware writes to %#x during a launch", m.Address)
		case m.Address >= isa.ContextBase:
			err = s.simulator.WriteContext(m.Address-isa.ContextBase, m.Word)
		default:
			err = s.writeRegister(m.Address-isa.RegisterBase, m.Word)
		}
		if err != nil {
			return err
		}
	}
}

func (s *Simulation) writeRegister(offset, word uint32) error {
	if offset == isa.IDRegister {
		if s.slice, s.pages = 1, map[uint32][]byte{}; isa.ID(word) != isa.EmptyID {
			s.Launches++
		}
	}
	return s.simulator.WriteRegister(offset, word)
}

// poll answers a read, and then lets ever more time pass, so that a driver which stops polling too soon finds no results.
func (s *Simulation) poll(ctx context.Context, address uint32) error {
	word, err := s.simulator.ReadRegister(address - isa.RegisterBase)
	if err == nil && s.slice > 0 {
		err = s.simulator.Run(ctx, s.slice, nil, nil)
		s.slice *= 8
		if status, _ := s.simulator.ReadRegister(isa.StatusRegister); status == 0 { // every chip has that register
			s.slice, s.Cycles = 0, s.Cycles+s.simulator.Timing().Execution
		}
	}
	if err != nil {
		return err
	}
	return errors.Join(s.send(message{Kind: answer, Word: word}), s.out.Flush())
}

func (s *Simulation) send(m message) error { return binary.Write(s.out, binary.NativeEndian, m) }

func (s *Simulation) word(address uint32) ([]byte, error) {
	start := address &^ (pageBytes - 1)
	if s.pages[start] == nil {
		s.pages[start] = make([]byte, pageBytes)
		err := errors.Join(s.send(message{Kind: page, Address: start}), s.out.Flush())
		if _, ended := io.ReadFull(s.in, s.pages[start]); err != nil || ended != nil {
			return nil, fmt.Errorf("the firmware has no memory at %#x, or has ended", address)
		}
	}
	return s.pages[start][address-start:], nil
}

// Load implements the simulator's memory.
func (s *Simulation) Load(address uint32) (uint32, error) {
	bytes, err := s.word(address)
	if err != nil {
		return 0, err
	}
	return binary.NativeEndian.Uint32(bytes), nil
}

// Store implements the simulator's memory.
func (s *Simulation) Store(address, word uint32) error {
	bytes, err := s.word(address)
	if err != nil {
		return err
	}
	binary.NativeEndian.PutUint32(bytes, word)
	return s.send(message{store, address, word})
}
