package cloog

import (
	"cgramap/frontend/poly/scan"
	"cgramap/internal/files/textfile"
)

// ScanOptions says how to generate loops.
type ScanOptions struct {
	// SeparateFrom is the depth, from 1, at which statements start to get loops of their own. Further out they share loops,
	// which makes shorter code with more guards. 0 is the same as 1.
	SeparateFrom int
}

// Scanned is C that visits the points of polyhedra.
type Scanned struct {
	// Text defines void scan(long p1, ...) of the parameters. It calls the macros S1, S2 and so on with each statement's iterators.
	Text       string   `json:"text"`
	Statements int      `json:"statements"`
	Loops      int      `json:"loops"`
	Guards     int      `json:"guards"`
	Calls      int      `json:"calls"`
	Warnings   []string `json:"-"`
}

// Scan generates loops for the domains and scattering functions of a file in CLooG's input format.
func Scan(name, text string, options ScanOptions) (*Scanned, error) {
	file, err := Read(name, textfile.Of(text))
	if err != nil {
		return nil, err
	}
	file.SeparateFrom = max(options.SeparateFrom, 1) - 1
	code, err := file.Generate()
	if err != nil {
		return nil, err
	}
	size := scan.Measure(code)
	return &Scanned{file.C(code), len(file.Statements), size.Loops, size.Guards, size.Calls, file.Warnings()}, nil
}
