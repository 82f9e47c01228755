//go:build unix

// This file measures the exact mappers, and the annealer against them.

package main

import (
	"errors"
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"cgramap/archs"
	"cgramap/internal/testkit/graphtest"
	"cgramap/mapper"
	"cgramap/opgraph"
)

var (
	openLimit    = flag.Duration("open", time.Minute, "the time for each open question of the exact section")
	judgedGraphs = flag.Int("judged", 200, "the random graphs of the judge section")
)

func installed(solver string) bool {
	_, err := exec.LookPath(solver)
	return err == nil || solver == "builtin"
}

func (b *bench) exact() error {
	cases, err := b.cases("tokyo")
	if len(cases) == 0 {
		return err
	}
	if err := b.atTheBound(slices.DeleteFunc(slices.Clone(cases), func(c peerCase) bool { return c.trialII != c.bound })); err != nil {
		return err
	}
	if !installed("cadical") {
		fmt.Println("\nSkipped the rest: cadical is not on PATH.")
		return nil
	}
	if err := b.againstSATMapIt(cases); err != nil {
		return err
	}
	return b.openQuestions(slices.DeleteFunc(cases, func(c peerCase) bool { return c.trialII == c.bound }))
}

func (b *bench) measureCase(c peerCase, flags ...string) (measurement, error) {
	return b.measureGraph(filepath.Join(b.graphs, c.graph), c.arch, c.side, flags...)
}

// atTheBound gives the seconds to an optimal mapping: after the annealer, and then with the solver alone.
func (b *bench) atTheBound(cases []peerCase) error {
	solvers := slices.DeleteFunc([][2]string{{"sat", "builtin"}, {"sat", "cadical"}, {"ilp", "builtin"}, {"ilp", "highs"}, {"ilp", "cbc"}},
		func(s [2]string) bool { return !installed(s[1]) })
	columns := []string{"Seconds, then with --cold", "Operations"}
	for _, s := range solvers {
		columns = append(columns, s[0]+", "+s[1])
	}
	header(columns...)
	for _, c := range cases {
		fmt.Printf("| %s | %d |", stem(c.graph), c.ops)
		for _, s := range solvers {
			var cells []string
			for _, cold := range []string{"--cold=false", "--cold"} {
				m, err := b.measureCase(c, "--mapper", s[0], "--solver", s[1], cold, "--time-limit", "30s")
				switch {
				case err != nil && !errors.Is(err, errUnmappable):
					return err
				case err != nil || !m.slowest().Optimal || m.slowest().Exact.Origin == mapper.Unconfirmed:
					cells = append(cells, "over 30")
				default:
					cells = append(cells, fmt.Sprintf("%.2f", m.wall))
				}
			}
			fmt.Printf(" %s |", strings.Join(cells, ", "))
		}
		fmt.Println()
	}
	return nil
}

// againstSATMapIt has CaDiCaL reach the peer's II with no help from the annealer.
func (b *bench) againstSATMapIt(cases []peerCase) error {
	fmt.Println()
	header("Graph", "Peer's II", "Peer's s", "s to that II, with --cold")
	var speedups []float64
	for _, c := range cases {
		m, err := b.measureCase(c, "--solver", "cadical", "--cold", "--ii", fmt.Sprint(c.peerII))
		if err != nil {
			return err
		}
		fmt.Printf("| %s | %d | %.1f | %.2f |\n", stem(c.graph), c.peerII, c.peerSeconds, m.wall)
		speedups = append(speedups, c.peerSeconds/m.wall)
	}
	fmt.Printf("\nThat is %.0f times less than the peer (geometric mean).\n\n", geomean(speedups))
	return nil
}

func (b *bench) openQuestions(cases []peerCase) error {
	header("Graph", "Verdicts, at a slack of twice the bound", "s")
	for _, c := range cases {
		m, err := b.measureCase(c, "--solver", "cadical", "--slack", fmt.Sprint(2*c.bound), "--time-limit", openLimit.String())
		if err != nil {
			return err
		}
		var verdicts []string
		for _, v := range m.slowest().Exact.Verdicts {
			if v.Status != mapper.BelowBound {
				verdicts = append(verdicts, v.String())
			}
		}
		fmt.Printf("| %s | %s | %.1f |\n", stem(c.graph), strings.Join(verdicts, ". "), m.wall)
	}
	return nil
}

// tally counts how the annealer's II compares with the exact mapper's.
type tally struct{ atBound, noneBelow, undecided, beaten int }

func (t *tally) add(other tally) {
	*t = tally{t.atBound + other.atBound, t.noneBelow + other.noneBelow, t.undecided + other.undecided, t.beaten + other.beaten}
}

func (t tally) print(name string) {
	fmt.Printf("| %s | %d | %d | %d | %d |\n", name, t.atBound, t.noneBelow, t.undecided, t.beaten)
}

// judge takes the machines in turn, with operations that all of them have.
func (b *bench) judge() error {
	graphs := graphtest.Cases(graphtest.Options{MinOps: 8, MaxOps: 24, MaxDistance: 2, Types: []opgraph.Type{opgraph.I32}, Opcodes: []opgraph.Opcode{
		opgraph.Add, opgraph.Sub, opgraph.Mul, opgraph.And, opgraph.Xor, opgraph.Shl, opgraph.Load, opgraph.Store,
	}})
	machines := archs.Generic()
	tallies := make([]tally, len(machines))
	for seed, judged := 0, 0; judged < *judgedGraphs; seed++ {
		file, err := b.write(graphs.Example(seed).Graph)
		if err != nil {
			return err
		}
		outcome, err := b.judgeOne(file, machines[judged%len(machines)])
		if err != nil {
			return fmt.Errorf("random graph %d: %w", seed, err)
		}
		if outcome != (tally{}) {
			tallies[judged%len(machines)].add(outcome)
			judged++
		}
	}
	header("Machine", "At the bound", "The solver finds none below", "The solver cannot decide", "The solver does better")
	var all tally
	for i, t := range tallies {
		t.print(machines[i])
		all.add(t)
	}
	all.print("all")
	return nil
}

// judgeOne counts nothing for a graph that neither mapper maps.
func (b *bench) judgeOne(file, machine string) (tally, error) {
	flags := []string{"--arch", machine, "--passes", "none"}
	annealed, failure := b.measure(file, flags...)
	switch {
	case failure == nil && annealed.slowest().Optimal:
		return tally{atBound: 1}, nil
	case failure != nil && !errors.Is(failure, errUnmappable):
		return tally{}, failure
	}
	flags = append(flags, "--mapper", "sat", "--time-limit", "20s")
	if installed("cadical") {
		flags = append(flags, "--solver", "cadical")
	}
	solved, err := b.measure(file, flags...)
	switch {
	case err != nil && failure != nil:
		return tally{}, nil
	case err != nil && strings.Contains(err.Error(), "million literals"):
		return tally{undecided: 1}, nil
	case err != nil:
		return tally{}, err
	case failure != nil || solved.slowest().II < annealed.slowest().II:
		return tally{beaten: 1}, nil
	case slices.ContainsFunc(solved.slowest().Exact.Verdicts, func(v mapper.Verdict) bool { return v.Status == mapper.Unknown }):
		return tally{undecided: 1}, nil
	}
	return tally{noneBelow: 1}, nil
}
