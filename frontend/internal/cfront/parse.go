// This file takes a source file through the preprocessor and cc, to a Unit.

package cfront

import (
	"cmp"
	"fmt"
	"io/fs"
	"path/filepath"
	"reflect"
	"slices"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/cpp"
	"cgramap/frontend/internal/cfront/libc"
	"cgramap/frontend/ir"
	"cgramap/internal/diag"
)

// Unit is one parsed source file with its headers.
type Unit struct {
	source
	name           string
	uses           map[string]*cpp.Use
	skippedHeaders []string
	declarations   []*topLevel
	pragmas        []pragma
	packedEnums    map[int]bool     // by the token that opens the list
	attributeWords map[int][]string // the operands of refused attributes, by the token after them
	weak           []string
	assertions     []span
	warnings       []string
	isRespelled    bool

	syntax        *cc.TranslationUnit
	specifiers    map[*cc.Declarator]cc.Node // see specifiersOf
	definitions   []*cc.FunctionDefinition
	defined       map[string]*cc.FunctionDefinition // the first of each name
	globals       map[string]*cc.InitDeclarator     // the fullest declaration of each
	enumerators   map[*cc.Enumerator]*ir.Const
	book          *addressBook
	backwardJumps map[*cc.FunctionDefinition][]span // see isSpanned
	statics       map[*ir.Array]*cc.Declarator      // the leaves of the static locals that have been translated

	supplied []*cc.FunctionDefinition // by the library; they are not among the definitions
	isStored map[string]bool          // the names of those for which a stored module has its own

	skipped           map[string]*skipped // bodies, by function
	dropped           []*skipped          // whole declarations
	statementsSkipped int                 // of main
	blankedInMain     []blankedCode
}

// Options are the preprocessor's.
type Options struct {
	Defines     []string // NAME or NAME=VALUE
	IncludeDirs []string
	SkipHeaders []string // taken as empty
}

// Parse preprocesses, parses and type-checks a file. An error in
// a function or declaration is put off until that is translated, which it may never be.
func Parse(name, text string, o Options) (_ *Unit, err error) {
	standard, _ := fs.Sub(headers, "headers") // the name is valid
	output, err := cpp.Run(name, text, cpp.Options{
		Defines: o.Defines, IncludeDirs: o.IncludeDirs, SkipHeaders: o.SkipHeaders, Standard: standard, HasAttribute: hasAttribute, HasBuiltin: hasBuiltin,
	})
	if err != nil {
		return nil, err
	}
	u := &Unit{source: source{texts: output.Texts, packs: map[int]string{}, spellings: map[int]string{}}, name: filepath.ToSlash(name), uses: output.Uses, packedEnums: map[int]bool{}}
	u.book = shareAddresses(nil, "", true) // an empty one, for the constants that are settled before Translate
	u.attributeWords, u.statics = map[int][]string{}, map[*ir.Array]*cc.Declarator{}
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *diag.Error: // a fault of the whole file
			err = u.explain(cause)
		default:
			panic(cause)
		}
	}()
	cost := measure(output.Tokens)
	u.skipKnownFaults(u.prepare(libc.AddTo(output.Tokens)))
	u.parse(cost)
	return u, nil
}

// skipKnownFaults deals with the faults that show without cc.
func (u *Unit) skipKnownFaults(p *preparation) {
	for _, f := range p.gaps {
		switch d := u.declarationAt(f.at); {
		case d == nil || f.at == d.start:
		case f.at > d.body && d.body > 0: // the body may well parse, and that of main gives the kernel's sizes
			u.note(d, f)
		default:
			p.faults = append(p.faults, f)
		}
	}
	for _, f := range p.faults {
		d := u.declarationAt(f.at)
		if slices.ContainsFunc(u.assertions, func(a span) bool { return a.start <= f.at && f.at < a.end }) {
			u.skipAssertion(f)
			continue
		}
		if isNew := d == nil || d.first == nil || !d.isGone && !d.hasInBody(f.at); isNew && !u.skipAround(f) {
			panic(f.Error)
		}
	}
}

