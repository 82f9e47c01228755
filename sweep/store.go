// This file is the tables of a file of results, and the queries on them. Users query them too, so the schema is a promise.

package sweep

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"cgramap/internal/driver"
	"cgramap/internal/files/textfile"
)

const (
	schemaVersion = 2
	applicationID = 0x43475241 // "CGRA"
	firstFigures  = 18         // the fields of Figures that version 1 has
)

// firstSchema has results by content, whatever sweep made them, and the points of the last sweep.
const firstSchema = `
CREATE TABLE results (
  key TEXT PRIMARY KEY, status TEXT NOT NULL, reason TEXT NOT NULL,
  ii INTEGER, mii INTEGER, bound TEXT, optimal INTEGER, stopped INTEGER,
  cycles INTEGER, array_cycles INTEGER, launch_cycles INTEGER, config_cycles INTEGER, transfer_cycles INTEGER, host_cycles INTEGER,
  unit_use REAL, memory_use REAL, link_use REAL, register_use REAL, area REAL, energy REAL, map_seconds REAL
) WITHOUT ROWID;
CREATE TABLE points (
  point INTEGER PRIMARY KEY, design INTEGER NOT NULL, kernel TEXT NOT NULL, settings TEXT NOT NULL,
  machine TEXT NOT NULL, overrides TEXT NOT NULL, command TEXT NOT NULL, key TEXT NOT NULL
);
CREATE TABLE keys (position INTEGER PRIMARY KEY, name TEXT NOT NULL);
CREATE TABLE machines (name TEXT PRIMARY KEY, toml TEXT NOT NULL);`

// upgrades has, for each version from that of an empty file, the statements that lead to the next.
// build names the binary that gave the last sweep's points their keys, and so their results.
var upgrades = [schemaVersion]string{firstSchema, `
ALTER TABLE results ADD COLUMN warnings TEXT NOT NULL DEFAULT '[]';
ALTER TABLE results ADD COLUMN stall_cycles INTEGER;
ALTER TABLE results ADD COLUMN cpu_cycles INTEGER;
ALTER TABLE results ADD COLUMN speedup REAL;
ALTER TABLE results ADD COLUMN depth INTEGER;
ALTER TABLE results ADD COLUMN time INTEGER;
CREATE TABLE build (digest TEXT NOT NULL);`}

const otherBuild = "another build of cgramap computed this result, which may no longer hold; run the sweep's own file again"

// figureColumns returns the names of f's fields, and their places.
func figureColumns(f *Figures) (names []string, places []any) {
	for field, value := range reflect.ValueOf(f).Elem().Fields() {
		names, places = append(names, field.Tag.Get("json")), append(places, value.Addr().Interface())
	}
	return names, places
}

// put is one transaction, so a result is stored whole or not at all.
func (s *Store) put(key string, r Result) error {
	warnings, _ := json.Marshal(append([]string{}, r.Warnings...)) // strings always encode
	names, values := []string{"key", "status", "reason", "warnings"}, []any{key, r.Status, r.Reason, string(warnings)}
	if r.Figures != nil {
		columns, places := figureColumns(r.Figures)
		names, values = append(names, columns...), append(values, places...)
	}
	_, err := s.db.Exec(fmt.Sprintf("INSERT OR REPLACE INTO results (%s) VALUES (?%s)", strings.Join(names, ", "), strings.Repeat(", ?", len(names)-1)), values...)
	return s.explain(err)
}

// planner replaces the points of the last sweep, in one transaction.
type planner struct {
	*sql.Tx
	insert, lookUp *sql.Stmt
}

func (s *Store) plan(keys []string) (p planner, err error) {
	p.Tx, err = s.db.Begin()
	if err != nil {
		return p, err
	}
	_, err = p.Exec("DELETE FROM points; DELETE FROM keys; DELETE FROM machines; DELETE FROM build")
	if err == nil {
		_, err = p.Exec("INSERT INTO build VALUES (?)", toolDigest())
	}
	for i := 0; i < len(keys) && err == nil; i++ {
		_, err = p.Exec("INSERT INTO keys VALUES (?, ?)", i, keys[i])
	}
	if err == nil {
		p.insert, err = p.Prepare("INSERT INTO points VALUES (?, ?, ?, ?, ?, ?, ?, ?)")
	}
	if err == nil {
		p.lookUp, err = p.Prepare("SELECT coalesce((SELECT status FROM results WHERE key = ?), '')")
	}
	return p, err
}

