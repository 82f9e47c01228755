// This file reads the pragmas by which other compilers are told that a loop's iterations are independent, and gives the loop their promises.

package cfront

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"modernc.org/cc/v4"

	"cgramap/frontend/ir"
	"cgramap/frontend/ir/fieldpath"
	"cgramap/internal/diag"
)

var (
	vectorPragma     = regexp.MustCompile(`^((GCC )?ivdep$|omp ([a-z]+ )*simd\b)`)
	notOfALoop       = regexp.MustCompile(`^omp (declare|ordered) `)
	ompClause        = regexp.MustCompile(`(\w+) ?\(((?:[^()]|\([^()]*\))*)\)`)
	dependencePragma = regexp.MustCompile(`(?i)^HLS dependence\b(.*)`)
	hlsOption        = regexp.MustCompile(`(\w+)(?: ?= ?((?:\([^=]*\)|[^ ])+))?`)
	subscriptsInList = regexp.MustCompile(`\[[^\]]*\]`)
)

// claim is a promise whose loop is still being translated.
type claim struct {
	ir.Promise
	only, except []*cc.Declarator // if it names any, it is about only those
	member       string           // of a struct among only, if it names one
	depth        int              // of the loops that omp simd collapses; the innermost gets the promise
}

// loopClaims are those of one loop.
type loopClaims struct {
	claims []claim
	outer  *loopClaims
}

// takeClaim notes a pragma that makes a promise, and reports whether it is of that sort. One of HLS is about the loop around it,
// if there is one. The others, and one of HLS outside all loops, are about the statement below them, which must be a loop.
func (t *translator) takeClaim(p ir.Pragma, isAboveLoop bool) bool {
	c := claim{Promise: ir.Promise{At: p.At, Kinds: []ir.DependenceKind{ir.ReadAfterWrite, ir.WriteAfterRead, ir.WriteAfterWrite}}}
	switch hls := dependencePragma.FindStringSubmatch(p.Text); {
	case hls != nil && (t.claims != nil || isAboveLoop):
		if !t.readDependence(&c, p, hls[1]) {
			return false
		}
		if t.claims != nil {
			t.claims.claims = append(t.claims.claims, c)
			return true
		}
	case isAboveLoop && vectorPragma.MatchString(p.Text) && !notOfALoop.MatchString(p.Text):
		t.readClauses(&c, p)
	default:
		return false
	}
	t.nextClaims = append(t.nextClaims, c)
	return true
}

// readClauses reads those of omp simd.
func (t *translator) readClauses(c *claim, p ir.Pragma) {
	for _, clause := range ompClause.FindAllStringSubmatch(p.Text, -1) {
		switch name, argument := clause[1], clause[2]; name {
		case "safelen":
			c.Within = t.positive(p, name, argument)
		case "collapse":
			c.depth = t.positive(p, name, argument)
		case "private", "firstprivate", "lastprivate", "reduction", "linear": // of which each iteration would have a copy
			for _, variable := range identifier.FindAllString(subscriptsInList.ReplaceAllString(argument, ""), -1) {
				if d := t.declared(variable); d != nil && !cc.IsArithmeticType(d.Type()) {
					c.except = append(c.except, d)
				}
			}
		}
	}
}

// readDependence reads the options of HLS DEPENDENCE, with or without their keys. It reports whether they promise anything.
func (t *translator) readDependence(c *claim, p ir.Pragma, options string) bool {
	isCarried, isDependent := true, false
	for _, option := range hlsOption.FindAllStringSubmatch(options, -1) {
		key, word := strings.ToLower(option[1]), strings.ToLower(cmp.Or(option[2], option[1]))
		switch kind := slices.Index(ir.DependenceKinds, word); {
		case key == "variable":
			d := t.declared(identifier.FindString(option[2]))
			if d == nil {
				panic(diag.Errorf(p.Pos, "#pragma %s: no variable %s is declared here", p.Text, option[2]).WithHint("name an array or a pointer"))
			}
			c.only = append(c.only, d)
			if names := identifier.FindAllString(option[2], -1); len(names) > 1 {
				c.member = names[len(names)-1]
			}
		case key == "distance":
			c.Within = t.positive(p, key, option[2])
		case kind >= 0:
			c.Kinds = []ir.DependenceKind{ir.DependenceKind(kind)}
		case word == "inter", word == "intra":
			isCarried = word == "inter"
		case word == "true", word == "1", word == "false", word == "0": // stdbool.h makes numbers of them
			isDependent = word == "true" || word == "1"
		case word != "array" && word != "pointer":
			panic(diag.Errorf(p.Pos, "#pragma %s: there is no option %s", p.Text, option[0]).WithHint("write it as HLS DEPENDENCE variable=a inter false"))
		}
	}
	if !isDependent {
		c.Within = 0
	}
	return isCarried && (!isDependent || c.Within > 0)
}