// parse reads the tokens until what is left of them has no fault. Each reading has the given cost.
func (u *Unit) parse(cost int) {
	for reread, faults := 0, 0; ; reread += cost {
		isSpent := reread > mostReread && faults >= leastSkipped
		ast, err := u.translate(len(u.tokens))
		faults++
		if err == nil {
			u.checkTypes(ast)
			u.index(ast)
			if corrected := u.settleConstants(ast); corrected == nil && !u.respell() {
				break
			} else if corrected != nil && isSpent {
				panic(unsupported(u.position(corrected), "a file of this size with so many constants like this one").WithHint("write its value as a number"))
			}
			continue
		}
		f := u.firstFault(err)
		if f.at < 0 && !isSpent {
			reread += cost * u.locate(f, func(end int) bool {
				_, again := u.translate(end)
				return again != nil && again.Error() == err.Error()
			})
		}
		if reread > mostReread/2 { // what is left is better spent on whole functions
			u.statementsSkipped = mostStatementsSkipped
		}
		f = u.rootCause(f)
		if isSpent {
			panic(f.WithHint("%d faults before this one were passed over, which is the limit for a file of this size; move the kernel to a file of its own", faults-1))
		}
		if !u.skipAround(f) {
			panic(f.Error)
		}
	}
	if len(u.dropped) > 0 && len(u.Functions()) == 0 {
		panic(u.dropped[0].fault)
	}
}

// translate parses and type-checks the tokens before end.
func (u *Unit) translate(end int) (_ *cc.AST, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	abi, err := cc.NewABI("linux", "amd64")
	if err != nil {
		return nil, err
	}
	return cc.Translate(&cc.Config{ABI: abi, UnsignedEnums: true, ABILayout: true}, []cc.Source{{Name: sourceName, Value: u.write(end)}})
}

func (u *Unit) index(ast *cc.AST) {
	u.syntax, u.specifiers, u.backwardJumps = ast.TranslationUnit, nil, map[*cc.FunctionDefinition][]span{}
	u.definitions, u.supplied, u.skipped = nil, nil, map[string]*skipped{}
	u.globals, u.defined = map[string]*cc.InitDeclarator{}, map[string]*cc.FunctionDefinition{}
	for list := ast.TranslationUnit; list != nil; list = list.TranslationUnit {
		if definition := list.ExternalDeclaration.FunctionDefinition; definition != nil && u.isSupplied(definition) {
			u.supplied = append(u.supplied, definition)
		} else if definition != nil {
			u.definitions = append(u.definitions, definition)
			u.defined[definition.Declarator.Name()] = cmp.Or(u.defined[definition.Declarator.Name()], definition)
			if d := u.declarationAt(u.indexOf(definition.CompoundStatement)); d != nil && d.first != nil {
				u.skipped[definition.Declarator.Name()] = d.first
			}
		}
		for _, declared := range declarators(list.ExternalDeclaration.Declaration) {
			name := declared.Declarator.Name()
			if earlier := u.globals[name]; earlier == nil || earlier.Initializer == nil && (declared.Initializer != nil || !declared.Declarator.Type().IsIncomplete()) {
				u.globals[name] = declared
			}
		}
	}
}

func declarators(d *cc.Declaration) []*cc.InitDeclarator {
	if d == nil {
		return nil
	}
	if d.Case == cc.DeclarationAuto {
		return []*cc.InitDeclarator{{Declarator: d.Declarator, Initializer: d.Initializer}}
	}
	var all []*cc.InitDeclarator
	for list := d.InitDeclaratorList; list != nil; list = list.InitDeclaratorList {
		all = append(all, list.InitDeclarator)
	}
	return all
}

// IsConst reports whether the unit declares a global of this name as const.
func (u *Unit) IsConst(name string) bool {
	return u.globals[name] != nil && u.isReadOnly(u.globals[name].Declarator)
}

// Reads reports whether the unit reads a macro of Options.Defines, and where it replaces that macro, if it does.
func (u *Unit) Reads(macro string) (isRead bool, replaced diag.Pos) {
	return u.uses[macro].IsRead, u.uses[macro].Replaced
}

// descendants returns the nodes of type N under root.
func descendants[N cc.Node](root cc.Node) []N {
	var found []N
	walk(root, func(node cc.Node) {
		if match, ok := node.(N); ok {
			found = append(found, match)
		}
	})
	return found
}

// walk visits root and the nodes under it. cc has no walker, but its syntax tree is its exported pointer fields.
func walk(root cc.Node, visit func(cc.Node)) {
	for pending := []cc.Node{root}; len(pending) > 0; {
		node := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		visit(node)
		fields := reflect.ValueOf(node).Elem()
		for i := fields.NumField() - 1; i >= 0; i-- {
			field := fields.Field(i)
			if field.Kind() == reflect.Interface {
				field = field.Elem()
			}
			if field.Kind() == reflect.Pointer && !field.IsNil() && field.CanInterface() {
				if child, ok := field.Interface().(cc.Node); ok {
					pending = append(pending, child)
				}
			}
		}
	}
}
