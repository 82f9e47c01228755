package frontend

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"cgramap/frontend/data"
	"cgramap/frontend/data/inputs"
	"cgramap/frontend/internal/cfront"
	"cgramap/frontend/interp"
	"cgramap/internal/diag"
	"cgramap/internal/files/textfile"
)

// Given is the inputs that the user chooses. Each kind overrides those before it.
type Given struct {
	JSON   []Source // objects keyed by parameter or global name
	NumPy  []NumPy
	Values []string // NAME=VALUE, for scalars
	// MaxSteps bounds each CPU run on these inputs, so that a kernel that never ends is stopped. A step is an
	// operation, an access to memory or a statement. 0 means [DefaultMaxSteps].
	MaxSteps int64
}

// DefaultMaxSteps is the limit on a CPU run, unless [Given] sets another.
const DefaultMaxSteps = interp.DefaultStepLimit

// NumPy is the contents of a .npy file, for one parameter, global or leaf field.
type NumPy struct {
	Path     string // such as a or p.pos.x
	File     string
	Contents []byte
}

// Inputs returns the given inputs, with the rest made from the seed such that subscripts stay in range.
func (k *Kernel) Inputs(ctx context.Context, seed uint64, given Given) (*data.Set, error) {
	if err := k.checkComplete(); err != nil {
		return nil, err
	}
	if given.MaxSteps < 0 {
		return nil, fmt.Errorf("%s is %d, and must be positive", diag.MaxSteps, given.MaxSteps)
	}
	values := data.NewGiven(k.program)
	for _, file := range given.JSON {
		if err := values.JSON(file.Name, textfile.Of(file.Text)); err != nil {
			return nil, err
		}
	}
	for _, file := range given.NumPy {
		if err := values.NumPy(file.Path, file.File, file.Contents); err != nil {
			return nil, err
		}
	}
	for _, setting := range given.Values {
		if err := values.Argument(setting); err != nil {
			return nil, err
		}
	}
	if err := values.Complete(k.program.Kernel()); err != nil {
		return nil, err
	}
	set, notes, err := inputs.Generate(ctx, k.program, values, seed, cmp.Or(given.MaxSteps, DefaultMaxSteps))
	if err != nil {
		return nil, k.quote(err)
	}
	set.MaxSteps, set.MadeFor, set.GeneratedGlobals = given.MaxSteps, k.program, k.generatedGlobals(values)
	set.Notes = slices.Concat(k.Warnings(), k.undefinedConstants(values), values.Notes, notes)
	return set, nil
}

func (k *Kernel) generatedGlobals(given *data.Given) (names []string) {
	for _, leaf := range given.Leaves {
		if _, isGiven := given.Values[leaf.Name]; leaf.Role == data.Global && !isGiven && inputs.IsOpenToChoice(k.program, &leaf) {
			names = append(names, leaf.Name)
		}
	}
	return names
}

// undefinedConstants names the const globals that get generated values, which the real program cannot have.
func (k *Kernel) undefinedConstants(given *data.Given) (warnings []string) {
	for _, leaf := range given.Leaves {
		_, isGiven := given.Values[leaf.Name]
		if leaf.Role == data.Global && leaf.Init == nil && !isGiven && slices.ContainsFunc(k.units, func(u *cfront.Unit) bool { return u.IsConst(leaf.Root()) }) {
			warnings = append(warnings, fmt.Sprintf("%s is const and no file defines its values, so they are generated; name the file that does, or give them with %s", leaf.Root(), diag.Data))
		}
	}
	return slices.Compact(warnings) // a struct has several leaves
}
