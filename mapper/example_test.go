package mapper_test

import (
	"context"
	"fmt"
	"log"

	"cgramap/arch"
	"cgramap/archs"
	"cgramap/mapper"
	"cgramap/opgraph"
)

// serial runs one operation after another, each on the first unit that can, and leaves the routes to Map.
type serial struct{}

func (serial) Map(_ context.Context, task *mapper.Task) (*mapper.Layout, error) {
	layout := &mapper.Layout{}
	for i, op := range task.Operations {
		cycle := layout.II
		for _, e := range task.Edges {
			if e.To == i && e.Distance == 0 {
				latency, _ := task.Latency(e, task.Operations[e.From].Units[0], op.Units[0])
				cycle = max(cycle, layout.Placement[e.From].Cycle+latency)
			}
		}
		tile := task.Machine.Units[op.Units[0]].Tile
		layout.Placement = append(layout.Placement, mapper.Spot{Name: op.Name, Row: tile.Row, Col: tile.Col, Cycle: cycle})
		layout.II = cycle + 1
	}
	return layout, nil
}

func ExampleAlgorithm() {
	text, _ := archs.Text("4x4")
	machine, err := arch.Parse("4x4", text, nil)
	if err != nil {
		log.Fatal(err)
	}
	graph, err := opgraph.ReadDOT("sum.dot", `digraph {
		i [opcode=add]; x [opcode=load]; sum [opcode=add]
		i -> i [distance=1]; i -> x; x -> sum; sum -> sum [distance=1]
	}`, 1)
	if err != nil {
		log.Fatal(err)
	}
	mapping, err := mapper.Map(context.Background(), graph, machine, mapper.Options{Algorithm: serial{}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("II", mapping.II, "with", len(mapping.Routes), "routes; the bound is", mapping.Bound().II)
	// Output: II 3 with 4 routes; the bound is 1
}
