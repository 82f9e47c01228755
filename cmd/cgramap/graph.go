package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"cgramap"
	"cgramap/frontend"
)

// graphListing is what graph prints for --json.
type graphListing struct {
	Loops     []listedGraph      `json:"loops"`
	HostLoops []cgramap.HostLoop `json:"host_loops"`
}

type listedGraph struct {
	Name   string   `json:"name"`
	DOT    string   `json:"dot"`
	Trails []string `json:"trails,omitzero"`
}

func newGraphCommand(out *output, userPasses []frontend.Pass) *cobra.Command {
	var options cgramap.KernelOptions
	var passes passFlags
	var showsTrails bool
	command := &cobra.Command{
		Use:   "graph KERNEL...",
		Short: "Print each loop's graph as DOT",
		Long:  "Print each loop's graph as DOT, after the passes." + kernelHelp() + passesHelp(userPasses),
		Example: `  cgramap graph fir > loop.dot
  cgramap graph graph.dot --passes remove-branches,remove-phis
  cgramap graph fir --trails`,
		Args: needsKernel,
		RunE: func(command *cobra.Command, args []string) error {
			kernel, err := loadKernel(args, options)
			if err != nil {
				return err
			}
			warn(kernel.Warnings())
			if err := passes.start(command, kernel); err != nil {
				return err
			}
			graphs, hostLoops, err := kernel.Graphs(passes.list, passes.PassOptions)
			if err != nil {
				return err
			}
			for _, loop := range hostLoops {
				warn([]string{fmt.Sprintf("the loop %s has no graph: %s", loop.Name, loop.Reason)})
			}
			listing := graphListing{Loops: []listedGraph{}, HostLoops: append([]cgramap.HostLoop{}, hostLoops...)}
			for _, g := range graphs {
				listed := listedGraph{Name: g.Name, DOT: g.DOT()}
				if showsTrails {
					listed.Trails = []string{}
					for _, constraint := range g.Trails() {
						listed.Trails = append(listed.Trails, constraint.Format(g))
					}
				}
				listing.Loops = append(listing.Loops, listed)
			}
			return out.print(listing.String(), listing)
		},
	}
	addKernelFlags(command, &options)
	passes.addTo(command, userPasses)
	command.Flags().BoolVar(&showsTrails, "trails", false, "print the trails whose latencies a mapping must balance")
	return command
}

func (l graphListing) String() string {
	var b strings.Builder
	for _, loop := range l.Loops {
		if loop.Trails == nil {
			b.WriteString(loop.DOT)
			continue
		}
		fmt.Fprintf(&b, "loop %s: %d to balance\n", loop.Name, len(loop.Trails))
		for _, trail := range loop.Trails {
			fmt.Fprintf(&b, "  %s\n", trail)
		}
	}
	return b.String()
}
