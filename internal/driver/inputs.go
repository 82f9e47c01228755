package driver

import (
	"os"
	"path/filepath"
	"strings"

	"cgramap/frontend"
	"cgramap/internal/diag"
	"cgramap/internal/files/jsonfile"
	"cgramap/internal/files/textfile"
)

// Inputs says what a kernel runs on. The root package's type of this name documents the fields.
type Inputs struct {
	Data     []string
	JSON     string
	Args     []string
	Seed     uint64
	Trips    int
	MaxSteps int64
}

// dataFile is an entry of Inputs.Data.
type dataFile struct {
	path string
	leaf string // what a NumPy file holds; empty for JSON
}

func parseDataFile(entry string) dataFile {
	leaf, path, isNamed := strings.Cut(entry, "=")
	if _, err := os.Stat(entry); err == nil || !isNamed { // a file's name may hold =
		return dataFile{path: entry}
	}
	return dataFile{path: path, leaf: leaf}
}

func (f dataFile) isNumPy() bool {
	return f.leaf != "" || strings.EqualFold(filepath.Ext(f.path), ".npy")
}

// Files returns the paths of the data files.
func (in Inputs) Files() []string {
	var paths []string
	for _, entry := range in.Data {
		paths = append(paths, parseDataFile(entry).path)
	}
	return paths
}

func (in Inputs) read() (frontend.Given, error) {
	given := frontend.Given{Values: in.Args, MaxSteps: in.MaxSteps}
	for _, entry := range in.Data {
		switch file := parseDataFile(entry); {
		case !file.isNumPy():
			text, err := textfile.Read(file.path)
			if err != nil {
				return given, err
			}
			given.JSON = append(given.JSON, frontend.Source{Name: file.path, Text: text})
		case file.leaf == "":
			return given, diag.Errorf(diag.Pos{File: file.path}, "a NumPy file does not say which parameter it is for").WithHint("write %s NAME=%s", diag.Data, file.path)
		default:
			contents, err := textfile.Contents(file.path)
			if err != nil {
				return given, err
			}
			given.NumPy = append(given.NumPy, frontend.NumPy{Path: file.leaf, File: file.path, Contents: []byte(contents)})
		}
	}
	if in.JSON != "" {
		given.JSON = append(given.JSON, frontend.Source{Name: "Inputs.JSON", Text: textfile.Of(in.JSON)})
	}
	for _, source := range given.JSON {
		if err := jsonfile.CheckVersion(source.Name, source.Text); err != nil {
			return given, err
		}
	}
	return given, nil
}
