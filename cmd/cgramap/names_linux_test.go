package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/archs"
	"cgramap/internal/testkit/browsertest"
	"cgramap/internal/testkit/outside"
)

// oddNames look like code in some format that is written. A shell that ran one would make the file ran.
var oddNames = []string{
	`<img src=x onerror=alert(1)>]]>&lt;<!--<script>{{.}}`,
	"$(touch ran)`touch ran`;touch ran #'",
	`=1+1,"a";') DROP TABLE points; --`,
	"-x %s%n%A\\n $end `define ?mode=ro#",
	"a\nPASS: launches 1\n\tendmodule \x01\x1b[2J\u2028é",
}

// inOddFolder works in a folder of that name, which has a graph, a C kernel and a machine that use it wherever they can.
func inOddFolder(t *testing.T, name string) {
	folder := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.Mkdir(folder, 0o700))
	t.Chdir(folder)
	t.Cleanup(func() { assert.NoFileExists(t, filepath.Join(folder, "ran")) })
	machine, _ := archs.Text("4x4")
	_, machine, _ = strings.Cut(machine, "cols = 4\n")
	inDOT := strings.NewReplacer(`"`, `\"`, `\`, ``).Replace(name)
	writeText(t, name+".toml", fmt.Sprintf("description = %s\nrows = 2\ncols = 2\n%s", quoted(name), machine))
	writeText(t, name+".c", "#ifdef TEXT\n#endif\nvoid k(int a[4]) { for (int i = 0; i < 4; i++) a[i] += i; } // "+strings.ReplaceAll(name, "\n", " "))
	writeText(t, name+".dot", strings.ReplaceAll(`digraph "NAME" {
		"NAME" [opcode=input]; "NAME load" [opcode=load, array="NAME"]; "NAME out" [opcode=output]
		"NAME" -> "NAME load" [operand=0]; "NAME load" -> "NAME out" [operand=0] }`, "NAME", inDOT))
}

// quoted is a string of TOML.
func quoted(text string) string {
	encoded, _ := json.Marshal(text)
	return string(encoded)
}

func writeText(t *testing.T, path, text string) {
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
}

func readText(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func succeeds(t *testing.T, program string, args ...string) string {
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), program, args...)
	command.Stderr = &stderr
	output, err := command.Output()
	require.NoError(t, err, "%s %q: %s%s", program, args, output, &stderr)
	return string(output)
}

// assertPlainSVG parses a figure, which may hold only the elements that the figures are drawn with.
func assertPlainSVG(t *testing.T, path string) {
	decoder := xml.NewDecoder(strings.NewReader(readText(t, path)))
	for token, err := decoder.Token(); !errors.Is(err, io.EOF); token, err = decoder.Token() {
		require.NoError(t, err)
		if element, ok := token.(xml.StartElement); ok {
			assert.Contains(t, []string{"svg", "g", "path", "text"}, element.Name.Local)
		}
	}
}

func TestOddNamesStayTextInAMappingsFiles(t *testing.T) {
	var plain []string
	for i, name := range append([]string{"plain"}, oddNames...) {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			inOddFolder(t, name)
			succeeds(t, "cgramap", "map", "./"+name+".dot", "--arch", "./"+name, "-o", "k.cgra", "--svg", "k.svg", "--vcd", "k.vcd")
			succeeds(t, "cgramap", "arch", "./"+name, "--svg", "m.svg")
			succeeds(t, "cgramap", "rtl", "k.cgra", "-o", "rtl")
			assertPlainSVG(t, "k.svg")
			assertPlainSVG(t, "m.svg")
			assert.True(t, json.Valid([]byte(readText(t, "rtl/fields.json"))))
			header, _, _ := strings.Cut(readText(t, "k.vcd"), "$enddefinitions")
			code := []string{header, readText(t, "rtl/cgra.v"), readText(t, "rtl/models.v"), readText(t, "rtl/memory.v"), readText(t, "rtl/testbench.v"), readText(t, "rtl/Makefile")}
			if i == 0 {
				plain = code
			}
			assert.True(t, assert.ObjectsAreEqual(plain, code), "no name enters a waveform, the Verilog or its Makefile")
			outside.Need(t, "iverilog")
			assert.Equal(t, 1, strings.Count("\n"+succeeds(t, "make", "-s", "-C", "rtl"), "\nPASS"))
		})
	}
}

func TestOddNamesStayTextInPages(t *testing.T) {
	name := strings.Join(oddNames[:4], "")
	inOddFolder(t, name)
	writeText(t, "s"+name+".toml", fmt.Sprintf("kernels = %s\n[vary]\narch = [%s]", quoted(name+".c"), quoted(name)))
	succeeds(t, "cgramap", "sweep", "s"+name+".toml", "--html", "sweep.html")
	succeeds(t, "cgramap", "map", name+".dot", "--arch", name, "--html", "graph.html")
	succeeds(t, "cgramap", "map", name+".c", "--arch", name, "--html", "c.html")
	browser := browsertest.Open(t, "sweep.html")
	for _, page := range []string{"sweep.html", "graph.html", "c.html"} {
		browsertest.Show(browser, t, page)
		assert.Contains(t, browsertest.Eval[string](browser, t, "document.body.innerText"), name, page)
		assert.Zero(t, browsertest.Eval[int](browser, t, `document.querySelectorAll("[onerror]").length`), page)
	}
}

func TestOddNamesStayTextInSweepsAndSuites(t *testing.T) {
	for i, name := range oddNames {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			inOddFolder(t, name)
			value := strings.NewReplacer("\n", " ", `\`, "", `"`, "").Replace(name)
			settings := fmt.Sprintf("arch = %s\ndefine = %s\n", quoted(name), quoted(`TEXT="`+value+`"`))
			writeText(t, "s.toml", fmt.Sprintf("kernels = %s\n%s[vary]\ndescription = [%s]", quoted(name+".c"), settings, quoted(name)))
			succeeds(t, "cgramap", "sweep", "s.toml", "--db", "./"+name+".db")
			text := succeeds(t, "cgramap", "sweep", "./"+name+".db", "--csv", "-", "--svg", "s.svg", "--point", "1", "--toml", "chosen.toml")
			rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
			require.NoError(t, err)
			require.Len(t, rows, 2)
			cell := name
			if strings.ContainsAny(name[:1], "=-") {
				cell = "'" + name
			}
			assert.Equal(t, []string{cell + ".c", cell, "verified"}, rows[1][:3])
			assert.Contains(t, succeeds(t, "sh", "-c", rows[1][slices.Index(rows[0], "command")]), "\nverified")
			assert.Contains(t, succeeds(t, "cgramap", "arch", "chosen.toml"), "2x2 tiles")
			assertPlainSVG(t, "s.svg")

			writeText(t, "t.toml", fmt.Sprintf("%s[[case]]\nname = %s\nkernel = %s\nmax_ii = 0", settings, quoted(name), quoted(name+".c")))
			report, err := exec.CommandContext(t.Context(), "cgramap", "test", "t.toml", "--junit", "-").Output()
			require.EqualError(t, err, "exit status 4")
			var parsed struct {
				Cases []struct {
					Name    string `xml:"name,attr"`
					Failure string `xml:"failure"`
				} `xml:"testsuite>testcase"`
			}
			require.NoError(t, xml.Unmarshal(report, &parsed))
			require.Len(t, parsed.Cases, 1)
			assert.Equal(t, strings.NewReplacer("\x01", "\uFFFD", "\x1b", "\uFFFD").Replace(name), parsed.Cases[0].Name, "XML has no control characters")
			assert.Contains(t, parsed.Cases[0].Failure, "repeat with: cgramap map ")
		})
	}
}
