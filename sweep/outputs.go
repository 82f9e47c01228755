// This file compares a case's final values with those that it expects.

package sweep

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"cgramap/internal/diag"
	"cgramap/internal/files/textfile"
)

// decodeValues keeps each number as its text, so that no integer is rounded.
func decodeValues(text string) (values map[string]any, err error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&values); err != nil {
		return nil, err
	}
	if strings.TrimSpace(text[decoder.InputOffset():]) != "" {
		return nil, errors.New("more text after the object")
	}
	return values, nil
}

func (s *Suite) expectedOutputs(c *testCase) (map[string]any, error) {
	path, isFile := c.Outputs.(string)
	if !isFile {
		return c.Outputs.(map[string]any), nil
	}
	path = pathIn(s.folder(), path)
	if data, isUpdated := s.updated[path]; isUpdated {
		return decodeValues(string(data))
	}
	text, err := textfile.Read(path)
	if err != nil || strings.TrimSpace(text) == "" {
		return nil, err
	}
	return decodeValues(text)
}

// compareOutputs returns the first difference in each value that is expected.
func (s *Suite) compareOutputs(c *testCase, data []byte) (failures []Failure) {
	expected, err := s.expectedOutputs(c)
	if err != nil {
		return []Failure{{"outputs", fmt.Sprintf("a JSON object in %s", c.Outputs), err.Error()}}
	}
	if len(expected) == 0 {
		return []Failure{{"outputs", fmt.Sprintf("some values to compare; %s writes them", diag.Update), "none"}}
	}
	actual, _ := decodeValues(string(data)) // cgramap wrote it
	for _, name := range slices.Sorted(maps.Keys(expected)) {
		if f := firstDifference(name, expected[name], actual[name]); f != nil {
			failures = append(failures, *f)
		}
	}
	return failures
}

func firstDifference(path string, expected, actual any) *Failure {
	if tables, ok := expected.([]map[string]any); ok { // as the TOML library gives a list of tables
		expected = []any{}
		for _, table := range tables {
			expected = append(expected.([]any), table)
		}
	}
	switch expected := expected.(type) {
	case nil:
		return &Failure{path, "null", describe(actual)}
	case []any:
		items, isList := actual.([]any)
		if !isList || len(items) != len(expected) {
			return &Failure{path, fmt.Sprintf("%d elements", len(expected)), describe(actual)}
		}
		for i := range items {
			if f := firstDifference(fmt.Sprintf("%s[%d]", path, i), expected[i], items[i]); f != nil {
				return f
			}
		}
	case map[string]any:
		fields, isStruct := actual.(map[string]any)
		if !isStruct {
			return &Failure{path, describe(expected), describe(actual)}
		}
		for _, name := range slices.Sorted(maps.Keys(expected)) {
			if f := firstDifference(path+"."+name, expected[name], fields[name]); f != nil {
				return f
			}
		}
	default:
		if !sameScalar(describe(expected), describe(actual)) {
			return &Failure{path, describe(expected), describe(actual)}
		}
	}
	return nil
}

func describe(value any) string {
	switch value := value.(type) {
	case nil:
		return "no such output"
	case []any:
		return fmt.Sprintf("%d elements", len(value))
	case map[string]any:
		return "a struct"
	case float64:
		return literal(value) // which writes nan and inf as data files do
	}
	return fmt.Sprint(value)
}

// sameScalar takes 2 and 2.0 to be equal, and compares long integers exactly.
func sameScalar(a, b string) bool {
	x, okX := new(big.Rat).SetString(a)
	y, okY := new(big.Rat).SetString(b)
	return strings.TrimPrefix(a, "+") == b || okX && okY && x.Cmp(y) == 0
}
