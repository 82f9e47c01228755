// This file applies the overrides to a machine's file, and blames a fault on the line or the override that caused it.

package arch

import (
	"errors"
	"fmt"
	"strings"

	"github.com/BurntSushi/toml"

	"cgramap/internal/diag"
	"cgramap/internal/files/tomlfile"
)

type key = tomlfile.Key

// table is TOML without a schema, as the library decodes it.
type table = map[string]any

// source is a file with its overrides.
type source struct {
	*tomlfile.Document
	overrides []string
	merged    table // nil without overrides
	fatal     error // the first flaw for which the file is refused
	warnings  []string

	statedRows, statedCols int // the grid before the overrides
}

// Resolve returns a machine's file with its overrides written into it. Comments are lost, unless there are no overrides.
func (r Reader) Resolve(file, text string, overrides []string) (string, error) {
	if _, err := r.Parse(file, text, overrides); err != nil || len(overrides) == 0 {
		return text, err
	}
	s, _, err := decode(file, text, overrides)
	if err != nil {
		return "", err
	}
	setKey(s.merged, key{"version"}, fileVersion)
	setKey(s.merged, key{"description"}, strings.ToValidUTF8(fmt.Sprintf("%s with %s", file, strings.Join(overrides, ", ")), "?"))
	var resolved strings.Builder
	encoder := toml.NewEncoder(&resolved)
	encoder.Indent = ""
	if err = encoder.Encode(s.merged); err == nil {
		_, err = r.Parse(file, resolved.String(), nil)
	}
	return resolved.String(), err
}

// decode reads the file alone first, so that a fault in it keeps its line.
func decode(file, text string, overrides []string) (*source, *machineFile, error) {
	document, spec, err := decodeText(file, text)
	s := &source{Document: document, overrides: overrides}
	if err != nil || len(overrides) == 0 {
		return s, spec, err
	}
	if len(overrides) > maxOverrides {
		return nil, nil, diag.Errorf(diag.Pos{File: file}, "%s is given %d times, and the limit is %d", diag.Overrides, len(overrides), maxOverrides).WithHint("write the keys into the file")
	}
	s.statedRows, s.statedCols = spec.Rows, spec.Cols
	if _, err := tomlfile.Decode(file, text, fileVersion, &s.merged); err != nil {
		return nil, nil, err
	}
	for _, override := range overrides {
		if spec, err = s.apply(override); err != nil {
			fault := diag.Errorf(diag.AtOverride(override), "%v", err)
			if inMerged, ok := errors.AsType[*diag.Error](err); ok { // its line is one of a text that the user never sees
				fault.Cause, fault.Hint = inMerged.Cause, inMerged.Hint
			}
			return nil, nil, fault
		}
	}
	return s, spec, nil
}

func decodeText(file, text string) (*tomlfile.Document, *machineFile, error) {
	spec := defaultFile()
	document, err := tomlfile.Decode(file, text, fileVersion, &spec)
	if err == nil {
		err = tomlfile.CheckKeys[machineFile](document, tomlfile.FoldedNames)
	}
	return document, &spec, err
}

// apply merges one override. Its value is a string, unless it reads as another TOML value.
func (s *source) apply(override string) (*machineFile, error) {
	name, text, found := strings.Cut(override, "=")
	if !found || strings.TrimSpace(name) == "" || strings.Count(name, ".") > maxKeyParts {
		return nil, errors.New("an override is KEY=VALUE, such as rows=8")
	}
	var parsed struct{ Value any }
	if _, err := tomlfile.Decode("", "value = "+text, fileVersion, &parsed); err != nil {
		parsed.Value = strings.TrimSpace(text)
	}
	setKey(s.merged, tomlfile.SplitKey(name), parsed.Value)
	merged, err := toml.Marshal(s.merged)
	if err != nil {
		return nil, err
	}
	_, spec, err := decodeText("", string(merged))
	return spec, err
}

func setKey(into table, path key, value any) {
	name := path[0]
	for existing := range into {
		if strings.EqualFold(existing, name) {
			name = existing
		}
	}
	if len(path) == 1 {
		into[name] = value
		return
	}
	inner, isTable := into[name].(table)
	if !isTable {
		inner = table{}
		into[name] = inner
	}
	setKey(inner, path[1:], value)
}

// locate gives err the place of k: the override that sets it, or else its line.
func (s *source) locate(k key, err *diag.Error) error {
	if override, isSet := s.overrideOf(k); isSet {
		err.Pos, err.Cause = diag.AtOverride(override), k.String()+": "+err.Cause
		return err
	}
	return s.Locate(0, k, err)
}

// overrideOf returns the last override that sets k, or a key within it.
func (s *source) overrideOf(k key) (override string, found bool) {
	k = tomlfile.SplitKey(k.String())
	for _, candidate := range s.overrides {
		if name, _, _ := strings.Cut(candidate, "="); tomlfile.SplitKey(name).Shared(k) == len(k) {
			override, found = candidate, true
		}
	}
	return override, found
}

func (s *source) errorf(k key, format string, args ...any) error {
	return s.locate(k, diag.Errorf(diag.Pos{}, format, args...))
}

func (s *source) checkRange(k key, value, least, most int) error {
	if value < least || value > most {
		return s.errorf(k, "%d is outside the range %d to %d", value, least, most)
	}
	return nil
}
