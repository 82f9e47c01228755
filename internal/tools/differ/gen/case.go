package gen

import "math/rand/v2"

// Features is what a kernel may use, or a machine has, beyond 32-bit integer arithmetic.
type Features struct {
	Wide, Float, Division bool
	Pairs                 bool // integers of 64 bits outside memory, which any machine can compute with
	Packed                bool // packed loads and stores, and dot products
}

// Pair is a kernel with its data, and a machine.
type Pair struct {
	// Equipped says that the machine has the floating point and the wide memory that the kernel may use.
	Equipped bool
	kernel   *kernel
	machine  *tree
}

// FirstOpenEdge is the first of the seeds whose machines are OpenEdgeCGRAs.
const FirstOpenEdge uint64 = 1e18

// PackedEvery divides the seeds whose machines have packed words, unless they are built-in ones.
const PackedEvery = 5

// New returns the seed's pair. Most machines have the features that their kernels use.
func New(seed uint64) *Pair {
	d := dice{rand.New(rand.NewPCG(seed, 0))}
	if seed >= FirstOpenEdge {
		return &Pair{Equipped: true, kernel: newKernel(d, Features{Wide: d.chance(25), Division: d.chance(35)}), machine: newOpenEdge(d)}
	}
	all := Features{Wide: true, Float: true, Division: true}
	uses := pick(d, all, all, all, Features{Wide: true, Division: true}, Features{Division: true}, Features{}, Features{Float: true, Division: true},
		Features{Pairs: true})
	has := uses
	switch {
	case !uses.Wide && !uses.Float && d.chance(40): // these lack some of the operations on 32 bits
		return &Pair{Equipped: true, kernel: newKernel(d, uses), machine: builtInMachine(pick(d, "adres", "hycube", "edge"))}
	case d.chance(15):
		return &Pair{Equipped: true, kernel: newKernel(d, uses), machine: builtInMachine(pick(d, "4x4", "4x4", "4x4", "torus", "8x8", "banked", "multicycle", "generators"))}
	}
	if d.chance(25) {
		has = all
	} else if d.chance(4) {
		has = Features{Wide: d.chance(50), Float: d.chance(50), Division: d.chance(50)}
	}
	has.Division = has.Division && d.chance(85)
	equipped := (has.Wide || !uses.Wide) && (has.Float || !uses.Float)
	uses.Packed = seed%PackedEvery == 0
	has.Packed = uses.Packed
	return &Pair{Equipped: equipped, kernel: newKernel(d, uses), machine: newMachine(d, has)}
}

// Sources returns the file that defines the function kernel, and then any other that it needs.
func (p *Pair) Sources() []string { return p.kernel.sources() }

// DataSets is the number of data sets that a kernel has.
const DataSets = 2

// Data returns the kernel's arguments as JSON.
func (p *Pair) Data(set int) string { return p.kernel.data(set) }

// Machine returns the machine's TOML.
func (p *Pair) Machine() string { return p.machine.String() }

// Shrink makes the pair as small as it can while holds stays true. A smaller pair may use a name that it no longer declares.
func (p *Pair) Shrink(holds func() bool) {
	for changed := true; changed; {
		changed = p.kernel.body.shrink(holds)
		for _, d := range p.kernel.used() {
			changed = d.text.shrink(holds) || changed
		}
		changed = p.machine.shrink(holds) || changed
	}
}
