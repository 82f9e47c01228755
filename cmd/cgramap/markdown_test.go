// This file reads the manual's pages, and checks their links and their flags.

package main

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

const clone = "../.."

type page struct {
	path           string
	code           []code // in order
	links, anchors []string
}

// code is a fenced block or a span.
type code struct {
	language, text string
	inline         bool
	follows        bool // a block that stands right after the block or paragraph with the code before it
}

func readManual(t *testing.T) map[string]*page {
	manual := map[string]*page{}
	for _, pattern := range []string{"README.md", "docs/*.md", "docs/*/*.md"} {
		paths, err := filepath.Glob(filepath.Join(clone, pattern))
		require.NoError(t, err)
		require.NotEmpty(t, paths, pattern)
		for _, path := range paths {
			manual[path] = readPage(t, path)
		}
	}
	return manual
}

var notInAnchors = regexp.MustCompile(`[^\pL\pN _-]`)

func readPage(t *testing.T, path string) *page {
	source, err := os.ReadFile(path)
	require.NoError(t, err)
	p := &page{path: path}
	var holder ast.Node // of the last code
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	require.NoError(t, ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := node.(type) {
		case *ast.Heading: // as GitHub names it
			title := notInAnchors.ReplaceAll(bytes.ToLower(n.Lines().Value(source)), nil)
			p.anchors = append(p.anchors, strings.ReplaceAll(string(title), " ", "-"))
		case *ast.Link:
			p.links = append(p.links, string(n.Destination))
		case *ast.Image:
			p.links = append(p.links, string(n.Destination))
		case *ast.FencedCodeBlock:
			p.code = append(p.code, code{language: string(n.Language(source)), text: string(n.Lines().Value(source)), follows: n.PreviousSibling() == holder})
			holder = n
		case *ast.CodeSpan:
			var span []byte
			for part := n.FirstChild(); part != nil; part = part.NextSibling() {
				span = append(span, part.(*ast.Text).Value(source)...)
			}
			p.code, holder = append(p.code, code{text: strings.ReplaceAll(string(span), "\n", " "), inline: true}), n.Parent()
		}
		return ast.WalkContinue, nil
	}))
	return p
}

func TestEveryLinkLeadsSomewhereAndTheREADMELeadsToEveryPage(t *testing.T) {
	manual := readManual(t)
	changelog := filepath.Join(clone, "CHANGELOG.md")
	manual[changelog] = readPage(t, changelog)
	for path, p := range manual {
		if name, isDoc := strings.CutPrefix(filepath.ToSlash(path), clone+"/docs/"); isDoc {
			assert.Contains(t, manual[filepath.Join(clone, "README.md")].links, "docs/"+name)
		}
		for _, link := range p.links {
			if strings.Contains(link, "://") {
				continue
			}
			file, anchor, _ := strings.Cut(link, "#")
			target := path
			if file != "" {
				target = filepath.Join(filepath.Dir(path), file)
			}
			if _, err := os.Stat(target); assert.NoError(t, err, "%s links to %s", path, link) && anchor != "" {
				require.Contains(t, manual, target, "%s links to %s", path, link)
				assert.Contains(t, manual[target].anchors, anchor, "%s links to %s", path, link)
			}
		}
	}
}

var flagName = regexp.MustCompile(`^--?[a-zA-Z][\w-]*`)

func TestTheManualHasEveryCommandAndFlagAndNoOtherFlag(t *testing.T) {
	documented, mentioned := map[string]bool{}, map[string]string{}
	for path, p := range readManual(t) {
		isReference := slices.Contains([]string{"commands.md", "sweeps.md"}, filepath.Base(path))
		for _, c := range p.code {
			name := flagName.FindString(c.text)
			if words := strings.Fields(c.text); len(words) > 1 && words[0] == "cgramap" {
				name = words[1]
			} else if c.inline && strings.HasPrefix(name, "--") {
				mentioned[name] = path
			}
			documented[name] = documented[name] || isReference && c.inline
		}
	}
	root := newRootCommand(&output{})
	root.InitDefaultHelpFlag()
	root.InitDefaultVersionFlag()
	for _, command := range append(root.Commands(), root) {
		assert.True(t, command == root || documented[command.Name()], "docs/guide/commands.md lacks %s", command.CommandPath())
		command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			delete(mentioned, "--"+flag.Name)
			assert.True(t, flag.Hidden || documented["--"+flag.Name] || flag.Shorthand != "" && documented["-"+flag.Shorthand],
				"docs/guide/commands.md lacks --%s of %s", flag.Name, command.CommandPath())
		})
	}
	assert.Empty(t, mentioned, "no command has these flags")
}

func TestTheManualSaysWhichCommandsTakeEachFlag(t *testing.T) {
	source, err := os.ReadFile(clone + "/docs/guide/commands.md")
	require.NoError(t, err)
	rows := regexp.MustCompile("(?m)^\\| (`-.*?) \\| (.*?) \\|").FindAllStringSubmatch(string(source), -1)
	require.NotEmpty(t, rows)
	commands := newRootCommand(&output{}).Commands()
	namesWhere := func(holds func(*cobra.Command) bool) (names []string) {
		for _, command := range commands {
			if holds(command) {
				names = append(names, command.Name())
			}
		}
		return names
	}
	groups := map[string][]string{
		"all":                    namesWhere(func(*cobra.Command) bool { return true }),
		"all that take a KERNEL": namesWhere(func(c *cobra.Command) bool { return strings.Contains(c.Use, "KERNEL") }),
	}
	for _, row := range rows {
		listed, isGroup := groups[row[2]]
		if !isGroup {
			listed = strings.Split(row[2], ", ")
		}
		for _, flag := range regexp.MustCompile("`--?([\\w-]+)").FindAllStringSubmatch(row[1], -1) {
			name := flag[1]
			assert.ElementsMatch(t, listed, namesWhere(func(c *cobra.Command) bool {
				return c.Flag(name) != nil || len(name) == 1 && c.Flags().ShorthandLookup(name) != nil
			}), "the row of %s", row[1])
		}
	}
}

func TestTheManualHasEveryPass(t *testing.T) {
	listing := listPasses(nil)
	for file, table := range map[string]passTable{"kernels.md": listing.IR, "graphs.md": listing.Graph, "mapping.md": listing.Machine} {
		p := readPage(t, filepath.Join(clone, "docs", "guide", file))
		for _, pass := range table.Passes {
			assert.True(t, slices.ContainsFunc(p.code, func(c code) bool { return c.text == pass.Name }), "docs/guide/%s lacks the pass %s", file, pass.Name)
		}
	}
}
