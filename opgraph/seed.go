// Values that a graph leaves to the seed. Each comes from a stream of its own, keyed by
// a name, so that reordering, adding or removing nodes changes none of the others.

package opgraph

import (
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"cgramap/opgraph/sample"
)

// The lengths of seeded arrays. The first is prime, so that strided addresses visit every element before they meet again.
// The second serves a graph whose addresses stray, since a memory port wraps any address around a power of two.
const (
	seededArrayLength = 4093
	maskedArrayLength = 4096
)

func seededStream(seed uint64, key string) *rand.PCG {
	hash := fnv.New64a()
	hash.Write([]byte(key))
	return rand.NewPCG(seed, hash.Sum64())
}

// seededConstant is small and above 1, so that it neither makes an operation trivial nor shifts a value away.
func seededConstant(seed uint64, key string, t Type) Word {
	const least, choices = 2, 14
	n := least + seededStream(seed, "const "+key).Uint64()%choices
	if t.IsFloat() {
		return t.FromFloat(float64(n) / 8)
	}
	return Word(n)
}

// seeder draws one attempt at a graph's data.
type seeder struct {
	seed     uint64
	attempt  int
	integers []int64 // that the graph compares with
	floats   []float64
}

// fill draws an array or, as one word, a live-in. The first attempt spreads integers over their type. The later ones also try
// values that are all small, all near the constants compared with, or all of any magnitude.
func (s *seeder) fill(words []Word, key string, t Type) {
	const largestSmall, styles, small, near = 1000, 4, 1, 2
	random := rand.New(seededStream(s.seed, key+strings.Repeat("'", s.attempt)))
	style := s.attempt
	if s.attempt >= styles {
		style = random.IntN(styles)
	}
	integers := sample.Integers{Random: random, Bits: t.Bits(), Signed: t.IsSigned(), Landmarks: s.integers}
	floats := sample.Floats{Random: random, Landmarks: s.floats}
	for i := range words {
		n := random.Int64N(2*largestSmall+1) - largestSmall
		switch isMarked := style == 0 && len(s.floats) > 0 && len(words) > 1 && random.IntN(4) == 0; {
		case t.IsFloat() && (style == near || isMarked):
			words[i] = t.FromFloat(floats.Near())
		case t.IsFloat() && style <= small:
			words[i] = t.FromFloat(float64(n) / 100)
		case t.IsFloat():
			words[i] = t.FromFloat(floats.Wide())
		case style == small && t.IsSigned():
			words[i] = t.Wrap(Word(n))
		case style == small:
			words[i] = t.Wrap(Word(max(n, -n)))
		case style == near:
			words[i] = t.Wrap(Word(integers.Near()))
		case style == 0 && len(words) > 1:
			words[i] = t.Wrap(Word(integers.Wide()))
		default:
			words[i] = t.Wrap(Word(integers.AnyMagnitude()))
		}
	}
}

// SeededLaunch returns a launch with every array and live-in that g names. Their contents
// depend on the seed, their names, their types and g's conditions. Arrays lie in the order of their names.
func (g *Graph) SeededLaunch(seed uint64, trips int) Launch {
	l, _ := g.SeededLaunchWith(seed, trips, func(*Launch) error { return nil })
	return l
}

// SeededLaunchWith is SeededLaunch for a caller that replaces some of the contents. The only errors are those of replace.
func (g *Graph) SeededLaunchWith(seed uint64, trips int, replace func(*Launch) error) (best Launch, _ error) {
	fewest := len(g.Nodes) + 1
	for _, length := range []int{seededArrayLength, maskedArrayLength} {
		l := g.seededLaunch(seed, trips, length)
		if err := replace(&l); err != nil {
			return l, err
		}
		l = g.WithLengths(l)
		strays, _ := g.Strays(l) // whoever runs the graph reports an error
		if len(strays) < fewest {
			best, fewest = l, len(strays)
		}
		if fewest == 0 {
			break
		}
	}
	return best, nil
}

func (g *Graph) seededLaunch(seed uint64, trips, length int) Launch {
	arrays, liveIns := typesByName{}, typesByName{}
	for id := range g.Nodes {
		n := &g.Nodes[id]
		if !n.Op.IsPackedAccess() {
			arrays.note(n.Array, n.Type)
		}
		liveIns.note(n.Value.LiveIn, n.Type)
		liveIns.note(n.Offset.LiveIn, I32)
		for _, arg := range n.Args {
			for _, initial := range arg.Init {
				liveIns.note(initial.LiveIn, g.Nodes[arg.Node].ResultType())
			}
		}
	}
	isMixed, words := map[string]bool{}, make([]Word, length)
	for _, n := range g.Nodes {
		if _, isTyped := arrays[n.Array]; n.Op.IsPackedAccess() && !isTyped {
			arrays.note(n.Array, n.Type)
		}
		isMixed[n.Array] = isMixed[n.Array] || n.Type != arrays[n.Array] && !n.Op.IsPackedAccess()
	}
	s := &seeder{seed: seed}
	s.integers, s.floats = g.landmarks()
	return g.bestLaunch(func(attempt int) Launch {
		s.attempt = attempt
		l := Launch{Memory: &Memory{}, LiveIns: map[string]Word{}, Trips: trips}
		for _, name := range slices.Sorted(maps.Keys(arrays)) {
			held := arrays[name]
			if isMixed[name] {
				held = U64
			}
			s.fill(words, "array "+name, arrays[name])
			l.Memory.Elements(l.Memory.AddHeldAs(name, arrays[name], held, length)).SetWords(words)
		}
		for name, t := range liveIns {
			word := []Word{0}
			s.fill(word, "livein "+name, t)
			l.LiveIns[name] = word[0]
		}
		return g.WithLengths(l)
	})
}

// typesByName keeps the widest type in which each name is used, whatever the order of the uses.
type typesByName map[string]Type

func (types typesByName) note(name string, t Type) {
	old, known := types[name]
	if name != "" && (!known || t.Bits() > old.Bits() || (t.Bits() == old.Bits() && t > old)) {
		types[name] = t
	}
}
