// This file opens and closes a file of results. While a sweep runs, SQLite writes a log beside it, which is cheap for each
// point and survives a kill. Close folds that in and leaves log mode, since a file in that mode opens only in a writable folder.

package sweep

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"cgramap/internal/diag"
)

// Store is a file of results. While one process writes it, no other has it.
type Store struct {
	path    string
	db      *sql.DB
	writes  bool
	version int // of the schema, which only a writer upgrades
}

// OpenStore opens a file of results for a sweep to fill, or makes one.
func OpenStore(path string) (*Store, error) {
	_, missing := os.Lstat(path)
	s, err := open(path, true)
	if info, absent := os.Lstat(path); err != nil && missing != nil && absent == nil && info.Size() == 0 {
		_ = os.Remove(path) // the disk had no room for the tables
	}
	return s, err
}

// OpenStoreToRead opens a file of results that exists, and adds nothing to it.
func OpenStoreToRead(path string) (*Store, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, diag.Errorf(diag.Pos{File: path}, "there is no such file").WithHint("run the sweep's own file first")
	}
	return open(path, false)
}

// ReadTable returns the points of the last sweep in a file of results, which may be read-only.
// If another program or build ran that sweep, each row has a warning that says so.
func ReadTable(results string) (_ *Table, err error) {
	store, err := OpenStoreToRead(results)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	return store.Table()
}

func open(path string, writes bool) (*Store, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// Under an exclusive lock the log needs no shared memory, which a network file system lacks.
	// A reader is not in SQLite's read-only mode, since it may have to take in the log of a sweep that was killed.
	name := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/"), RawQuery: "_pragma=locking_mode(exclusive)&_pragma=synchronous(normal)"}
	db, err := sql.Open("sqlite", name.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	s := &Store{path: path, db: db, writes: writes}
	if err := s.prepare(); err != nil {
		return nil, errors.Join(s.explain(err), db.Close())
	}
	return s, nil
}

func (s *Store) prepare() error {
	var application, tables int
	const header = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version"
	switch err := s.db.QueryRow(header).Scan(&application, &s.version, &tables); {
	case err != nil:
		return err
	case tables == 0 && application == 0 && s.writes:
		s.version = 0
	case application != applicationID || s.version < 1:
		return errors.New("this database holds no results of cgramap")
	case s.version > schemaVersion:
		return fmt.Errorf("these results are of version %d, and this cgramap reads up to %d: install a later one", s.version, schemaVersion)
	}
	if !s.writes {
		return nil
	}
	if s.version < schemaVersion {
		steps := strings.Join(upgrades[s.version:], "")
		if _, err := s.db.Exec(fmt.Sprintf("BEGIN; PRAGMA application_id = %d; PRAGMA user_version = %d; %s COMMIT", applicationID, schemaVersion, steps)); err != nil {
			return err
		}
		s.version = schemaVersion
	}
	_, err := s.db.Exec("PRAGMA journal_mode = wal")
	return err
}

// Close leaves the results as one file. If the disk is too full for that, the log stays, and the next OpenStore reads it.
func (s *Store) Close() error {
	var err error
	if s.writes {
		_, err = s.db.Exec("PRAGMA journal_mode = delete")
	}
	return s.explain(errors.Join(err, s.db.Close()))
}

func (s *Store) explain(err error) error {
	if err == nil {
		return nil
	}
	fault := diag.Errorf(diag.Pos{File: s.path}, "%v", err)
	cause, fromSQLite := errors.AsType[*sqlite.Error](err)
	if !fromSQLite {
		return fault
	}
	const primary = 0xff // the rest of a code is detail
	switch code := cause.Code(); {
	case code&primary == sqlite3.SQLITE_BUSY:
		fault.Cause, fault.Hint = "another process is using these results", fmt.Sprint("wait for it, or name another file with ", diag.Results)
	case code == sqlite3.SQLITE_FULL || code == sqlite3.SQLITE_IOERR_WRITE: // the second is also for a quota
		fault.Cause = "cannot write the results: the disk is full or failing"
		fault.Hint = "make room and run the same command; what is stored is safe, partly in any file beside this that ends in -wal"
	case code&primary == sqlite3.SQLITE_IOERR:
		fault.Hint = fmt.Sprint("the file system may lack locks, as some shared ones do; name a file on another with ", diag.Results)
	case s.writes:
		fault.Hint = fmt.Sprint("name another file with ", diag.Results)
	}
	return fault
}
