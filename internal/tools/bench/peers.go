//go:build unix

// This file measures the graphs that peers.tsv lists, beside the other mappers' figures in it.

package main

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"cgramap/internal/testkit/shapes"
	"cgramap/opgraph"
)

// peerCase is a row of peers.tsv. A figure that the row lacks is 0.
type peerCase struct {
	graph, arch                       string
	side, ops, bound, peerII, trialII int
	peerSeconds                       float64
}

// lacksGraphs reports whether a section that needs the graphs must be skipped, and says so.
func (b *bench) lacksGraphs() bool {
	if b.graphs == "" {
		fmt.Println("Skipped: -graphs is not given.")
	}
	return b.graphs == ""
}

// cases returns the rows of one folder, or none without the graphs.
func (b *bench) cases(folder string) ([]peerCase, error) {
	if b.lacksGraphs() {
		return nil, nil
	}
	text, err := os.ReadFile(filepath.Join(b.graphs, "peers.tsv"))
	if err != nil {
		return nil, err
	}
	reader := csv.NewReader(strings.NewReader(string(text)))
	reader.Comma = '\t'
	rows, err := reader.ReadAll()
	var cases []peerCase
	for _, row := range rows {
		cell := func(column string) string { return row[slices.Index(rows[0], column)] }
		number := func(column string) float64 {
			value, _ := strconv.ParseFloat(cell(column), 64)
			return value
		}
		if strings.HasPrefix(cell("graph"), folder+"/") {
			cases = append(cases, peerCase{
				graph: cell("graph"), arch: cell("arch"), side: int(number("size")), ops: int(number("ops")), bound: int(number("bound")),
				peerII: int(number("peer_ii")), trialII: int(number("trial_ii")), peerSeconds: number("peer_cpu_s"),
			})
		}
	}
	return cases, err
}

// runs are a case's measurements over seeds.
type runs struct {
	iis                []int
	seconds, megabytes []float64
}

// repeat maps a case once for each seed. From the second on, its nodes are renamed and reordered too.
func (b *bench) repeat(c peerCase, seeds int) (r runs, err error) {
	file := filepath.Join(b.graphs, c.graph)
	text, err := os.ReadFile(file)
	if err != nil {
		return r, err
	}
	g, err := opgraph.ReadDOT(file, string(text), 1)
	for seed := 1; seed <= seeds && err == nil; seed++ {
		var m measurement
		m, err = b.measureGraph(file, c.arch, c.side, "--seed", fmt.Sprint(seed))
		if err == nil {
			r.iis, r.seconds, r.megabytes = append(r.iis, m.slowest().II), append(r.seconds, m.Seconds.Map), append(r.megabytes, m.megabytes)
			file, err = b.write(shapes.Shuffled(g, uint64(seed)))
		}
	}
	return r, err
}

func (r runs) iiRange() string {
	if least, most := slices.Min(r.iis), slices.Max(r.iis); least != most {
		return fmt.Sprintf("%d to %d", least, most)
	}
	return fmt.Sprint(r.iis[0])
}

func (r runs) above(ii int) int {
	return len(slices.DeleteFunc(slices.Clone(r.iis), func(reached int) bool { return reached <= ii }))
}

func (b *bench) cgraBench() error { return b.againstPeer("cgra-bench", 60) }

func (b *bench) tokyo() error { return b.againstPeer("tokyo", 0) }

// againstPeer sums up the cases that have at least so many operations.
func (b *bench) againstPeer(folder string, leastOps int) error {
	cases, err := b.cases(folder)
	if len(cases) == 0 {
		return err
	}
	header("Graph", "Array", "Operations", "Bound", "II", "Peer's II", "ms", "Peer's ms")
	var seconds, speedups, megabytes []float64
	aboveBound, aboveTrial := 0, 0
	for _, c := range cases {
		r, err := b.repeat(c, b.seeds)
		if err != nil {
			return err
		}
		fmt.Printf("| %s | %dx%[2]d | %d | %d | %s | %d | %.1f | %.0f |\n", stem(c.graph), c.side, c.ops, c.bound, r.iiRange(), c.peerII, 1000*geomean(r.seconds), 1000*c.peerSeconds)
		aboveBound, aboveTrial, megabytes = aboveBound+r.above(c.bound), aboveTrial+r.above(c.trialII), append(megabytes, r.megabytes...)
		if c.ops >= leastOps {
			seconds, speedups = append(seconds, geomean(r.seconds)), append(speedups, c.peerSeconds/geomean(r.seconds))
		}
	}
	fmt.Printf("\nOf %d runs, %d are above the bound and %d above trial_ii; the largest took %.0f MB.\n", len(cases)*b.seeds, aboveBound, aboveTrial, slices.Max(megabytes))
	fmt.Printf("The %d cases of %d operations or more take %.1f ms, %.0f times less than the peer (geometric means).\n", len(seconds), leastOps, 1000*geomean(seconds), geomean(speedups))
	return nil
}

func (b *bench) dense() error {
	const seeds = 3
	cases, err := b.cases("dense")
	if len(cases) == 0 {
		return err
	}
	header("Graph", "Array", "Operations", "Bound", "II", "Longest run, s", "MB")
	var ratios []float64
	aboveTrial := 0
	for _, c := range cases {
		r, err := b.repeat(c, min(seeds, b.seeds))
		if err != nil {
			return err
		}
		fmt.Printf("| %s | %dx%[2]d | %d | %d | %s | %.2f | %.0f |\n", stem(c.graph), c.side, c.ops, c.bound, r.iiRange(), slices.Max(r.seconds), slices.Max(r.megabytes))
		for _, ii := range r.iis {
			ratios = append(ratios, float64(ii)/float64(c.bound))
		}
		if c.trialII > 0 {
			aboveTrial += r.above(c.trialII)
		}
	}
	fmt.Printf("\nII is %.2f times the bound (geometric mean); %d of %d runs are above trial_ii.\n", geomean(ratios), aboveTrial, len(ratios))
	return nil
}

func stem(file string) string { return strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)) }