// add returns the status of the point's stored result, or "" if it has none.
func (p planner) add(row Row, j job, key string) (stored Status, err error) {
	values, _ := json.Marshal(row.Values) // strings always encode
	overrides, _ := json.Marshal(append([]string{}, j.Set...))
	if _, err := p.insert.Exec(row.Point, row.Design, row.Kernel, string(values), j.Arch, string(overrides), row.Command, key); err != nil {
		return "", err
	}
	return stored, p.lookUp.QueryRow(key).Scan(&stored)
}

// Table returns the points of the last sweep, in order. The results of another build each have a warning that says so.
func (s *Store) Table() (*Table, error) {
	t := &Table{Keys: []string{}, Rows: []Row{}}
	var keys string
	if err := s.db.QueryRow("SELECT json_group_array(name ORDER BY position) FROM keys").Scan(&keys); err != nil {
		return nil, s.explain(err)
	}
	warningsColumn, isCurrent := "NULL", false
	if s.version > 1 {
		warningsColumn = "warnings"
		if err := s.db.QueryRow("SELECT count(*) > 0 FROM build WHERE digest = ?", toolDigest()).Scan(&isCurrent); err != nil {
			return nil, s.explain(err)
		}
	}
	names, _ := figureColumns(&Figures{})
	for i := firstFigures; s.version == 1 && i < len(names); i++ {
		names[i] = "NULL"
	}
	rows, err := s.db.Query(fmt.Sprintf(`SELECT point, design, kernel, settings, command, coalesce(status, '%s'), coalesce(reason, ''), coalesce(%s, '[]'), coalesce(%s, 0)
		FROM points LEFT JOIN results USING (key) ORDER BY point`, Pending, warningsColumn, strings.Join(names, ", 0), coalesce(")))
	if err != nil {
		return nil, s.explain(err)
	}
	defer func() { _ = rows.Close() }()
	for err = json.Unmarshal([]byte(keys), &t.Keys); err == nil && rows.Next(); {
		row, values, warnings := Row{Result: Result{Figures: &Figures{}}}, []byte{}, []byte{}
		_, places := figureColumns(row.Figures)
		err = rows.Scan(append([]any{&row.Point, &row.Design, &row.Kernel, &values, &row.Command, &row.Status, &row.Reason, &warnings}, places...)...)
		err = cmp.Or(err, json.Unmarshal(values, &row.Values), json.Unmarshal(warnings, &row.Warnings))
		if err == nil && len(row.Values) != len(t.Keys) {
			err = fmt.Errorf("point %d has %d settings for %d keys", row.Point, len(row.Values), len(t.Keys))
		}
		if !isCurrent && row.Status != Pending {
			row.Warnings = slices.Insert(row.Warnings, 0, otherBuild)
		} else if len(row.Warnings) == 0 {
			row.Warnings = nil
		}
		if row.Status != Verified {
			row.Figures = nil
		}
		t.Rows = append(t.Rows, row)
	}
	return t, s.explain(errors.Join(err, rows.Err()))
}

// Files returns the files of the last sweep's machines, where they still are.
func (s *Store) Files() (paths []string, err error) {
	var names []byte
	err = s.db.QueryRow("SELECT json_group_array(name) FROM machines").Scan(&names)
	if err == nil {
		err = json.Unmarshal(names, &paths)
	}
	for i, name := range paths {
		paths[i], _ = textfile.Machine.Find(name)
	}
	return paths, s.explain(err)
}

// Machine returns the machine of a point of the last sweep, as a TOML file that stands alone.
func (s *Store) Machine(point int) (string, error) {
	var name, text, encoded string
	err := s.db.QueryRow("SELECT name, toml, overrides FROM points JOIN machines ON machine = name WHERE point = ?", point).Scan(&name, &text, &encoded)
	if errors.Is(err, sql.ErrNoRows) {
		return "", fmt.Errorf("the sweep has no point %d with a machine", point)
	}
	var overrides []string
	if err == nil {
		err = json.Unmarshal([]byte(encoded), &overrides)
	}
	if err != nil {
		return "", s.explain(err)
	}
	return driver.Machines.Resolve(name, text, overrides)
}
