// This file is a case as one text file: a comment, then its files. Such a file in testdata is a test.

package differ

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"

	"cgramap/frontend"
)

const machineFile = "machine.toml"

// Archive returns the case with its verdict, and the commands that repeat most of its steps.
func (c Case) Archive(seed uint64, v Verdict) []byte {
	var a txtar.Archive
	add := func(name, text string) string {
		a.Files = append(a.Files, txtar.File{Name: name, Data: []byte(text)})
		return name
	}
	comment := fmt.Sprintf("%s\n%s\n\nplan: %d\ncgramap map", v.Class(), v.Detail, seed)
	for _, source := range c.Sources {
		comment += " " + add(source.Name, source.Text)
	}
	comment += fmt.Sprintf(" --arch %s --data %s %s -o kernel.cgra\n", add(machineFile, c.Machine), add("data0.json", c.Data[0]), PlanOf(seed).Flags())
	for i, data := range c.Data[1:] {
		comment += fmt.Sprintf("cgramap sim kernel.cgra --data %s --seed %d\n", add(fmt.Sprintf("data%d.json", i+1), data), seed+1)
	}
	a.Comment = []byte(comment)
	return txtar.Format(&a)
}

var planLine = regexp.MustCompile(`(?m)^plan: (\d{1,19})$`)

// ParseArchive reads what Archive gives. Without data it takes generated inputs, and without a plan the default options.
func ParseArchive(text []byte) (Case, Plan) {
	a, c, plan := txtar.Parse(text), Case{Equipped: true}, Plan{PrintedC: true}
	for _, file := range a.Files {
		switch text := string(file.Data); {
		case file.Name == machineFile:
			c.Machine = text
		case strings.HasSuffix(file.Name, ".json"):
			c.Data = append(c.Data, text)
		default:
			c.Sources = append(c.Sources, frontend.Source{Name: file.Name, Text: text})
		}
	}
	if c.Data == nil {
		c.Data = []string{"{}", "{}"}
	}
	if match := planLine.FindSubmatch(a.Comment); match != nil {
		seed, _ := strconv.ParseUint(string(match[1]), 10, 64) // 19 digits fit
		plan = PlanOf(seed)
	}
	return c, plan
}
