// This file knows the files that jobs read: it checks them before any work, and lists them so that no output replaces one.

package sweep

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"cgramap"
	"cgramap/internal/diag"
	"cgramap/internal/files/textfile"
)

// fileSet holds paths, of which some may name no file.
type fileSet map[string]bool

func (f fileSet) add(paths ...string) {
	for _, path := range paths {
		f[path] = true
	}
}

// addJob adds the files that a job names, with any extension that they may have left out.
func (f fileSet) addJob(j job) {
	f.add(cgramap.Inputs{Data: j.Data}.Files()...)
	machine, _ := textfile.Machine.Find(j.Arch)
	f.add(machine)
	for _, name := range append([]string{j.Kernel}, j.Link...) {
		kernel, _ := textfile.Kernel.Find(name)
		f.add(kernel)
	}
}

// Files returns the files that the sweep or suite reads, itself included. Headers are among them only after a run.
func (d *document) Files() []string { return slices.Sorted(maps.Keys(d.inputs)) }

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// checkNotHidden refuses a bare name that is no file in the folder but is one in the working folder, since the loaders would take that.
func checkNotHidden(folder, name string, kind textfile.Kind) error {
	stray, exists := kind.Find(name)
	if filepath.Base(name) != name || !exists || kind.Exists(pathIn(folder, name)) {
		return nil
	}
	return diag.Errorf(diag.Pos{}, "%q is no file in the folder %s, where paths start, and %s in the working folder would be taken for it", name, folder, stray).
		WithHint("give its path from %s, or run in that folder for the built-in one", folder)
}

// checkFiles refuses a job whose data, linked files or folders of headers are missing.
func (j job) checkFiles() verdict {
	for _, path := range (cgramap.Inputs{Data: j.Data}).Files() {
		if !isFile(path) {
			return verdict{"data", fmt.Errorf("there is no data file %s", path)}
		}
	}
	for _, name := range j.Link {
		if !textfile.Kernel.Exists(name) {
			return verdict{"link", fmt.Errorf("there is no file %s to link", name)}
		}
	}
	for _, folder := range j.Include {
		if info, err := os.Stat(folder); err != nil || !info.IsDir() {
			return verdict{"include", fmt.Errorf("there is no folder %s", folder)}
		}
	}
	return verdict{}
}

// changedError is for a file that no longer has the contents which the point's key stands for.
func changedError(file string) error {
	return fmt.Errorf("%s changed while the points were running; run the same command again", file)
}
