// This file is the version of the JSON that other tools write too: data and mappings. Version 1 need not say so.

package cgramap

import (
	"encoding/json"
	"strings"

	"cgramap/internal/diag"
)

const (
	versionKey  = "cgramap_version"
	jsonVersion = "1"
)

// checkVersion leaves any other fault to the file's reader.
func checkVersion(file, text string) error {
	var object map[string]json.RawMessage
	if !strings.Contains(text, versionKey) || json.Unmarshal([]byte(text), &object) != nil {
		return nil
	}
	if version, stated := object[versionKey]; stated && strings.Trim(string(version), `"`) != jsonVersion {
		return diag.Errorf(diag.Pos{File: file}, "this is a file of version %.20s, and this cgramap reads version %s", version, jsonVersion).
			WithHint("install a later one")
	}
	return nil
}
