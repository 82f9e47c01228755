// This file puts finished drafts in their places. A rename can fail too, on a full disk or in a
// folder that protects other users' files, so the old files are kept until the last has succeeded.

package outfile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// replaceAll renames every draft onto its target, or leaves all targets as they were.
func replaceAll(drafts []draft) error {
	if len(drafts) == 0 {
		return nil
	}
	d, rest := drafts[0], drafts[1:]
	if len(rest) == 0 {
		return Explain(d.path, os.Rename(d.Name(), d.target))
	}
	old, err := keep(d.target)
	if err != nil {
		return Explain(d.path, err)
	}
	err = Explain(d.path, os.Rename(d.Name(), d.target))
	if err == nil {
		err = replaceAll(rest)
	}
	if err != nil {
		if stuck := old.restore(); stuck != nil { // the old contents must not be discarded
			return errors.Join(err, stuck)
		}
	}
	old.discard()
	return err
}

// temporaryBeside returns an unused name in the folder of a path.
func temporaryBeside(path string) string {
	folder, _ := filepath.Split(path)
	return folder + ".cgramap-" + rand.Text()
}

// backup is another name for a file that is about to be replaced.
type backup struct {
	target string
	name   string // empty if there was no file
	folder string // that holds only name, if any
}

// keep links a file, so that its own name never goes missing. Where that fails it moves the file aside.
// The link gets a folder of its own, since one to another user's file could not be removed from a sticky folder.
func keep(target string) (backup, error) {
	if _, err := os.Lstat(target); errors.Is(err, fs.ErrNotExist) {
		return backup{target: target}, nil
	}
	aside := temporaryBeside(target)
	if os.Mkdir(aside, 0o700) == nil {
		if link := aside + "/old"; os.Link(target, link) == nil {
			return backup{target, link, aside}, nil
		}
		_ = os.Remove(aside)
	}
	return backup{target: target, name: aside}, os.Rename(target, aside)
}

func (b backup) restore() error {
	if b.name == "" {
		if err := os.Remove(b.target); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	kept, _ := os.Stat(b.name)
	if now, err := os.Stat(b.target); err == nil && os.SameFile(kept, now) {
		return nil
	}
	return os.Rename(b.name, b.target)
}

func (b backup) discard() {
	for _, path := range []string{b.name, b.folder} {
		if path != "" {
			_ = os.Remove(path)
		}
	}
}
