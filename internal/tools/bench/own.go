//go:build unix

// This file measures the project's own kernels and generated graphs.

package main

import (
	"errors"
	"fmt"
	"strings"

	"cgramap"
	"cgramap/internal/testkit/shapes"
	"cgramap/opgraph"
)

func (b *bench) measureShape(g *opgraph.Graph, side int, flags ...string) (measurement, error) {
	file, err := b.write(g)
	if err != nil {
		return measurement{}, err
	}
	return b.measureGraph(file, "4x4", side, flags...)
}

func (b *bench) shapes() error {
	header("Graph", "Array", "Operations", "Bound", "II", "s", "MB")
	var ratios []float64
	for _, c := range []struct {
		graph *opgraph.Graph
		side  int
	}{
		{shapes.Stencil(4), 6}, {shapes.Stencil(10), 12}, {shapes.Wavefront(10), 7}, {shapes.Wavefront(22), 14},
		{shapes.Distances(8, 5), 8}, {shapes.Distances(16, 12), 16}, {shapes.PrefixSums(24), 8}, {shapes.PrefixSums(64), 12},
		{shapes.Layers(12, 20, 3, 1), 8}, {shapes.Layers(32, 30, 4, 2), 16}, {shapes.Layers(48, 40, 2, 3), 20},
	} {
		m, err := b.measureShape(c.graph, c.side)
		if err != nil {
			return err
		}
		loop := m.slowest()
		fmt.Printf("| %s | %dx%[2]d | %d | %d | %d | %.2f | %.0f |\n", c.graph.Name, c.side, loop.Ops, loop.MII, loop.II, m.Seconds.Map, m.megabytes)
		ratios = append(ratios, float64(loop.II)/float64(loop.MII))
	}
	fmt.Printf("\nII is %.2f times the bound (geometric mean).\n", geomean(ratios))
	return nil
}

func (b *bench) examples() error {
	machines := []string{"4x4", "torus", "hycube", "adres"}
	header(append([]string{"II / bound"}, machines...)...)
	gaps, walls := make([][]float64, len(machines)), make([][]float64, len(machines))
	for _, kernel := range cgramap.Examples() {
		cells := []string{kernel}
		for i, machine := range machines {
			m, err := b.measure(kernel, "--arch", machine)
			switch {
			case errors.Is(err, errUnmappable):
				cells = append(cells, "refused")
			case err != nil:
				return err
			default:
				cells = append(cells, fmt.Sprintf("%d / %d", m.slowest().II, m.slowest().MII))
				gaps[i], walls[i] = append(gaps[i], float64(m.gap())), append(walls[i], m.wall)
			}
		}
		fmt.Printf("| %s |\n", strings.Join(cells, " | "))
	}
	fmt.Println()
	header("Machine", "Mapped", "Every loop at its bound", "Median II above the bound", "Median ms, whole command")
	for i, machine := range machines {
		atBound := 0
		for _, gap := range gaps[i] {
			if gap == 0 {
				atBound++
			}
		}
		fmt.Printf("| %s | %d | %d | %g | %.0f |\n", machine, len(gaps[i]), atBound, median(gaps[i]), 1000*median(walls[i]))
	}
	return nil
}

// scale maps a graph, and one ten times as large on ten times the tiles: at an II that fills half
// the slots, and then with the full search.
func (b *bench) scale() error {
	const smallSide, largeSide, halfFull = 5, 16, "8"
	header("Graphs", "Operations", "Search", "II", "ms", "Times as long", "MB", "Times as much")
	for _, pair := range [][2]*opgraph.Graph{
		{shapes.Layers(5, 17, 1, 1), shapes.Layers(16, 65, 1, 1)}, {shapes.Wavefront(6), shapes.Wavefront(22)},
	} {
		for _, flags := range [][]string{{"--ii", halfFull}, nil} {
			var iis [2]int
			var ops [2]int
			var seconds, megabytes [2][]float64
			for i, side := range []int{smallSide, largeSide} {
				for seed := range min(b.seeds, 3) {
					m, err := b.measureShape(pair[i], side, append(flags, "--seed", fmt.Sprint(seed+1))...)
					if err != nil {
						return err
					}
					iis[i], ops[i] = max(iis[i], m.slowest().II), m.slowest().Ops
					seconds[i], megabytes[i] = append(seconds[i], m.Seconds.Map), append(megabytes[i], m.megabytes)
				}
			}
			small, large := geomean(seconds[0]), geomean(seconds[1])
			fmt.Printf("| %s, %s | %d, %d | %s | %d, %d | %.1f, %.1f | %.1f | %.0f, %.0f | %.1f |\n", pair[0].Name, pair[1].Name, ops[0], ops[1],
				map[bool]string{true: "one II", false: "full"}[flags != nil], iis[0], iis[1], 1000*small, 1000*large, large/small,
				geomean(megabytes[0]), geomean(megabytes[1]), geomean(megabytes[1])/geomean(megabytes[0]))
		}
	}
	return nil
}

// growth counts the times that II rises from one square mesh to the next.
func (b *bench) growth() error {
	sides := []int{2, 3, 4, 5, 6, 8, 12, 16}
	steps, rises := 0, 0
	for _, kernel := range cgramap.Examples() {
		var before []cgramap.LoopReport
		for _, side := range sides {
			m, err := b.measure(kernel, "--arch", "4x4", "--set", fmt.Sprint("rows=", side), "--set", fmt.Sprint("cols=", side))
			if err != nil && (before != nil || !errors.Is(err, errUnmappable)) {
				return err
			}
			for i, loop := range before {
				steps++
				if m.Loops[i].II > loop.II {
					rises++
					fmt.Printf("- %s: II %d on %dx%[3]d, after %d\n", loop.Name, m.Loops[i].II, side, loop.II)
				}
			}
			before = m.Loops
		}
	}
	fmt.Printf("Over the examples' loops and meshes of side %v, II rose in %d of %d steps.\n", sides, rises, steps)
	return nil
}
