//go:build unix

// Command bench measures cgramap as its users run it: each figure comes from a process of its own,
// on one thread, and counts only if the simulation verified the mapping. It prints Markdown tables.
//
//	go run ./internal/tools/bench [-graphs DIR] [-seeds N] [SECTION...]
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

type bench struct {
	binary string
	graphs string // the folder of peers.tsv
	folder string // for generated graphs
	seeds  int
}

var sections = []struct {
	name, title string
	run         func(*bench) error
}{
	{"sweep", "Sweeps, on two threads", (*bench).sweep},
	{"cgra-bench", "CGRA-Bench graphs on the mesh", (*bench).cgraBench},
	{"tokyo", "Kernel graphs on the torus", (*bench).tokyo},
	{"dense", "Dense graphs", (*bench).dense},
	{"shapes", "Dense graphs of other shapes", (*bench).shapes},
	{"examples", "The example kernels", (*bench).examples},
	{"control", "Total cycles under each kind of control", (*bench).control},
	{"openedge", "Cycles of execution on OpenEdgeCGRA", (*bench).openEdge},
	{"cpu", "The estimate for the host alone against gcc and qemu", (*bench).cpu},
	{"exact", "The exact mappers on the torus", (*bench).exact},
	{"judge", "The annealer against the exact mapper", (*bench).judge},
	{"auto", "Loops transformed by --auto, on 8x8", (*bench).auto},
	{"scale", "Ten times the operations", (*bench).scale},
	{"growth", "II as the mesh grows", (*bench).growth},
	{"scan", "Loops for polyhedra", (*bench).scan},
}

func main() {
	log.SetFlags(0)
	b := &bench{}
	flag.StringVar(&b.graphs, "graphs", "", "the `folder` of peers.tsv and its graphs")
	flag.IntVar(&b.seeds, "seeds", 10, "runs of each graph that a peer has mapped")
	flag.Parse()
	if err := b.runSections(flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) runSections(names []string) (err error) {
	b.folder, err = os.MkdirTemp("", "cgramap-bench")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(b.folder) }()
	b.binary = filepath.Join(b.folder, "cgramap")
	if output, err := exec.Command("go", "build", "-o", b.binary, "cgramap/cmd/cgramap").CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	ran := 0
	for _, section := range sections {
		if len(names) == 0 || slices.Contains(names, section.name) {
			ran++
			fmt.Printf("\n## %s\n\n", section.title)
			if err := section.run(b); err != nil {
				return err
			}
		}
	}
	if ran < len(names) {
		return fmt.Errorf("not all of %v are sections", names)
	}
	return nil
}
