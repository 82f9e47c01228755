package frontend

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"cgramap/frontend/data"
	"cgramap/frontend/data/inputs"
	"cgramap/frontend/interp"
	"cgramap/internal/files/textfile"
	"cgramap/opgraph"
)

// Data is a value for each parameter and global of a kernel and, after a run, its result.
type Data struct {
	// Notes names the headers that were not found, and the values and sizes that nothing decided, each with the flag that gives it.
	Notes     []string
	set       *data.Set
	madeFor   *Kernel
	generated []string // globals
}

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
func (k *Kernel) Inputs(ctx context.Context, seed uint64, given Given) (*Data, error) {
	if err := k.checkComplete(); err != nil {
		return nil, err
	}
	if given.MaxSteps < 0 {
		return nil, fmt.Errorf("--max-steps is %d, and must be positive", given.MaxSteps)
	}
	values := &data.Given{Leaves: data.Interface(k.program), Values: map[string]data.Value{}}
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
	overridden := values.TakePassed(k.program.Kernel())
	set, notes, err := inputs.Generate(ctx, k.program, values, seed, cmp.Or(given.MaxSteps, DefaultMaxSteps))
	if err != nil {
		return nil, k.quote(err)
	}
	set.MaxSteps = given.MaxSteps
	return &Data{Notes: slices.Concat(k.Warnings(), k.undefinedConstants(values), overridden, notes), set: set, madeFor: k, generated: k.generatedGlobals(values)}, nil
}

// Clone returns a copy for another run.
func (d *Data) Clone() *Data {
	return &Data{Notes: d.Notes, set: d.set.Clone(), madeFor: d.madeFor, generated: d.generated}
}

// JSON returns every array parameter, every written global and the result, as one object.
func (d *Data) JSON() []byte { return d.set.JSON() }

// Difference is an element in which two runs disagree.
type Difference struct {
	Element   string // as C writes it: a[2][3], p[1].pos.x or return
	Got, Want string
}

// Difference compares d, bit for bit, with data from the same inputs. It returns the first difference, or nil.
func (d *Data) Difference(want *Data) *Difference {
	if element, got, wanted, differs := d.set.Difference(want.set); differs {
		return &Difference{element, got, wanted}
	}
	return nil
}

// Doubts returns the reasons why agreeing with d, the results of a run
// on inputs, would show little: they are all NaN, or the run changed nothing.
func (d *Data) Doubts(inputs *Data) []string { return d.set.Doubts(inputs.set) }

// Role says how a variable reaches the kernel.
type Role = data.Role

// The roles.
const (
	Argument      = data.Argument
	ArrayArgument = data.ArrayArgument
	Global        = data.Global
	Result        = data.Result
)

// Leaf is a scalar or an array of scalars: a whole variable, or one leaf field of a struct.
type Leaf struct {
	Path    string // such as p.pos.x
	Role    Role
	Type    opgraph.Type
	Extents []int
	// Depths says, for each extent, how many fields of the path precede its subscript in C.
	Depths []int
	Const  bool
	// Address, such as &src[1], is set if the leaf lies behind a pointer into another.
	Address string
	Words   []opgraph.Word // a copy, in row-major order
}

// Leaves lists the parameters in order, then the globals, then the result.
func (d *Data) Leaves() []Leaf {
	leaves := make([]Leaf, len(d.set.Leaves))
	for i, leaf := range d.set.Leaves {
		leaves[i] = Leaf{Path: leaf.Name, Role: leaf.Role, Type: leaf.Scalar, Const: leaf.ReadOnly}
		leaves[i].Extents = append(leaves[i].Extents, leaf.Extents...)
		leaves[i].Words = append(leaves[i].Words, d.set.Words(&leaf)...)
		if leaf.View != nil {
			leaves[i].Address = d.set.Address(&leaf)
		}
		for _, dim := range leaf.Dims {
			leaves[i].Depths = append(leaves[i].Depths, dim.Fields)
		}
	}
	return leaves
}
