// This file is a kernel's data sets: its arguments, some of which overlap or are left for cgramap to generate.

package gen

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// row describes a parameter that is one row of the usual extent, and so may point into another of its type.
type row struct {
	scalar
	isRestrict, isDeclared bool
}

func (k *kernel) data(set int) string {
	d := dice{rand.New(rand.NewPCG(k.dataSeed, uint64(set)))}
	parameters := slices.DeleteFunc(k.used(), func(d declaration) bool { return d.data == nil })
	values := map[string]string{}
	for _, p := range parameters {
		values[p.names[0]] = p.data[set]
	}
	if d.chance(20) {
		for _, p := range parameters {
			if p.row != nil && p.row.isDeclared {
				delete(values, p.names[0])
			}
		}
	}
	if d.chance(50) && !strings.Contains(k.body.String(), "memcpy") { // which overlap makes undefined
		k.overlap(d, parameters, values)
	}
	var entries []string
	for _, p := range parameters {
		if value, isGiven := values[p.names[0]]; isGiven {
			entries = append(entries, fmt.Sprintf("%q: %s", p.names[0], value))
		}
	}
	return "{" + strings.Join(entries, ",\n ") + "}\n"
}

// overlap points rows into the first of their type: a global's if there is one, and else a parameter's, which then gets room for them.
func (k *kernel) overlap(d dice, parameters []declaration, values map[string]string) {
	owners := map[scalar]declaration{}
	for _, global := range k.used() {
		if global.data == nil && global.row != nil && strings.Contains(k.body.String(), global.names[0]+"[") {
			owners[global.row.scalar] = global
		}
	}
	d.Shuffle(len(parameters), func(i, j int) { parameters[i], parameters[j] = parameters[j], parameters[i] })
	for _, p := range parameters {
		if p.row == nil || p.row.isRestrict {
			continue
		}
		switch owner, hasOwner := owners[p.row.scalar]; {
		case !hasOwner:
			owners[p.row.scalar] = p
		case owner.data == nil:
			values[p.names[0]] = fmt.Sprintf(`"&%s[0]"`, owner.names[0])
		default:
			values[owner.names[0]] = d.datum(p.row.scalar, 2*extent)
			values[p.names[0]] = fmt.Sprintf(`"&%s[%d]"`, owner.names[0], pick(d, 0, 0, 1, 1, 2, 3, maxSize, extent))
		}
	}
}
