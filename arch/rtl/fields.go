// This file writes fields.json: all that a host needs to know about a bitstream.

package rtl

import (
	"bytes"
	"encoding/json"
	"fmt"

	"cgramap/arch"
)

type bitsEntry struct {
	First int `json:"first"`
	Bits  int `json:"bits"`
}

func bitsOf(p arch.Place) bitsEntry { return bitsEntry{p.First, p.Width} }

type fieldEntry struct {
	Name  string `json:"name,omitempty"`
	Field string `json:"field"`
	bitsEntry
	Inputs []string `json:"inputs,omitempty"`
}

type loopEntry struct {
	Name      string        `json:"name"`
	FirstWord int           `json:"first_word"`
	Words     int           `json:"words"`
	LiveIns   []liveInEntry `json:"live_ins"`
	Arrays    []arrayEntry  `json:"arrays"`
	Outputs   []outputEntry `json:"outputs"`
}

type liveInEntry struct {
	Name    string `json:"name"`
	Type    string `json:"type"`
	Context int    `json:"context"`
	bitsEntry
}

type arrayEntry struct {
	Name    string    `json:"name"`
	Context int       `json:"context"`
	Base    bitsEntry `json:"base"`
	Length  bitsEntry `json:"length"`
	Scratch bool      `json:"scratch"`
}

type outputEntry struct {
	Name    string `json:"name"`
	Type    string `json:"type"`
	Address uint32 `json:"address"`
}

func (d *Design) fieldMap(loops []*replayedLoop) []byte {
	var text bytes.Buffer
	fmt.Fprintf(&text, "{\n\"context_words\": %d", d.contextWords)
	writeList(&text, "header", d.header, d.fieldEntry)
	writeList(&text, "context", d.context, d.fieldEntry)
	writeList(&text, "loops", loops, d.loopEntry)
	text.WriteString("\n}\n")
	return text.Bytes()
}

// writeList gives each entry one line, so that grep finds a field whole.
func writeList[T, E any](text *bytes.Buffer, key string, items []T, entry func(T) E) {
	fmt.Fprintf(text, ",\n%q: [", key)
	for i, item := range items {
		if i > 0 {
			text.WriteByte(',')
		}
		line, _ := json.Marshal(entry(item)) // strings and integers cannot fail
		fmt.Fprintf(text, "\n  %s", line)
	}
	text.WriteString("\n]")
}

func (d *Design) fieldEntry(p arch.Place) fieldEntry {
	e := fieldEntry{Field: fieldName(p), bitsEntry: bitsOf(p)}
	if p.Owner != arch.NoResource {
		r := &d.machine.Resources[p.Owner]
		e.Name = r.Name
		for _, input := range r.Inputs {
			e.Inputs = append(e.Inputs, d.machine.Resources[input].Name)
		}
	}
	return e
}

func (d *Design) loopEntry(l *replayedLoop) loopEntry {
	e := loopEntry{Name: l.Name, FirstWord: l.first, Words: len(l.Program.Bits), LiveIns: []liveInEntry{}, Arrays: []arrayEntry{}, Outputs: []outputEntry{}}
	for _, in := range l.Program.LiveIns {
		e.LiveIns = append(e.LiveIns, liveInEntry{in.Name, in.Type.String(), in.Field.Context, bitsOf(d.placeOfField(in.Field))})
	}
	for _, a := range l.Program.Arrays {
		owner := d.machine.Units[a.Unit].Result
		e.Arrays = append(e.Arrays, arrayEntry{a.Name, a.Context, bitsOf(d.place(owner, arch.RoleBase, 0)), bitsOf(d.place(owner, arch.RoleLength, 0)), a.Scratch})
	}
	for _, port := range l.Program.Outputs {
		e.Outputs = append(e.Outputs, outputEntry{port.Name, port.Type.String(), resultAddress(port.Slot)})
	}
	return e
}
