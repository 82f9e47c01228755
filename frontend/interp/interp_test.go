package interp_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/frontend/interp"
	"cgramap/frontend/ir"
	"cgramap/internal/testkit/filetest"
	"cgramap/opgraph"
)

// stateOf reads settings such as n=3 and b=a+1 from a comment on the first line.
func stateOf(t *testing.T, kernel *ir.Func, input string) interp.State {
	header, _, _ := strings.Cut(input, "\n")
	given := map[string]string{}
	for setting := range strings.FieldsSeq(header) {
		name, value, _ := strings.Cut(setting, "=")
		given[name] = value
	}
	state := interp.State{Memory: &opgraph.Memory{}, Scalars: map[string]opgraph.Word{}, Views: map[string]interp.View{}}
	for _, param := range kernel.Params {
		switch v, a := param.Var, param.Array; {
		case v != nil && given[v.Name] != "":
			word, err := v.Scalar.Parse(given[v.Name])
			require.NoError(t, err)
			state.Scalars[v.Name] = word
		case a != nil && given[a.Name] != "":
			target, text, _ := strings.Cut(given[a.Name], "+")
			offset, err := strconv.Atoi(text)
			require.NoError(t, err)
			state.Views[a.Name] = interp.View{Target: target, Offset: offset}
		case a != nil:
			extents, err := interp.Extents(a, state.Scalars, 0, 0, kernel.Pos)
			require.NoError(t, err)
			elements := state.Memory.Elements(state.Memory.Add(a.Name, a.Scalar, interp.Product(extents)))
			for i := range elements.Len() {
				elements.Set(i, ir.Number(a.Scalar, int64(i+1)).Word)
			}
		}
	}
	return state
}

func addToEach(_ int, l opgraph.Launch) (opgraph.Outcome, error) {
	elements := l.Memory.Elements(l.Memory.Arrays[0])
	for i := range l.Trips {
		elements.Set(i, elements.At(i)+l.LiveIns["k"])
	}
	return opgraph.Outcome{Outputs: map[string]opgraph.Word{"last": elements.At(l.Trips - 1)}, Trips: l.Trips}, nil
}

func TestFiles(t *testing.T) {
	filetest.Run(t, "testdata/*.txtar", func(t *testing.T, name, input string) string {
		p, err := ir.Parse(name, input)
		require.NoError(t, err)
		state := stateOf(t, p.Kernel(), input)
		counts, err := interp.Run(t.Context(), p, state, interp.Options{Launcher: addToEach, StepLimit: 1000})
		if err != nil {
			require.ErrorAs(t, err, new(*interp.Fault))
			return err.Error()
		}
		var text strings.Builder
		for _, a := range state.Memory.Arrays {
			fmt.Fprintln(&text, a.Name, "=", state.Memory.Elements(a).Words())
		}
		for _, result := range p.Kernel().Results {
			fmt.Fprintln(&text, result.Name, "=", result.Scalar.Format(state.Scalars[result.Name]))
		}
		return fmt.Sprintf("%s%+v", text.String(), counts)
	})
}
