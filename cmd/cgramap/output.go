package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"cgramap/internal/files/outfile"
)

// output is standard output, which takes one result, as text or as JSON.
type output struct {
	json    bool
	printed bool
	taken   bool // by a file that was named -, so the text goes to standard error
	// help holds what cobra prints, since cobra takes no failed write for an error.
	help bytes.Buffer
}

// print writes value if --json was given, and otherwise text.
func (o *output) print(text string, value any) error {
	if o.json {
		return o.printJSON(value)
	}
	text = withFlags(text)
	if o.taken {
		_, err := fmt.Fprint(os.Stderr, text)
		return err
	}
	return o.write([]byte(text))
}

func (o *output) printJSON(value any) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	return o.write([]byte(withFlags(text.String())))
}

func (o *output) write(data []byte) error { return o.stream(outfile.Bytes("", data).Write) }

func (o *output) stream(write func(io.Writer) error) error {
	o.printed = true
	return outfile.File{Path: "standard output", Write: write}.Stream(os.Stdout)
}

func warn(warnings []string) {
	for _, warning := range warnings {
		fmt.Fprintln(os.Stderr, "cgramap: warning:", withFlags(warning))
	}
}
