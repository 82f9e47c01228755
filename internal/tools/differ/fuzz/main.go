// Fuzz runs the differential tester on one seed after another, and shrinks the first fault of each class. docs/dev/design.md describes it.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"cgramap/internal/tools/differ"
	"cgramap/internal/tools/differ/gen"
)

var (
	first    = flag.Uint64("seed", uint64(time.Now().UnixMilli()), "the first seed")
	openEdge = flag.Bool("openedge", false, "take the seeds whose machines are OpenEdgeCGRAs")
	count    = flag.Uint64("pairs", math.MaxInt64, "stop after so many pairs")
	duration = flag.Duration("time", 24*time.Hour, "stop after so long")
	workers  = flag.Int("workers", runtime.NumCPU(), "pairs at a time")
	limit    = flag.Duration("limit", 5*time.Second, "the time limit of one search")
	patience = flag.Duration("shrink", time.Minute, "how long to shrink a case")
	refusals = flag.Bool("refusals", false, "shrink refusals too")
	compares = flag.Bool("compare", false, "count the cycles under the host's control too")
	unmapped = flag.Bool("unmapped", false, "test only the front end: map nothing")
	once     = flag.Bool("once", false, "stop at the first fault")
	verbose  = flag.Bool("v", false, "print each pair's verdict")
	folder   = flag.String("o", filepath.Join("bin", "fuzz"), "the folder for shrunk cases")
)

func main() {
	flag.Parse()
	log.SetFlags(0)
	if *openEdge && *first < gen.FirstOpenEdge {
		*first += gen.FirstOpenEdge
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	log.Printf("from seed %d", *first)
	c := &campaign{end: time.Now().Add(*duration)}
	var group errgroup.Group
	for range *workers {
		group.Go(func() error { return c.work(ctx) })
	}
	err := group.Wait()
	fmt.Print(&c.tally)
	if err != nil {
		log.Fatal(err)
	}
	if c.tally.Outcomes[differ.Fault] > 0 {
		log.Fatal("there were faults")
	}
}

type campaign struct {
	end     time.Time
	started atomic.Uint64
	mutex   sync.Mutex
	tally   differ.Tally
}

func (c *campaign) work(ctx context.Context) error {
	scratch, err := os.MkdirTemp("", "cgramap-fuzz-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	checker := differ.Checker{Folder: scratch, Limit: *limit, Compares: *compares, SkipsMapping: *unmapped}
	for n := c.started.Add(1); n <= *count && time.Now().Before(c.end); n = c.started.Add(1) {
		seed, start := *first+n-1, time.Now()
		watchdog := time.AfterFunc(*limit+time.Minute, func() { log.Printf("seed %d is still running", seed) })
		v := checker.Seed(ctx, seed)
		watchdog.Stop()
		if ctx.Err() != nil {
			break
		}
		c.mutex.Lock()
		isNew := c.tally.Add(v)
		c.mutex.Unlock()
		if *verbose || v.Outcome == differ.Fault {
			log.Printf("seed %d, %.2f s: %s", seed, time.Since(start).Seconds(), v.Class())
		}
		if *verbose && v.HostCycles > 0 {
			log.Printf("seed %d takes %d cycles, and %d under the host's control", seed, v.Cycles, v.HostCycles)
		}
		if isNew && (v.Outcome == differ.Fault || *refusals && v.Outcome == differ.Refused) {
			if err := keep(ctx, checker, seed, v); err != nil {
				return err
			}
		}
		if *once && v.Outcome == differ.Fault {
			c.started.Store(*count)
		}
	}
	return nil
}

func keep(ctx context.Context, checker differ.Checker, seed uint64, v differ.Verdict) error {
	ctx, cancel := context.WithTimeout(ctx, *patience)
	defer cancel()
	small, v := checker.Shrink(ctx, seed, v)
	if err := os.MkdirAll(*folder, 0o777); err != nil {
		return err
	}
	path := filepath.Join(*folder, fmt.Sprintf("%d.txtar", seed))
	log.Printf("seed %d is in %s", seed, path)
	return os.WriteFile(path, small.Archive(seed, v), 0o666)
}
