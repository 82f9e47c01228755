// This file sorts pragmas: those that change a program's meaning are obeyed or refused, and the rest go to the IR.

package cfront

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/cpp"
	"cgramap/frontend/ir"
)

var (
	packPragma     = regexp.MustCompile(`^pack\((|1|2|4|8|16|push(,[A-Za-z_]\w*)?(,(1|2|4|8|16))?|pop(,[A-Za-z_]\w*)?)\)$`) // the forms that cc obeys
	weakPragma     = regexp.MustCompile(`^weak (\w+)$`)
	refusedPragmas = regexp.MustCompile(`^(pack\b|weak |redefine_extname |scalar_storage_order big|STDC (FLOAT_CONST_DECIMAL64 ON|FENV_ROUND ))`)
)

// pragma is one that stands before the token at.
type pragma struct {
	ir.Pragma
	at int
}

func (p *preparation) pragma(t cpp.Token) {
	switch pack := strings.Replace(strings.ReplaceAll(t.Text, " ", ""), "(0)", "()", 1); {
	case packPragma.MatchString(pack):
		p.packs[len(p.tokens)] += fmt.Sprintf("_Pragma(%q) ", pack)
	case weakPragma.MatchString(t.Text):
		p.weak = append(p.weak, strings.TrimPrefix(t.Text, "weak "))
	case refusedPragmas.MatchString(t.Text):
		panic(unsupported(t.Pos(), "#pragma "+t.Text).WithHint("it would change what the program means, so it cannot be ignored; remove it"))
	case strings.HasPrefix(t.Text, "GCC optimize"):
		checkOptimize(t.Pos(), t.Text)
	default:
		p.pragmas = append(p.pragmas, pragma{ir.Pragma{At: ir.At{Pos: t.Pos()}, Text: t.Text}, len(p.tokens)})
	}
}

// pragmasIn returns those between a block's braces.
func (u *Unit) pragmasIn(block *cc.CompoundStatement) []pragma {
	after := func(brace cc.Token) int {
		i, _ := slices.BinarySearchFunc(u.pragmas, u.indexOf(brace)+1, func(p pragma, at int) int { return p.at - at })
		return i
	}
	return u.pragmas[after(block.Token):after(block.Token2)]
}

// flushPragmas emits the pragmas that stand before a statement, except those that become promises.
func (t *translator) flushPragmas(before cc.Node) {
	_, isLoop := before.(*cc.IterationStatement)
	for ; len(t.pragmas) > 0 && t.pragmas[0].at <= t.indexOf(before); t.pragmas = t.pragmas[1:] {
		if t.takeClaim(t.pragmas[0].Pragma, isLoop) {
			continue
		}
		t.emit(&ir.Pragma{At: t.pragmas[0].At, Text: foldPragma(t.withEnumerators(t.pragmas[0].Text, t.scope))})
	}
}
