package graphtest

import (
	"flag"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cgramap/opgraph"
)

// Main fixes the seed of the property tests. The command line's -rapid flags still override these.
func Main(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "200", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// Families are narrow enough that each pass's patterns turn up often.
var Families = map[string]Options{
	"everything": {MaxOps: 20},
	"counters":   {Opcodes: opcodes("add add add sub mul shl phi cast load store"), Types: types("i32 u8 i64"), MaxDistance: 1},
	"copies":     {Opcodes: opcodes("phi phi mov cast cast fpcast fneg add and lshr shl select input output")},
	"conditions": {Opcodes: opcodes("select select eq ne slt ule xor and or br exit output"), Types: types("i32 u8 i8 u64"), MaxOps: 8},
	"cycles":     {Opcodes: opcodes("add sub xor smin smax umax select select phi input"), Types: types("i32 u16"), MaxOps: 6, MaxDistance: 1},
	"memory":     {Opcodes: opcodes("load load store mul and sub select mov phi"), Types: types("i32")},
}

func opcodes(names string) []opgraph.Opcode { return parseAll(names, opgraph.ParseOpcode) }
func types(names string) []opgraph.Type     { return parseAll(names, opgraph.ParseType) }

func parseAll[T any](names string, parse func(string) (T, bool)) (all []T) {
	for name := range strings.FieldsSeq(names) {
		item, known := parse(name)
		if !known {
			panic("unknown name " + name)
		}
		all = append(all, item)
	}
	return all
}

// ForRandomGraphs checks a property on graphs of each family.
func ForRandomGraphs(t *testing.T, property func(*rapid.T, Case)) {
	for _, name := range slices.Sorted(maps.Keys(Families)) {
		cases := Cases(Families[name])
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) { property(t, cases.Draw(t, "case")) }))
	}
}
