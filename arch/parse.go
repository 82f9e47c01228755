package arch

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"cgramap/arch/openedge"
	"cgramap/internal/diag"
	"cgramap/internal/files/tomlfile"
	"cgramap/opgraph"
)

// Parse reads and checks a machine's file. Each override is KEY=VALUE, where a dotted key reaches into tables.
// It refuses a fused operation in C, for which a [Reader] needs the compiler.
func Parse(file, text string, overrides []string) (*Machine, error) {
	return Reader{}.Parse(file, text, overrides)
}

// Reader reads machines' files, with help from the packages above this one.
type Reader struct {
	// CompileC returns the body of the fused operation of a name, as [Fused.Body] describes it, from its text in C.
	CompileC func(name, text string) (*opgraph.Graph, error)
}

// Parse is [Parse] for any file.
func (r Reader) Parse(file, text string, overrides []string) (*Machine, error) {
	src, spec, err := decode(file, text, overrides)
	if err != nil {
		return nil, err
	}
	if err := src.checkHeader(spec); err != nil {
		return nil, err
	}
	var chip *openedge.Chip
	if spec.Chip == openEdgeChip {
		if chip, err = src.parseOpenEdge(spec); err != nil {
			return nil, err
		}
	}
	m := &Machine{
		Name: strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)), Description: spec.Description, OpenEdge: chip,
		Rows: spec.Rows, Cols: spec.Cols, Bits: spec.Word, Contexts: spec.Contexts, Banks: spec.Banks, Prices: spec.Prices, Energy: spec.Energy,
	}
	m.Control = Control(slices.Index(controlNames, spec.Control)) // which the check has put in lower case
	if m.Scratchpad, err = src.parseScratchpad(spec); err != nil {
		return nil, err
	}
	if err := src.addFused(r, m, spec.Fused); err != nil {
		return nil, err
	}
	if err := expand(src, m, spec); err != nil {
		return nil, err
	}
	if src.fatal != nil {
		return nil, src.fatal
	}
	m.hasShortWords = slices.ContainsFunc(m.Units, func(u Unit) bool { return u.Bits >= opgraph.ShortBits }) &&
		!slices.ContainsFunc(m.Units, func(u Unit) bool { return m.computesLongWords(&u) })
	if m.stageBits = stageBits; m.isCompact {
		m.stageBits = m.compactStageBits()
	}
	m.Warnings, m.layout = src.warnings, sync.OnceValue(m.newLayout)
	return m, nil
}

func (s *source) checkHeader(spec *machineFile) error {
	if err := s.checkChoice(key{"chip"}, &spec.Chip, genericChip, openEdgeChip); err != nil {
		return err
	}
	if err := s.checkChipsKeys(spec.Chip); err != nil {
		return err
	}
	if spec.Rows == 0 && spec.Cols == 0 {
		return diag.Errorf(diag.Pos{File: s.File}, "the machine has no size").WithHint("give rows and cols, such as rows = 4 and cols = 4")
	}
	for _, limit := range []struct {
		key                string
		value, least, most int
	}{
		{"version", spec.Version, 1, fileVersion}, {"rows", spec.Rows, 1, maxSide}, {"cols", spec.Cols, 1, maxSide},
		{"contexts", spec.Contexts, 1, maxContexts}, {"banks", spec.Banks, 0, maxBanks},
		{"prices.launch", spec.Prices.Launch, 0, maxPrice}, {"prices.live_word", spec.Prices.LiveWord, 0, maxPrice},
		{"prices.config", spec.Prices.Config, 0, maxPrice}, {"prices.transfer", spec.Prices.Transfer, 0, maxPrice},
		{"prices.host_op", spec.Prices.HostOp, 0, maxPrice}, {"prices.host_memory", spec.Prices.HostMemory, 0, maxPrice},
	} {
		if err := s.checkRange(tomlfile.SplitKey(limit.key), limit.value, limit.least, limit.most); err != nil {
			return err
		}
	}
	if err := checkLength(len(spec.Tiles), maxNames); err != nil {
		return s.errorf(key{"tiles"}, "%v", err)
	}
	if err := checkLength(len(spec.Overrides), maxNames); err != nil {
		return s.errorf(key{"overrides"}, "%v", err)
	}
	if err := s.checkEnergy(spec.Energy); err != nil {
		return err
	}
	if !slices.Contains([]int{16, 32, 64}, spec.Word) {
		return s.errorf(key{"word"}, "a word has 16, 32 or 64 bits, not %d", spec.Word)
	}
	if err := s.checkChoice(key{"control"}, &spec.Control, controlNames...); err != nil {
		return err
	}
	return s.checkChoice(key{"topology"}, &spec.Topology, "mesh", "torus")
}

// checkChoice also puts the value in lower case.
func (s *source) checkChoice(k key, value *string, choices ...string) error {
	if *value = strings.ToLower(*value); !slices.Contains(choices, *value) {
		return s.locate(k, diag.Errorf(diag.Pos{}, "there is no such choice as %q", *value).WithHint("%s", diag.Suggest(*value, choices)))
	}
	return nil
}

func (s *source) addFused(r Reader, m *Machine, patterns map[string]string) error {
	if len(patterns) > maxFused {
		return s.errorf(key{"fused"}, "there are %d fused operations, and the limit is %d", len(patterns), maxFused)
	}
	taken := m.functionNames()
	for f := firstUnreserved; f < firstFused; f++ {
		delete(taken, f.Opcode().String())
	}
	for _, name := range sortedKeys(patterns) {
		if _, clash := taken[strings.ToLower(name)]; clash || strings.EqualFold(name, "default") || !isName(strings.ToLower(name)) {
			return s.errorf(key{"fused", name}, "a fused operation needs a name of letters, digits and _ that no opcode or group has")
		}
		fused, err := r.defineFused(m, strings.ToLower(name), patterns[name])
		if err != nil {
			return s.errorf(key{"fused", name}, "%v", err)
		}
		m.Fused = append(m.Fused, fused)
	}
	return nil
}
