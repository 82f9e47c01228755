// This file turns a configuration into the words that the host writes, and back.

package arch

import (
	"encoding/json"
	"fmt"

	"cgramap/opgraph"
)

// Write is one word for context memory. Writing a context's word 0 sets all its other words to 0.
type Write struct {
	Context int // from the region's first
	Index   int // of the word in its context
	Word    uint32
}

// MarshalJSON gives the three numbers as a list.
func (w Write) MarshalJSON() ([]byte, error) {
	return fmt.Appendf(nil, "[%d,%d,%d]", w.Context, w.Index, w.Word), nil
}

// UnmarshalJSON is the inverse of MarshalJSON.
func (w *Write) UnmarshalJSON(text []byte) error {
	var numbers [3]uint32
	err := json.Unmarshal(text, &numbers)
	*w = Write{int(numbers[0]), int(numbers[1]), numbers[2]}
	return err
}

// Bitstream is an encoded configuration: context after context, word 0 and then each other word that is not 0.
type Bitstream []Write

// Encode returns c's bits. A word keeps as many low bits as the machine has; any other value that overflows its field is an error.
func (m *Machine) Encode(c *Config) (stream Bitstream, err error) {
	if err := m.checkSize(len(c.Contexts)); err != nil {
		return nil, err
	}
	words := make([]uint32, m.ContextWords())
	for number := range c.Contexts {
		clear(words)
		var place *Place
		put := func(value opgraph.Word) opgraph.Word {
			isWord := place.Role == RoleWord || place.Role == RoleInit || place.Role == RoleValue
			if !isWord && place.Width < wordBits && value>>place.Width != 0 && err == nil {
				err = fmt.Errorf("the value %d does not fit its field of %d bits in the configuration", value, place.Width)
			}
			if value != 0 {
				place.put(words, value)
			}
			return value
		}
		stored, unfit := m.compacted(&c.Contexts[number])
		if unfit != nil {
			return nil, fmt.Errorf("context %d: %w", number, unfit)
		}
		for i := range m.Layout() {
			place = &m.Layout()[i]
			place.exchange(stored, put)
		}
		for index, word := range words {
			if index == 0 || word != 0 {
				stream = append(stream, Write{number, index, word})
			}
		}
	}
	return stream, err
}

// Decode reads a bitstream, and refuses one that sets m to something it cannot do.
func (m *Machine) Decode(stream Bitstream) (*Config, error) {
	c, words := &Config{}, make([]uint32, m.ContextWords())
	for rest := stream; len(rest) > 0; {
		number := len(c.Contexts)
		if err := m.checkSize(number + 1); err != nil {
			return nil, err
		}
		if rest[0].Context != number || rest[0].Index != 0 {
			return nil, fmt.Errorf("the configuration lacks word 0 of context %d", number)
		}
		clear(words)
		for last := -1; len(rest) > 0 && rest[0].Context == number; rest = rest[1:] {
			if rest[0].Index <= last || rest[0].Index >= len(words) {
				return nil, fmt.Errorf("context %d: word %d is out of order, or past the %d that a context of this machine has", number, rest[0].Index, len(words))
			}
			last, words[rest[0].Index] = rest[0].Index, rest[0].Word
		}
		context := m.decodeContext(words)
		for id := UnitID(0); m.isCompact && int(id) < len(m.Units); id++ {
			if err := m.expandUnit(&context, id); err != nil {
				return nil, fmt.Errorf("context %d: %w", number, err)
			}
		}
		c.Contexts = append(c.Contexts, context)
	}
	if err := m.checkSize(len(c.Contexts)); err != nil {
		return nil, err
	}
	if err := m.check(c); err != nil {
		return nil, err
	}
	return c, nil
}

func (m *Machine) decodeContext(words []uint32) Context {
	context, places := m.newContext(), m.Layout()
	context.Loops = m.Control == HostControl
	for i := range places {
		if value := places[i].get(words); value != 0 {
			places[i].exchange(&context, func(opgraph.Word) opgraph.Word { return value })
		}
	}
	return context
}

func (m *Machine) checkSize(contexts int) error {
	if contexts < 1 || contexts > m.MaxII() {
		return fmt.Errorf("the configuration has %d contexts, and the machine takes 1 to %d", contexts, m.MaxII())
	}
	return nil
}

func (p *Place) put(words []uint32, value opgraph.Word) {
	for done := 0; done < p.Width; {
		at := p.First + done
		take := min(p.Width-done, wordBits-at%wordBits)
		words[at/wordBits] |= uint32(opgraph.LowBits(value>>done, take) << (at % wordBits))
		done += take
	}
}

func (p *Place) get(words []uint32) (value opgraph.Word) {
	for done := 0; done < p.Width; {
		at := p.First + done
		take := min(p.Width-done, wordBits-at%wordBits)
		value |= opgraph.LowBits(opgraph.Word(words[at/wordBits]>>(at%wordBits)), take) << done
		done += take
	}
	return value
}

// PlaceOf returns where a field lies that the host can write. It has whole words.
func (m *Machine) PlaceOf(f Field) Place {
	key := Place{Role: fieldRoles[f.Kind], Owner: m.Units[f.Unit].Result}
	switch f.Kind {
	case FieldConstant:
		key.Owner = f.Resource
	case FieldInit:
		key.Operand = f.Operand
	}
	return m.layout().wide[key]
}

// AppendField appends the writes that give a field a value.
func (m *Machine) AppendField(writes []Write, f Field, value opgraph.Word) []Write {
	place := m.PlaceOf(f)
	for done := 0; done < place.Width; done += wordBits {
		writes = append(writes, Write{f.Context, (place.First + done) / wordBits, uint32(value >> done)})
	}
	return writes
}
