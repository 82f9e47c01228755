// This file is the version of the JSON that other tools write too: data and mappings. Version 1 need not say so.

package jsonfile

import (
	"encoding/json"
	"strings"

	"cgramap/internal/diag"
)

// VersionKey is the key under which an object states its version.
const (
	VersionKey  = "cgramap_version"
	jsonVersion = "1"
)

// CheckVersion leaves any other fault to the file's reader.
func CheckVersion(file, text string) error {
	var object map[string]json.RawMessage
	if !strings.Contains(text, VersionKey) || json.Unmarshal([]byte(text), &object) != nil {
		return nil
	}
	if version, stated := object[VersionKey]; stated && strings.Trim(string(version), `"`) != jsonVersion {
		return diag.Errorf(diag.Pos{File: file}, "this is a file of version %.20s, and this cgramap reads version %s", version, jsonVersion).
			WithHint("install a later one")
	}
	return nil
}
