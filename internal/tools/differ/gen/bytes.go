// This file is memory seen as bytes: unions, bit-fields, packed structs, copies between types, and the functions of string.h.

package gen

import "fmt"

var (
	byteType = scalar{name: "unsigned char", bits: 8}
	halfType = scalar{name: "short", bits: 16, signed: true}
)

// takesAnyBytes reports whether every pattern of bits is one value of the place's type, and each value has one pattern.
func takesAnyBytes(p place) bool { return !p.floating && p.bits > 1 }

// localUnion declares one whose members fill the same four bytes, and puts them in scope.
func (g *generator) localUnion() *tree {
	u := g.name("u")
	t := stmt("union { int whole; unsigned char bytes[4]; struct { short low, high; }; } "+u+" = {@};", g.integer(1))
	g.places = append(g.places, place{scalar: intType, format: u + ".whole"}, place{scalar: byteType, format: u + ".bytes"}.array(4),
		place{scalar: halfType, format: u + pick(g.dice, ".low", ".high")})
	return t
}

// bitFields changes some, and then reads one, or the bytes that they lie in. The union's first member gives its padding a value.
func (g *generator) bitFields() *tree {
	target, found := g.find(writable)
	if !found {
		return nil
	}
	b, members := g.name("b"), ""
	for _, name := range []string{"p", "q", "r"} {
		t := pick(g.dice, intType, scalar{name: "unsigned", bits: 32}, halfType, byteType)
		members += fmt.Sprintf("%s %s : %d; ", t.name, name, g.between(1, t.bits))
	}
	field := func() string { return b + pick(g.dice, ".p", ".q", ".r") }
	var changes []*tree
	for range g.between(1, 3) {
		changes = append(changes, stmt(field()+pick(g.dice, " = ", " = ", " += ", " ^= ")+"@;", g.integer(1)))
	}
	read := pick(g.dice, field(), "++"+field(), "("+field()+" = 77)", field()+" - "+field()+" < 0", b+".words[0]", b+".words[1]")
	return stmt(fmt.Sprintf("{\nunion { unsigned words[3]; struct %s{ %s}; } %s = {{@, @}};\n@@ = %s;\n}", pick(g.dice, "", "", "__attribute__((packed)) "), members, b, read),
		g.integer(0), g.integer(0), join(changes), g.element(target))
}

// byteStore writes a few bytes anywhere among the first 12 of a row.
func (g *generator) byteStore() *tree {
	row, _ := g.vector(func(p place) bool { return writable(p) && takesAnyBytes(p) })
	if row == nil {
		return nil
	}
	switch t := pick(g.dice, intType, halfType); g.IntN(4) {
	case 0:
		return stmt("((unsigned char *)@)[@] "+pick(g.dice, "=", "^=")+" @;", row, g.subscript(extent), g.integer(1))
	case 1:
		return stmt("memset((char *)@ + @, @, @);", row, g.subscript(4), g.integerLeaf(), text(g.size().text))
	case 2:
		return stmt("((struct __attribute__((packed, may_alias)) { char tag; "+t.name+" value; } *)@)[@].value = @;", row, g.subscript(2), g.integer(1))
	default:
		return stmt("memcpy((char *)@ + @, &("+t.name+"){@}, sizeof("+t.name+"));", row, g.subscript(8), g.integer(1))
	}
}

// fromBytes returns an integer that is read as another type than it was written, or that a function of string.h gives.
func (g *generator) fromBytes(depth int) *tree {
	row, _ := g.vector(takesAnyBytes)
	other, _ := g.vector(takesAnyBytes)
	kept := g.name("x")
	word := func() *tree { return text("(char[5]){@ & 3, 2, @}", g.integer(depth-1), g.integerLeaf()) }
	return g.choose(
		form{when(row != nil, 3), func() *tree {
			return intExpr("((const "+pick(g.dice, "char", "byte")+" *)@)[@]", row, g.subscript(extent))
		}},
		form{when(row != nil, 3), func() *tree {
			return intExpr(fmt.Sprintf("({ %s %s; memcpy(&%[2]s, (const char *)@ + @, sizeof %[2]s); %[2]s; })", pick(g.dice, intType, halfType).name, kept), row, g.subscript(8))
		}},
		form{when(g.Float, 3), func() *tree { // a NaN's bits are not specified
			return intExpr(fmt.Sprintf("({ union { float f; int i; } %s = {@}; isnan(%[1]s.f) ? 0 : %[1]s.i; })", kept), g.floating(depth-1))
		}},
		form{when(row != nil, 1), func() *tree {
			return intExpr("(memcmp(@, @, "+g.size().text+") "+pick(g.dice, "<", "==", ">")+" 0)", row, other)
		}},
		form{1, func() *tree {
			return intExpr(pick(g.dice, "((int)strlen(@))", `((int)strspn(@, "\1\2"))`, "(!strchr(@, 3))"), word())
		}},
		form{1, func() *tree {
			return intExpr(pick(g.dice, "(strcmp(@, @) < 0)", "(strncmp(@, @, 2) == 0)", "(strstr(@, @) != 0)"), word(), word())
		}},
		form{1, func() *tree {
			return intExpr(fmt.Sprintf("({ char %s[8] = {0}; strcat(strcpy(%[1]s, @), @); %[1]s[@]; })", kept), word(), word(), g.subscript(8))
		}},
	)
}
