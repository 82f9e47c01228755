package cgramap

import (
	"cmp"
	"go/types"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/packages"
)

// promisedPackages are those that the manual shows.
var promisedPackages = []string{".", "./frontend", "./frontend/edit", "./mapper", "./opgraph", "./arch", "./archs", "./sweep", "./report"}

// promised returns the lines of testdata/api.txt: a name, and its type unless it is a struct or an interface.
func promised(t *testing.T) []string {
	return strings.FieldsFunc(contentsOf(t, "testdata/api.txt"), func(r rune) bool { return r == '\n' || r == '\r' })
}

func TestPromisedNamesKeepTheirTypes(t *testing.T) {
	t.Parallel()
	exported := exportedAPI(t)
	for _, line := range promised(t) {
		assert.True(t, exported[line], "this is gone or has changed, which breaks users' programs: %s", line)
	}
}

var (
	shownName   = regexp.MustCompile(`\b(cgramap|frontend|edit|mapper|opgraph|arch|archs|sweep|report)\.[A-Z]\w*`)
	exampleLink = regexp.MustCompile(`\]\(([\w./]+_test\.go)\)`)
)

func TestNamesThatTheGuideShowsArePromised(t *testing.T) {
	t.Parallel()
	names := map[string]bool{}
	for _, line := range promised(t) {
		name, _, _ := strings.Cut(line, " ")
		names[name] = true
		names[strings.Replace(name, "cgramap.Report.", "report.", 1)] = true // programs call their Report report
	}
	require.NoError(t, filepath.WalkDir("docs", func(page string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "dev" {
			return fs.SkipDir
		} else if err != nil || filepath.Ext(page) != ".md" {
			return err
		}
		text, err := os.ReadFile(page)
		shown := string(text)
		for _, link := range exampleLink.FindAllStringSubmatch(shown, -1) {
			shown += contentsOf(t, filepath.Join(filepath.Dir(page), link[1]))
		}
		for _, name := range shownName.FindAllString(shown, -1) {
			assert.True(t, names[name], "%s shows %s, so testdata/api.txt must list it", page, name)
		}
		return err
	}))
}

// api is one line for each thing that another module can use.
type api struct {
	lines   map[string]bool
	aliases map[string]string // the public names of other packages' types
}

func exportedAPI(t *testing.T) map[string]bool {
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes}, slices.Concat(promisedPackages, []string{"./sim"})...)
	require.NoError(t, err)
	a := api{map[string]bool{}, map[string]string{}}
	var objects []types.Object
	for _, p := range loaded {
		require.Empty(t, p.Errors)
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

func (a api) add(prefix string, o types.Object, tag string) {
	if !o.Exported() {
		return
	}
	name, typ := prefix+o.Name(), o.Type()
	switch o := o.(type) {
	case *types.Func:
		typ = types.NewSignatureType(nil, nil, nil, unnamed(o.Signature().Params()), unnamed(o.Signature().Results()), o.Signature().Variadic())
	case *types.TypeName:
		a.addMembers(name+".", typ)
		typ = typ.Underlying()
		if _, isStruct := typ.(*types.Struct); isStruct || types.IsInterface(typ) {
			a.lines[name] = true
			return
		}
	}
	public := qualifiedName.ReplaceAllStringFunc(format(typ), func(name string) string { return cmp.Or(a.aliases[name], name) })
	a.lines[strings.TrimSpace(name+" "+public+" "+tag)] = true
}

var qualifiedName = regexp.MustCompile(`\w+\.\w+`)

func format(t types.Type) string { return types.TypeString(t, (*types.Package).Name) }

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

func unnamed(tuple *types.Tuple) *types.Tuple {
	var vars []*types.Var
	for v := range tuple.Variables() {
		vars = append(vars, types.NewParam(0, nil, "", v.Type()))
	}
	return types.NewTuple(vars...)
}
