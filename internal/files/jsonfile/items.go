// This file bounds what saved programs and mapping files can make the decoder allocate: two bytes of a list become a whole struct.

package jsonfile

import (
	"encoding/json"
	"strings"

	"cgramap/internal/diag"
)

const maxListItems = 1 << 20

// CheckItems counts the items of all lists but a configuration's bits. It leaves any other fault to the file's reader.
func CheckItems(file, text string) error {
	if strings.Count(text, ",")+strings.Count(text, "[") <= maxListItems { // each item follows one of them
		return nil
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var open []json.Delim
	for items := 0; items <= maxListItems; {
		token, err := decoder.Token()
		if err != nil {
			return nil
		}
		inList := len(open) > 0 && open[len(open)-1] == '['
		switch token {
		case json.Delim(']'), json.Delim('}'):
			open = open[:len(open)-1]
			continue
		case json.Delim('['), json.Delim('{'):
			open = append(open, token.(json.Delim))
		case "bits":
			if !inList {
				_ = decoder.Decode(new(struct{})) // skips a key's value, and after a value of that name does nothing
			}
		}
		if inList {
			items++
		}
	}
	return diag.Errorf(diag.Pos{File: file}, "the file has more than the limit of %d loops, places, routes and steps of routes", maxListItems)
}
