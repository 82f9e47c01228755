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
	Codes  []string `json:"codes,omitempty"`
}

type regionEntry struct {
	Name      string          `json:"name"`
	Region    int             `json:"region"`
	Contexts  int             `json:"contexts"`
	FirstWord int             `json:"first_word"`
	Words     int             `json:"words"`
	LiveIns   []liveInEntry   `json:"live_ins"`
	Arrays    []arrayEntry    `json:"arrays"`
	Outputs   []outputEntry   `json:"outputs"`
	Handovers []arch.Handover `json:"handovers"`
}

type liveInEntry struct {
	Name    string `json:"name"`
	Type    string `json:"type"`
	Context int    `json:"context"`
	bitsEntry
}

type arrayEntry struct {
	Name        string        `json:"name"`
	Context     int           `json:"context"`
	Base        *bitsEntry    `json:"base,omitempty"`
	Length      *bitsEntry    `json:"length,omitempty"`
	Entry       *arch.EntryID `json:"entry,omitempty"` // with a scratchpad, in place of those
	Scratch     bool          `json:"scratch"`
	Packed      bool          `json:"packed,omitempty"`
	SharesWords bool          `json:"shares_words,omitempty"`
}

type outputEntry struct {
	Name    string      `json:"name"`
	Type    string      `json:"type"`
	Address arch.Offset `json:"address"`
}

type windowEntry struct {
	Name   string      `json:"name"`
	Offset arch.Offset `json:"offset"`
	Rows   int         `json:"rows"`
	Stride arch.Offset `json:"stride"`
}

func (d *Design) windows() (entries []windowEntry) {
	add := func(name string, w arch.Window) {
		if w.Rows > 0 {
			entries = append(entries, windowEntry{name, w.First, w.Rows, w.Stride()})
		}
	}
	add("table", d.registers.Table)
	add("starts", d.registers.Starts)
	add("results", d.registers.Results)
	add("contexts", d.registers.Contexts)
	add("scratchpad", d.registers.Scratchpad)
	return entries
}

func (d *Design) fieldMap(regions []replayedRegion) []byte {
	var text bytes.Buffer
	fmt.Fprintf(&text, "{\n\"context_words\": %d,\n\"offset_bits\": %d", d.contextWords, d.registers.Bits)
	writeList(&text, "windows", d.windows(), func(w windowEntry) windowEntry { return w })
	writeList(&text, "context", d.machine.Layout(), d.fieldEntry)
	writeList(&text, "loops", regions, d.regionEntry)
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
	m, e := d.machine, fieldEntry{Field: fieldName(p), bitsEntry: bitsOf(p)}
	if p.Owner != arch.NoResource {
		e.Name = m.Resources[p.Owner].Name
	}
	e.Codes = d.codesOf(p)
	var inputs []arch.ResourceID
	switch p.Role {
	case arch.RoleSelect:
		inputs = m.Resources[p.Owner].Inputs
	case arch.RoleInitSelect:
		inputs = m.Resources[m.Units[d.unitOf(p.Owner)].Operands[p.Operand]].Inputs
	case arch.RoleCondition, arch.RoleTrips, arch.RoleHighTrips:
		for id := range m.Units {
			inputs = append(inputs, m.Units[id].Result)
		}
	}
	for _, input := range inputs {
		e.Inputs = append(e.Inputs, m.Resources[input].Name)
	}
	return e
}

func (d *Design) regionEntry(r replayedRegion) regionEntry {
	e := regionEntry{
		Name: r.name, Region: r.number, Contexts: r.Bits[len(r.Bits)-1].Context + 1, FirstWord: r.first, Words: len(r.Bits),
		LiveIns: []liveInEntry{}, Arrays: []arrayEntry{}, Outputs: []outputEntry{}, Handovers: append([]arch.Handover{}, r.Handovers...),
	}
	bits := func(f arch.Field) bitsEntry { return bitsOf(d.machine.PlaceOf(f)) }
	for _, in := range r.LiveIns {
		e.LiveIns = append(e.LiveIns, liveInEntry{in.Name, in.Type.String(), in.Field.Context, bits(in.Field)})
	}
	for _, a := range r.Arrays {
		entry := arrayEntry{Name: a.Name, Context: a.Context, Entry: &a.Entry, Scratch: a.Scratch, Packed: a.Packed}
		if d.scratchpad == nil {
			base, length := bits(arch.Field{Kind: arch.FieldBase, Slot: a.Slot}), bits(arch.Field{Kind: arch.FieldLength, Slot: a.Slot})
			entry.Base, entry.Length, entry.Entry, entry.SharesWords = &base, &length, nil, a.SharesWords
		}
		e.Arrays = append(e.Arrays, entry)
	}
	for _, port := range r.Outputs {
		e.Outputs = append(e.Outputs, outputEntry{port.Name, port.Type.String(), d.registers.Result(0, port.Slot, arch.ResultLow)})
	}
	return e
}