func (t *translator) positive(p ir.Pragma, name, expression string) int {
	_, expression, _ = strings.Cut(t.withEnumerators("unroll "+expression, t.scope), " ")
	n, ok := Integer(expression)
	if !ok || n < 1 {
		panic(diag.Errorf(p.Pos, "#pragma %s: %s is not a positive constant", p.Text, name).WithHint("give it one, or leave it out"))
	}
	return int(min(n, ir.Never))
}

// declared returns the variable that a name means here, or nil.
func (t *translator) declared(name string) *cc.Declarator {
	for scope := t.scope; scope != nil; scope = scope.Parent {
		for _, node := range scope.Nodes[name] {
			if d, ok := node.(*cc.Declarator); ok && isVariable(d) {
				return d
			}
		}
	}
	return nil
}

func isVariable(d *cc.Declarator) bool { return !d.IsTypename() && d.Type().Kind() != cc.Function }

// arraysOf returns the arrays made so far that hold some variables or, for pointers, what they may point to.
func (t *translator) arraysOf(variables []*cc.Declarator) (arrays []*ir.Array) {
	for _, d := range variables {
		root := t.plan.rootOf(d)
		if t.locals[root] == nil {
			continue
		}
		targets := []target{{root: root}}
		for _, c := range t.locals[root].cells {
			if c != nil {
				targets = append(targets, c.targets...)
			}
		}
		for _, g := range targets {
			if o := t.locals[g.root]; o != nil {
				arrays = slices.AppendSeq(arrays, maps.Values(o.arrays))
			}
		}
	}
	return arrays
}

// variablesIn returns those of a scope within a function, and of the scopes around it there.
func variablesIn(scope *cc.Scope) (variables []*cc.Declarator) {
	for ; scope != nil && scope.Parent != nil; scope = scope.Parent {
		for _, nodes := range scope.Nodes {
			for _, node := range nodes {
				if d, ok := node.(*cc.Declarator); ok && isVariable(d) {
					variables = append(variables, d)
				}
			}
		}
	}
	return variables
}

// openClaims starts a loop's claims, with those above it. Its result ends them, and gives the loop its promises.
// They leave out the locals that are not declared around the loop: each iteration has its own in C, but all share one in the IR.
func (t *translator) openClaims(loop *ir.Loop, above []claim) (end func()) {
	own := &loopClaims{above, t.claims}
	if own.outer != nil {
		for _, c := range own.outer.claims {
			if c.depth--; c.depth > 0 {
				own.claims = append(own.claims, c)
			}
		}
	}
	t.claims = own
	scope := t.scope
	return func() {
		t.claims = own.outer
		for _, c := range own.claims {
			if c.depth > 1 {
				continue
			}
			outside, only, except := t.arraysOf(variablesIn(scope)), t.arraysOf(c.only), t.arraysOf(c.except)
			isOther := func(a *ir.Array) bool { return !slices.Contains(fieldpath.Of(a.Name)[1:], c.member) }
			if members := slices.DeleteFunc(slices.Clone(only), isOther); len(members) > 0 {
				only = members
			}
			c.Arrays = slices.DeleteFunc(ir.Block{loop}.Arrays(), func(a *ir.Array) bool {
				isInner := a.Storage == ir.Local && !slices.Contains(outside, a)
				return isInner || len(a.Dims) == 0 || slices.Contains(except, a) || c.only != nil && !slices.Contains(only, a)
			})
			c.Globals = c.only == nil && c.except == nil && ir.Has[*ir.Call](ir.Block{loop})
			loop.Promises = append(loop.Promises, &c.Promise)
		}
	}
}
