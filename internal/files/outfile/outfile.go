// Package outfile is the one place where files are written for users. Each is written beside its
// place under another name and then renamed, so a failure leaves the old file whole and no new one.
package outfile

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// File is a path, and what produces its contents. Writes are buffered.
type File struct {
	Path  string
	Write func(io.Writer) error
}

// Bytes returns a file that holds data.
func Bytes(path string, data []byte) File {
	return File{path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}}
}

// Set writes files that belong together, once. Its zero value is ready.
type Set struct {
	mutex   sync.Mutex
	drafts  []draft
	folders []string // that it made, the innermost first
	lost    []string // the paths of the drafts that it removed
	ended   bool
}

// draft is a temporary file that will take target's place. path is the user's name for that.
type draft struct {
	*os.File
	path, target string
}

var errAbandoned = errors.New("the program is ending")

// Add puts files on the disk under temporary names, where they stay until Write or Abandon.
// A device or a pipe, which cannot be replaced, is written at once.
func (s *Set) Add(files ...File) error {
	for _, file := range files {
		if err := s.write(file); err != nil {
			s.Abandon()
			return err
		}
	}
	return nil
}

// Write adds files, and then replaces all of the set or none. It follows links, and keeps an old file's permissions.
func (s *Set) Write(files ...File) error {
	defer s.Abandon()
	if err := s.Add(files...); err != nil {
		return err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.ended {
		return errAbandoned
	}
	if err := replaceAll(s.drafts); err != nil {
		return err
	}
	s.drafts, s.folders = nil, nil
	return nil
}

func (s *Set) write(f File) (err error) {
	var file *os.File
	streams := isStream(f.Path)
	if streams {
		file, err = os.OpenFile(f.Path, os.O_WRONLY|os.O_APPEND, 0)
	} else {
		file, err = s.begin(f.Path)
	}
	if err != nil {
		return Explain(f.Path, err)
	}
	err = f.Stream(file)
	if err == nil && !streams { // or a crash could leave the new name on an empty file
		err = Explain(f.Path, file.Sync())
	}
	return cmp.Or(err, Explain(f.Path, file.Close()))
}

// Stream writes the contents to w, which stands for the file.
func (f File) Stream(w io.Writer) error {
	buffered := bufio.NewWriterSize(w, 1<<16)
	err := f.Write(buffered)
	return cmp.Or(Explain(f.Path, buffered.Flush()), err) // Flush repeats the error of an earlier write
}

func (s *Set) begin(path string) (*os.File, error) {
	mode := fs.FileMode(0o666)
	old, err := os.Stat(path)
	if err == nil {
		mode, err = old.Mode().Perm(), mayWrite(path)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.ended {
		return nil, errAbandoned
	}
	target := followLinks(path)
	// os.CreateTemp would make the file private, whatever the umask says.
	file, err := os.OpenFile(temporaryBeside(target), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, err
	}
	if old != nil {
		_ = file.Chmod(mode) // which gives back what the umask took, where the file system has permissions
	}
	s.drafts = append(s.drafts, draft{file, path, target})
	return file, nil
}

// mayWrite asks what a rename does not: whether the file itself is protected.
func mayWrite(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return file.Close()
}

// Check returns the error that Write would give before its first byte, and leaves nothing behind.
func (s *Set) Check(path string) error {
	defer s.Abandon()
	if info, err := os.Stat(filepath.Dir(path)); errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		return fmt.Errorf("cannot write %s: there is no folder %s", path, filepath.Dir(path))
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return fmt.Errorf("cannot write %s: it is a folder", path)
	}
	if isStream(path) { // opening a pipe would wait for its reader, and closing it would end that
		return nil
	}
	_, err := s.begin(path)
	return Explain(path, err)
}

// MakeFolder makes a folder and its parents, which stay only if Write succeeds.
func (s *Set) MakeFolder(path string) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for folder := filepath.Clean(path); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Lstat(folder); errors.Is(err, fs.ErrNotExist) {
			s.folders = append(s.folders, folder)
		}
	}
	if err := os.MkdirAll(path, 0o777); err != nil {
		return fmt.Errorf("cannot make the folder %s: %w", path, errors.Unwrap(err))
	}
	return nil
}

// Abandon removes what is unfinished, and returns the paths that were begun and never written.
// Another goroutine may call it during Write, which then replaces all files or none.
func (s *Set) Abandon() (paths []string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, d := range s.drafts {
		_ = d.Close() // Windows removes no open file
		_ = os.Remove(d.Name())
		s.lost = append(s.lost, d.path)
	}
	for _, folder := range s.folders {
		_ = os.Remove(folder) // only if it is empty
	}
	s.drafts, s.folders, s.ended = nil, nil, true
	return s.lost
}
