package cgramap

import (
	"embed"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cgramap/frontend"
	"cgramap/internal/diag"
	"cgramap/internal/driver"
	"cgramap/internal/files/textfile"
	"cgramap/opgraph"
)

//go:embed testdata/kernels/*.c
var examples embed.FS

const examplesFolder = "testdata/kernels"

// Kernel is a C function or a dataflow graph.
type Kernel struct {
	Name   string
	source driver.Kernel
	texts  map[string]string // of its files, by base name
	paths  []string          // of those that were read from disk or are built in
}

// KernelOptions says how to read a kernel.
type KernelOptions struct {
	Func        string   // the C function, where the file does not make it plain
	Defines     []string // NAME or NAME=VALUE
	Includes    []string // folders to search for headers
	SkipHeaders []string // headers to take as empty, by the names that #include gives them
	Seed        uint64   // of the constants that a graph leaves out
	Link        []string // more C or IR files of the same program
	Module      bool     // the files are a part of a program, which [Kernel.Transform] takes but nothing can run
}

// Examples returns the names of the built-in kernels.
func Examples() []string {
	entries, _ := fs.ReadDir(examples, examplesFolder) // an embedded folder cannot fail to open
	var names []string
	for _, entry := range entries {
		names = append(names, strings.TrimSuffix(entry.Name(), ".c"))
	}
	return names
}

// LoadKernel reads a C, DOT or IR file, whose extension may be left out. Where there is
// no such file it takes the example of that name.
func LoadKernel(name string, o KernelOptions) (*Kernel, error) {
	return newKernel(nil, append([]string{name}, o.Link...), o)
}

// ParseKernel is LoadKernel for text in memory. name, such as fir.c or fir.dot, gives its language, and stands for it in messages.
func ParseKernel(name, text string, o KernelOptions) (*Kernel, error) {
	return newKernel([]frontend.Source{{Name: name, Text: textfile.Of(text)}}, o.Link, o)
}

// newKernel links the sources, and then the files.
func newKernel(sources []frontend.Source, files []string, o KernelOptions) (*Kernel, error) {
	k := &Kernel{texts: map[string]string{}}
	for _, name := range files {
		source, err := readKernelFile(name)
		if err != nil {
			return nil, err
		}
		sources, k.paths = append(sources, source), append(k.paths, source.Name)
	}
	for _, source := range sources {
		if isGraphFile(source.Name) && len(sources) > 1 {
			return nil, diag.Errorf(diag.Pos{File: source.Name}, "only C and IR files link, and this is a graph")
		}
		k.texts[filepath.Base(source.Name)] = source.Text
	}
	file := sources[0].Name
	k.Name = strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
	var err error
	switch {
	case !isGraphFile(file):
		k.source, err = readC(sources, o)
	case o.Func != "" || len(o.Defines) > 0 || len(o.Includes) > 0:
		err = diag.Errorf(diag.Pos{File: file}, "%s, %s and %s apply to C, and this is a graph", diag.Func, diag.Defines, diag.Includes)
	default:
		k.source, err = readGraph(file, sources[0].Text, o.Seed)
	}
	if err != nil {
		return nil, err
	}
	return k, nil
}

func readC(sources []frontend.Source, o KernelOptions) (*driver.C, error) {
	kernel, err := frontend.Compile(sources, frontend.Options{Func: o.Func, Defines: o.Defines, IncludeDirs: o.Includes, SkipHeaders: o.SkipHeaders, Module: o.Module})
	return &driver.C{Written: kernel}, err
}

func readGraph(file, text string, seed uint64) (*driver.Graph, error) {
	g, err := opgraph.ReadDOT(file, text, seed)
	return &driver.Graph{File: file, Graph: g}, err
}

func isGraphFile(file string) bool {
	return slices.Contains([]string{".dot", ".gv"}, strings.ToLower(filepath.Ext(file)))
}

func readKernelFile(name string) (frontend.Source, error) {
	file, text, err := findKernel(name)
	if strings.EqualFold(filepath.Ext(name), ".toml") {
		err = diag.Errorf(diag.Pos{File: name}, "this names a machine, not a kernel").WithHint("give it as %s %s", diag.Machine, name)
	} else if err == nil && isSavedProgram(text) {
		err = diag.Errorf(diag.Pos{File: file}, "this is a saved program, not a kernel").WithHint("cgramap sim %s simulates it", file)
	}
	return frontend.Source{Name: file, Text: text}, err
}

// Files returns the names of the files that the kernel was read from, with its headers.
func (k *Kernel) Files() []string {
	if source, isC := k.source.(*driver.C); isC {
		return slices.Concat(k.paths, source.Written.Files())
	}
	return slices.Clone(k.paths)
}

// IdleDefines returns the macros of [KernelOptions.Defines] that have no effect on any of the files.
func (k *Kernel) IdleDefines() []frontend.IdleDefine {
	if source, isC := k.source.(*driver.C); isC {
		return source.Written.IdleDefines()
	}
	return nil
}

// Warnings names the folders that were not found and the macros that have no effect. A Run's warnings include these.
func (k *Kernel) Warnings() []string {
	if source, isC := k.source.(*driver.C); isC {
		return source.Written.Warnings()
	}
	return nil
}

func (k *Kernel) ir() (*frontend.Kernel, error) {
	if source, isC := k.source.(*driver.C); isC {
		return source.Written, nil
	}
	return nil, diag.Errorf(diag.Pos{File: k.source.(*driver.Graph).File}, "this is a graph, which has no IR").WithHint("cgramap graph prints it, after any passes")
}

// Privileges says what a C kernel does with each leaf field of its parameters and globals.
func (k *Kernel) Privileges() ([]frontend.Privilege, error) {
	kernel, err := k.ir()
	if err != nil {
		return nil, err
	}
	return kernel.Privileges()
}

// textOf returns the file whose lines a block's nodes name, or "" if it is not at hand.
func (k *Kernel) textOf(b *driver.Block) string {
	if g, isGraph := k.source.(*driver.Graph); isGraph {
		return k.texts[filepath.Base(g.File)]
	}
	return k.texts[b.File()]
}

func findKernel(name string) (file, text string, err error) {
	if file, exists := textfile.Kernel.Find(name); exists {
		text, err := textfile.Read(file)
		return file, text, err
	}
	stem := strings.TrimSuffix(strings.ToLower(name), ".c")
	if !slices.Contains(Examples(), stem) {
		fault := diag.Errorf(diag.Pos{File: name}, "there is no such file")
		if filepath.Base(name) == name {
			fault.Cause, fault.Hint = fault.Cause+" or example kernel", diag.Suggest(stem, Examples())
		}
		return "", "", fault
	}
	data, err := examples.ReadFile(path.Join(examplesFolder, stem+".c"))
	return stem + ".c", string(data), err
}
