// This file carries pointers in memory to and from the harness. On the way in, a pointer's word holds the number of a variable in
// its high half, and a distance in bytes in its low half. On the way out it is the address itself, and the variables' own follow the values.

package native

import (
	"fmt"
	"slices"

	"cgramap/frontend/data"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// elsewhere is the word of a pointer into no variable of the data.
const elsewhere = ^opgraph.Word(0)

// variables returns the first leaf of each one that has elements of its own. Their numbers start at 1, so that null is 0.
func variables(set *data.Set) (firsts []*data.Leaf) {
	for leaf := range owners(set) {
		if len(firsts) == 0 || firsts[len(firsts)-1].Root() != leaf.Root() {
			firsts = append(firsts, leaf)
		}
	}
	return firsts
}

func numberOf(firsts []*data.Leaf, root string) int {
	return slices.IndexFunc(firsts, func(l *data.Leaf) bool { return l.Root() == root }) + 1
}

// portable returns the words of a set in the order of [owners], with its pointers as the harness takes them.
func portable(set *data.Set) (words []opgraph.Word) {
	firsts := variables(set)
	for leaf := range owners(set) {
		start := len(words)
		if words = append(words, set.Words(leaf)...); !leaf.HoldsAddresses() {
			continue
		}
		for i, word := range words[start:] {
			if spot, isNamed := set.SpotOf(ir.AddressOf(word)); isNamed {
				words[start+i] = opgraph.Word(numberOf(firsts, spot.Root()))<<32 + opgraph.Word(spot.Bytes())
			} else if word != 0 {
				words[start+i] = elsewhere
			}
		}
	}
	return words
}

// outcome is what a build leaves.
type outcome struct {
	words  []opgraph.Word // in the order of [owners]
	bounds []opgraph.Word // the start and the size of each variable
}

// addressOf returns the build's address for a portable pointer.
func (o outcome) addressOf(pointer opgraph.Word) opgraph.Word {
	number := (pointer + 1<<31) >> 32
	if pointer == 0 || pointer == elsewhere {
		return pointer
	}
	return o.bounds[2*number-2] + pointer - number<<32
}

// portableOf is the inverse of addressOf. An address that ends one variable and starts another is taken as the start.
func (o outcome) portableOf(address opgraph.Word) opgraph.Word {
	if address == 0 {
		return 0
	}
	for beyond := range opgraph.Word(2) {
		for i := 0; i < len(o.bounds); i += 2 {
			if distance := address - o.bounds[i]; distance < o.bounds[i+1]+beyond {
				return opgraph.Word(i/2+1)<<32 + distance
			}
		}
	}
	return elsewhere
}

// mayBeElsewhere reports whether an address lies in no variable of the data. Another object may start where one of those ends.
func (o outcome) mayBeElsewhere(address opgraph.Word) bool {
	for i := 0; i < len(o.bounds); i += 2 {
		if address-o.bounds[i] < o.bounds[i+1] {
			return false
		}
	}
	return address != 0
}

// portable is the function of that name, for a build that was given set.
func (o outcome) portable(set *data.Set) []opgraph.Word {
	words, start := slices.Clone(o.words), 0
	for leaf := range owners(set) {
		end := start + set.Elements(leaf).Len()
		for at := start; at < end && leaf.HoldsAddresses(); at++ {
			words[at] = o.portableOf(words[at])
		}
		start = end
	}
	return words
}

// describePointer returns a portable pointer for a message.
func describePointer(set *data.Set, pointer opgraph.Word) string {
	switch number := (pointer + 1<<31) >> 32; pointer {
	case 0:
		return "null"
	case elsewhere:
		return "an address outside the data"
	default:
		return fmt.Sprintf("the address of byte %d of %s", int32(pointer), variables(set)[number-1].Root())
	}
}
