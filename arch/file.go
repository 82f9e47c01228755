// This file is the schema of a machine's file. docs/guide/machines.md describes every key.

package arch

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"cgramap/arch/openedge"
)

// The limits of a machine's file.
const (
	fileVersion  = 1
	maxSide      = 64
	maxContexts  = 1024
	maxRegisters = 64
	maxDelay     = 64
	maxLinkDelay = 16
	maxBanks     = 1024
	maxPrice     = 1 << 30
	maxInputs    = 1024    // of a resource, and the entries of any list
	maxWires     = 1 << 23 // the inputs of all resources
	maxLookups   = 1 << 27 // the elements that finding those inputs may look at
	maxNames     = 4096    // of elements; of tables
	maxName      = 64      // letters
	maxIntervals = 2 * maxSide
	maxPattern   = 1024  // letters
	maxFunction  = 16384 // letters
	maxBody      = 256   // nodes
	maxWarnings  = 100
	maxResources = 1 << 18
	maxSlots     = 1 << 23 // resources times II
	maxOverrides = 256
	maxKeyParts  = 16
)

type machineFile struct {
	Version     int                 `toml:"version"`
	Description string              `toml:"description"`
	Chip        string              `toml:"chip"`
	Rows        int                 `toml:"rows"`
	Cols        int                 `toml:"cols"`
	Topology    string              `toml:"topology"`
	Word        int                 `toml:"word"`
	Contexts    int                 `toml:"contexts"`
	Control     string              `toml:"control"`
	Banks       int                 `toml:"banks"`
	Scratchpad  *scratchpadSpec     `toml:"scratchpad"`
	DMA         *dmaSpec            `toml:"dma"`
	Prices      Prices              `toml:"prices"`
	Energy      EnergyWeights       `toml:"energy"`
	Fused       map[string]string   `toml:"fused"`
	Tiles       map[string]tileSpec `toml:"tiles"`
	shortForm
	openEdgeForm
}

func defaultFile() machineFile {
	return machineFile{
		Version: fileVersion, Chip: genericChip, Topology: "mesh", Word: 64, Contexts: 64, Control: HostControl.String(),
		Prices: Prices{Launch: 4, LiveWord: 1, Config: 1, HostOp: 1, HostMemory: 2, Transfer: 1}, Energy: defaultEnergy,
		openEdgeForm: openEdgeForm{Instructions: 32, Bus: openedge.Ideal.String()},
	}
}

type shortForm struct {
	Links       words                   `toml:"links"`
	LinkLatency *int                    `toml:"link_latency"`
	Routing     string                  `toml:"routing"`
	Encoding    string                  `toml:"encoding"`
	Registers   *int                    `toml:"registers"`
	Ops         words                   `toml:"ops"`
	Bits        *int                    `toml:"bits"`
	Latency     map[string]int          `toml:"latency"`
	Unpipelined words                   `toml:"unpipelined"`
	Memory      *memorySpec             `toml:"memory"`
	Overrides   map[string]overrideSpec `toml:"overrides"`
}

// region selects tiles. A missing span selects every row or column.
type region struct {
	Rows span `toml:"rows"`
	Cols span `toml:"cols"`
}

type memorySpec struct {
	region
	Offset    bool `toml:"offset"`
	Generator bool `toml:"generator"`
	Packed    bool `toml:"packed"`
}

type overrideSpec struct {
	region
	Ops       words `toml:"ops"`
	Registers *int  `toml:"registers"`
	Bits      *int  `toml:"bits"`
}

// tileSpec adds elements to the tiles of a region.
type tileSpec struct {
	region
	Constants words                   `toml:"constants"`
	Muxes     map[string]words        `toml:"muxes"`
	Registers map[string]registerSpec `toml:"registers"`
	Files     map[string]fileSpec     `toml:"files"`
	Units     map[string]unitSpec     `toml:"units"`
}

type registerSpec struct {
	From words `toml:"from"`
	Hold bool  `toml:"hold"`
}

type fileSpec struct {
	Registers int     `toml:"registers"`
	Write     []words `toml:"write"` // the inputs of each write port
	Read      words   `toml:"read"`  // the name of each read port
	Shared    bool    `toml:"shared"`
}

type unitSpec struct {
	Ops         words          `toml:"ops"`
	Operands    []words        `toml:"operands"`
	Offset      words          `toml:"offset"`
	Generator   bool           `toml:"generator"`
	Delay       map[string]int `toml:"delay"`
	Unpipelined words          `toml:"unpipelined"`
	Bits        *int           `toml:"bits"`
}

// words is a list of strings. One string stands for a list of its comma-separated parts,
// which is how --set gives a list without quotes.
type words []string

func (w *words) UnmarshalTOML(value any) error {
	*w = words{}
	if text, single := value.(string); single {
		inBrackets := false
		*w = strings.FieldsFunc(text, func(r rune) bool {
			inBrackets = r == '[' || inBrackets && r != ']'
			return !inBrackets && (r == ',' || r == ' ')
		})
		return checkLength(len(*w), maxInputs)
	}
	list, _ := value.([]any)
	for _, item := range list {
		if text, ok := item.(string); ok {
			*w = append(*w, strings.TrimSpace(text))
		}
	}
	if list == nil || len(*w) != len(list) {
		return fmt.Errorf("expected a string or a list of strings, not %v", value)
	}
	return checkLength(len(*w), maxInputs)
}

func checkLength(entries, limit int) error {
	if entries > limit {
		return fmt.Errorf("it has more than the limit of %d entries", limit)
	}
	return nil
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
