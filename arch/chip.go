// This file is the keys that describe a chip of someone else's design, in place of a netlist.

package arch

import (
	"math/bits"
	"slices"
	"strings"

	"cgramap/arch/openedge"
	"cgramap/internal/files/tomlfile"
)

// The values of the key chip.
const (
	genericChip  = "generic"
	openEdgeChip = "openedge"
)

// openEdgeForm is the keys that only that chip has.
type openEdgeForm struct {
	Instructions int    `toml:"instructions"`
	Bus          string `toml:"bus"`
}

var openEdgeKeys = []string{"chip", "rows", "cols", "instructions", "bus", "banks", "prices", "energy", "description", "version"}

// givenKeys returns those of the file and of the overrides, in lower case.
func (s *source) givenKeys() (keys []key) {
	for _, path := range s.Meta.Keys() {
		keys = append(keys, tomlfile.SplitKey(strings.ToLower(path.String())))
	}
	for _, override := range s.overrides {
		name, _, _ := strings.Cut(override, "=")
		keys = append(keys, tomlfile.SplitKey(strings.ToLower(name)))
	}
	return keys
}

// checkChipsKeys refuses the keys of another kind of chip.
func (s *source) checkChipsKeys(chip string) error {
	for _, k := range s.givenKeys() {
		switch {
		case chip == genericChip && slices.Contains(tomlfile.KeysOf[openEdgeForm](), k[0]):
			return s.hinted(k[:1], "remove it, or start from the built-in machine openedge", "only a machine with chip = %q has this key", openEdgeChip)
		case chip == openEdgeChip && !slices.Contains(openEdgeKeys, k[0]):
			return s.hinted(k[:1], "its keys are "+strings.Join(openEdgeKeys, ", "), "OpenEdgeCGRA's design leaves no choice here")
		case chip == openEdgeChip && len(k) == 2 && k[1] == "transfer":
			return s.hinted(k, "remove it", "OpenEdgeCGRA works on the host's own memory, so nothing is transferred")
		}
	}
	return nil
}

// parseOpenEdge returns the chip that spec describes, and turns spec into the short form of its netlist.
func (s *source) parseOpenEdge(spec *machineFile) (*openedge.Chip, error) {
	if err := s.checkRange(key{"instructions"}, spec.Instructions, openedge.MinInstructions, maxContexts); err != nil {
		return nil, err
	}
	if err := s.checkChoice(key{"bus"}, &spec.Bus, openedge.BusNames...); err != nil {
		return nil, err
	}
	chip := &openedge.Chip{Rows: spec.Rows, Cols: spec.Cols, Instructions: spec.Instructions, Bus: openedge.Bus(slices.Index(openedge.BusNames, spec.Bus))}
	if err := s.setBanks(chip, spec.Banks); err != nil {
		return nil, err
	}
	blamed := key{"cols"}
	if _, isSet := s.overrideOf(key{"instructions"}); isSet {
		blamed = key{"instructions"}
	}
	if width := chip.DescriptorBits(); width > openedge.WordBits {
		return nil, s.hinted(blamed, "give it fewer columns or instructions; rows cost nothing here",
			"with %d columns of %d instructions a kernel's descriptor has %d bits, and the host writes %d", chip.Cols, chip.Instructions, width, openedge.WordBits)
	}
	if chip.BankLines() < openedge.IDs {
		return nil, s.hinted(blamed, "give it more columns or instructions",
			"a bank of context memory has cols * instructions = %d words, and needs more than %d to address the descriptors", chip.Lines(), openedge.IDs/2)
	}
	spec.Word, spec.Contexts, spec.Control, spec.Banks, spec.Prices.Transfer = openedge.WordBits, chip.Instructions, ArrayControl.String(), 0, 0
	spec.shortForm = shortForm{Routing: "units", Registers: new(openedge.Registers), Ops: words{"integer", "io", "-div", "-rem"}}
	if max(chip.Rows, chip.Cols) > 2 { // otherwise the mesh has every link already
		spec.Topology = "torus"
	}
	return chip, nil
}

func (s *source) setBanks(chip *openedge.Chip, banks int) error {
	const usualBanks = 4
	isGiven := slices.ContainsFunc(s.givenKeys(), func(k key) bool { return k[0] == "banks" })
	switch {
	case chip.Bus != openedge.Interleaved:
		if isGiven { // a warning, so that a sweep can vary both keys
			s.doubt(key{"banks"}, `set bus = "interleaved", or remove it`, "the %s bus has no banks, so it has no effect", chip.Bus)
		}
	case !isGiven:
		chip.Banks = usualBanks
	case bits.OnesCount(uint(banks)) != 1:
		return s.errorf(key{"banks"}, "an address's low bits choose the bank, so their number is a power of 2, not %d", banks)
	default:
		chip.Banks = banks
	}
	return nil
}
