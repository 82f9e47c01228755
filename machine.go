package cgramap

import (
	"errors"
	"strings"

	"cgramap/arch"
	"cgramap/archs"
	"cgramap/internal/diag"
	"cgramap/internal/driver"
	"cgramap/internal/files/textfile"
)

// Machine is an array's netlist, with the file that it came from.
type Machine struct {
	*arch.Machine
	file machineFile
}

type machineFile struct {
	Name      string   `json:"name"`
	TOML      string   `json:"toml"`
	Overrides []string `json:"overrides"`
}

// LoadMachine reads a TOML file or, where there is no such file, the built-in machine of that name.
// Each override is KEY=VALUE.
func LoadMachine(name string, overrides ...string) (*Machine, error) {
	file := machineFile{Name: name, Overrides: overrides}
	path, exists := textfile.Machine.Find(name)
	text, builtIn := archs.Text(name)
	switch {
	case exists:
		var err error
		if text, err = textfile.Read(path); err != nil {
			return nil, err
		}
		file.Name = path
	case !builtIn:
		return nil, diag.Errorf(diag.Pos{File: name}, "there is no such file or built-in machine").
			WithHint("%s", diag.Suggest(strings.TrimSuffix(name, ".toml"), archs.Names()))
	}
	file.TOML = text
	return file.parse()
}

// ParseMachine is LoadMachine for TOML in memory. name stands for it in messages.
func ParseMachine(name, text string, overrides ...string) (*Machine, error) {
	return machineFile{Name: name, TOML: textfile.Of(text), Overrides: overrides}.parse()
}

func (f machineFile) parse() (*Machine, error) {
	m, err := driver.Machines.Parse(f.Name, f.TOML, f.Overrides)
	if err != nil {
		return nil, err
	}
	return &Machine{Machine: m, file: f}, nil
}

// check refuses a Machine without a netlist.
func (m *Machine) check() error {
	if m == nil || m.Machine == nil || m.Rows == 0 {
		return errors.New("the Machine is nil or empty; LoadMachine and ParseMachine give one")
	}
	return nil
}

// Path returns the path of the machine's file, or the name of a built-in machine.
func (m *Machine) Path() string { return m.file.Name }

// TOML returns the machine's file, without the overrides.
func (m *Machine) TOML() string { return m.file.TOML }
