// This file is the one table of passes, from IR to legalised graphs, and the reader of users' lists of them.

package driver

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"cgramap/frontend"
	"cgramap/internal/backend"
	"cgramap/internal/diag"
	"cgramap/mapper"
	"cgramap/opgraph/passes"
)

// Level is the form of a kernel that a pass works on. A pipeline goes through the levels in order.
type Level uint8

// The levels. A list chooses and orders the passes of IRLevel and GraphLevel; the others always run.
const (
	IRLevel Level = iota
	LoweringLevel
	GraphLevel
	MachineLevel // legalisation, which turns graphs into the operations that a machine has
)

// Lowering names the only pass of LoweringLevel.
const Lowering = "lower"

// Pass is a row of the table.
type Pass struct {
	Name, Summary string
	Level         Level

	ir    frontend.Pass // at IRLevel
	graph passes.Pass   // at GraphLevel
}

// Table returns every pass, level by level. A user's passes follow the built-in ones of IRLevel.
func Table(users []frontend.Pass) []Pass {
	table := ofIR(slices.Concat(frontend.Passes(), users))
	table = append(table, Pass{Name: Lowering, Summary: "split the kernel into a graph for each innermost loop and a host program", Level: LoweringLevel})
	table = append(table, ofGraphs(passes.Table())...)
	for _, pass := range mapper.Passes() {
		table = append(table, Pass{Name: pass.String(), Summary: pass.Summary(), Level: MachineLevel})
	}
	return table
}

// Defaults returns what the name "default" stands for in a list.
func Defaults() []Pass { return append(ofIR(frontend.DefaultPasses()), ofGraphs(passes.Default())...) }

func ofIR(list []frontend.Pass) (rows []Pass) {
	for _, pass := range list {
		rows = append(rows, Pass{Name: pass.Name, Summary: pass.Summary, Level: IRLevel, ir: pass})
	}
	return rows
}

func ofGraphs(list []passes.Pass) (rows []Pass) {
	for _, pass := range list {
		rows = append(rows, Pass{Name: pass.Name, Summary: pass.Description, Level: GraphLevel, graph: pass})
	}
	return rows
}

// PassOptions adjusts a pipeline.
type PassOptions struct {
	frontend.TransformOptions
	UserPasses []frontend.Pass
	OnlyNamed  bool           // a list that names no IR pass runs none
	Target     backend.Target // unless nil, visitors of the pipeline see legalisation for it too
}

// The names in a list that are no passes.
const (
	defaultPasses = "default"
	noPasses      = "none"
)

// Parse reads a list of passes, with commas or spaces between their names. A level that the list does not mention
// runs its defaults, except that "none" turns off the graph passes.
func Parse(list string, o PassOptions) (*Pipeline, error) {
	if o.StackDepth < 0 {
		return nil, fmt.Errorf("a stack cannot be %d frames deep", o.StackDepth)
	}
	table, byName, choices := Table(o.UserPasses), map[string][]Pass{defaultPasses: Defaults(), noPasses: nil}, []string{defaultPasses, noPasses}
	for _, pass := range table {
		key := strings.ToLower(pass.Name)
		if _, isTaken := byName[key]; isTaken || key == "" || strings.ContainsFunc(key, separatesPasses) {
			return nil, fmt.Errorf("a pass needs a name of its own, without commas or spaces, and %q is not one", pass.Name)
		}
		byName[key] = []Pass{pass}
		if pass.isOptional() {
			choices = append(choices, pass.Name)
		}
	}
	p, names := &Pipeline{PassOptions: o}, strings.FieldsFunc(strings.ToLower(list), separatesPasses)
	for _, name := range names {
		chosen, isKnown := byName[name]
		switch {
		case !isKnown:
			return nil, diag.Errorf(diag.Pos{}, "unknown pass %q", name).WithHint("%s", diag.Suggest(name, choices))
		case len(chosen) == 1 && !chosen[0].isOptional():
			return nil, diag.Errorf(diag.Pos{}, "the pass %s always runs", name).WithHint("leave it out of the list")
		case len(chosen) == 1:
			p.Named = append(p.Named, chosen[0])
		}
		p.add(chosen)
	}
	if len(p.ir) == 0 && (!o.OnlyNamed || len(names) == 0) {
		p.ir = frontend.DefaultPasses()
	}
	if len(p.graph) == 0 && !slices.Contains(names, noPasses) {
		p.graph = passes.Default()
	}
	return p, nil
}

func separatesPasses(r rune) bool { return r == ',' || unicode.IsSpace(r) }

func (p Pass) isOptional() bool { return p.Level == IRLevel || p.Level == GraphLevel }

func (p *Pipeline) add(list []Pass) {
	for _, pass := range list {
		if pass.Level == IRLevel {
			p.ir = append(p.ir, pass.ir)
		} else {
			p.graph = append(p.graph, pass.graph)
		}
	}
}
