package arch

import "cgramap/opgraph"

// Program is a region as the host holds it: the configuration's bits, the fields that it
// writes before a launch, the places from which it reads results, and what follows each halt.
type Program struct {
	Bits    Bitstream     `json:"bits"`
	LiveIns []LiveInPatch `json:"live_ins"`
	Arrays  []ArrayPatch  `json:"arrays"`
	Outputs []OutputPort  `json:"outputs"`
	// Handovers lists the halts after which another region goes on. Any other halt ends the launch.
	Handovers []Handover `json:"handovers,omitempty"`
}

// Stop is where the array has halted: after which of a region's contexts, and with which flag in the controller.
type Stop struct {
	Context int  `json:"context"`
	Flag    bool `json:"flag"`
}

// Handover has the host start another region of the same routine, at the context Entry, with the registers as they are.
type Handover struct {
	Stop
	Region int `json:"region"`
	Entry  int `json:"entry"`
}

// Slot is a unit in a context.
type Slot struct {
	Unit    UnitID `json:"unit"`
	Context int    `json:"context"`
}

// FieldKind says which word of a context a Field is.
type FieldKind uint8

// The kinds of field. Programs store these numbers, so new ones go last.
const (
	FieldConstant FieldKind = iota // Context.Constants[Resource]
	FieldInit                      // the unit's Init[Operand].Word
	FieldValue                     // the unit's Value
	FieldStart                     // the unit's Start
	FieldStride                    // the unit's Stride
	FieldBase                      // the unit's Base, which only an ArrayPatch sets
	FieldLength                    // and its Len
)

var fieldRoles = [...]Role{RoleWord, RoleInit, RoleValue, RoleStart, RoleStride, RoleBase, RoleLength}

// Field is a word of a configuration that the host can write.
type Field struct {
	Kind FieldKind `json:"kind"`
	Slot
	Resource ResourceID `json:"resource"`
	Operand  int        `json:"operand"`
}

// LiveInPatch puts a live-in value, wrapped to Type, into a field.
type LiveInPatch struct {
	Name  string       `json:"name"`
	Type  opgraph.Type `json:"type"`
	Field Field        `json:"field"`
}

// ArrayPatch puts an array's place in memory into an access's Base and Len.
type ArrayPatch struct {
	Name string `json:"name"`
	Slot
	// Scratch adds 1 to Len, so that the address -1 reaches the scratch word that follows the array.
	Scratch bool `json:"scratch"`
	// Packed cuts Len to the elements that lie in whole packed words.
	Packed bool `json:"packed,omitempty"`
	// SharesWords says that the array's elements lie side by side. [ShareWords] sets it.
	SharesWords bool `json:"shares_words,omitempty"`
	// Entry is the access's Array. With a scratchpad the host writes that entry of the array table, and not the access.
	Entry EntryID `json:"entry,omitempty"`
}

// Place returns the values of Base and Len for an array.
func (p ArrayPatch) Place(a opgraph.Array) (base, length opgraph.Word) {
	if p.Packed {
		a.Len = a.PackedLen()
	}
	if p.Scratch {
		a.Len++
	}
	return p.base(a), opgraph.Word(a.Len)
}

// OutputPort is an output operation. The host reads the last word that it delivered, wrapped to Type.
type OutputPort struct {
	Name string       `json:"name"`
	Type opgraph.Type `json:"type"`
	Slot
}

// Set writes a field that lies within c.
func (c *Config) Set(f Field, w opgraph.Word) {
	context := &c.Contexts[f.Context]
	switch op := &context.Operations[f.Unit]; f.Kind {
	case FieldConstant:
		context.Constants[f.Resource] = w
	case FieldInit:
		op.Init[f.Operand].Word = w
	case FieldValue:
		op.Value = w
	case FieldStart:
		op.Start = uint32(w)
	case FieldStride:
		op.Stride = uint32(w)
	case FieldBase:
		op.Base = uint32(w)
	case FieldLength:
		op.Len = uint32(w)
	}
}
