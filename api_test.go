package cgramap

import (
	"cmp"
	"flag"
	"go/types"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/packages"
)

const apiFile = "testdata/api.txt"

var promise = flag.Bool("promise", false, "add the new exported names to "+apiFile)

func TestExportedNamesAreThoseThatWerePromised(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile(apiFile)
	require.NoError(t, err)
	promised, exported := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' }), exportedAPI(t)
	for _, line := range promised {
		assert.True(t, exported[line], "this is gone or has changed, which breaks users' programs: %s", line)
		delete(exported, line)
	}
	added := slices.Sorted(maps.Keys(exported))
	if *promise {
		all := slices.Sorted(slices.Values(append(promised, added...)))
		require.NoError(t, os.WriteFile(apiFile, []byte(strings.Join(all, "\n")+"\n"), 0o666))
		return
	}
	assert.Empty(t, added, "if users need these for good, run: go test . -run Promised -promise")
}

// api is one line for each thing that another module can use.
type api struct {
	lines   map[string]bool
	aliases map[string]string // the public names of internal types
}

func exportedAPI(t *testing.T) map[string]bool {
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes}, "./...")
	require.NoError(t, err)
	a := api{map[string]bool{}, map[string]string{}}
	var objects []types.Object
	for _, p := range loaded {
		require.Empty(t, p.Errors)
		if isInternal(p.Types) || p.Name == "main" {
			continue
		}
		for _, name := range p.Types.Scope().Names() {
			o := p.Types.Scope().Lookup(name)
			if alias, ok := o.(*types.TypeName); ok && alias.Exported() && alias.IsAlias() {
				a.aliases[format(types.Unalias(o.Type()))] = format(o.Type())
			}
			objects = append(objects, o)
		}
	}
	for _, o := range objects {
		a.add(path.Base(o.Pkg().Path())+".", o, "")
	}
	return a.lines
}

func isInternal(p *types.Package) bool {
	return p != nil && strings.Contains(p.Path()+"/", "/internal/")
}

func (a api) add(prefix string, o types.Object, note string) {
	if !o.Exported() {
		return
	}
	name, typ := prefix+o.Name(), o.Type()
	switch o := o.(type) {
	case *types.Const:
		note = "= " + o.Val().ExactString()
	case *types.Func:
		if slices.ContainsFunc(slices.AppendSeq(slices.Collect(o.Signature().Params().Variables()), o.Signature().Results().Variables()), a.isPrivate) {
			return // it is for this module alone
		}
		typ = types.NewSignatureType(nil, nil, nil, unnamed(o.Signature().Params()), unnamed(o.Signature().Results()), o.Signature().Variadic())
	case *types.TypeName:
		a.addMembers(name+".", typ)
		if typ = typ.Underlying(); types.IsInterface(typ) || isStruct(typ) {
			a.lines[name] = true
			return
		}
	}
	public := qualifiedName.ReplaceAllStringFunc(format(typ), func(name string) string { return cmp.Or(a.aliases[name], name) })
	a.lines[strings.TrimSpace(name+" "+public+" "+note)] = true
}

var qualifiedName = regexp.MustCompile(`\w+\.\w+`)

func format(t types.Type) string { return types.TypeString(t, (*types.Package).Name) }

func isStruct(t types.Type) bool {
	_, is := t.(*types.Struct)
	return is
}

func (a api) addMembers(prefix string, t types.Type) {
	if s, ok := t.Underlying().(*types.Struct); ok {
		for i := range s.NumFields() {
			a.add(prefix, s.Field(i), s.Tag(i))
		}
	}
	if !types.IsInterface(t) {
		t = types.NewPointer(t)
	}
	for method := range types.NewMethodSet(t).Methods() {
		if len(method.Index()) == 1 { // an embedded type has lines of its own
			a.add(prefix, method.Obj(), "")
		}
	}
}

func (a api) isPrivate(parameter *types.Var) bool {
	t := types.Unalias(parameter.Type())
	if pointer, ok := t.(*types.Pointer); ok {
		t = pointer.Elem()
	}
	named, ok := t.(*types.Named)
	return ok && isInternal(named.Obj().Pkg()) && a.aliases[format(named)] == ""
}

func unnamed(tuple *types.Tuple) *types.Tuple {
	var vars []*types.Var
	for v := range tuple.Variables() {
		vars = append(vars, types.NewParam(0, nil, "", v.Type()))
	}
	return types.NewTuple(vars...)
}
