package main

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"cgramap"
	"cgramap/frontend"
)

// privilegeListing is what privileges prints.
type privilegeListing struct {
	Kernel     string               `json:"kernel"`
	Privileges []frontend.Privilege `json:"privileges"`
}

func newPrivilegesCommand(out *output) *cobra.Command {
	var options cgramap.KernelOptions
	command := &cobra.Command{
		Use:   "privileges KERNEL...",
		Short: "Print what a kernel does with each field of its parameters and globals",
		Long:  "Print whether a kernel reads, writes or reduces each field of its parameters and globals." + kernelHelp(),
		Example: `  cgramap privileges particles
  cgramap privileges kernel.c helpers.c --json`,
		Args: needsKernel,
		RunE: func(_ *cobra.Command, args []string) error {
			kernel, err := loadKernel(args, options)
			if err != nil {
				return err
			}
			warn(kernel.Warnings())
			listing := privilegeListing{Kernel: kernel.Name}
			if listing.Privileges, err = kernel.Privileges(); err != nil {
				return err
			}
			return out.print(listing.String(), listing)
		},
	}
	addKernelFlags(command, &options)
	return command
}

func (l privilegeListing) String() string {
	var b strings.Builder
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "field\ttype\tkind\tuse")
	for _, p := range l.Privileges {
		kind := "parameter"
		if p.Global {
			kind = "global"
		}
		var uses []string
		if p.Read {
			uses = append(uses, "read")
		}
		if p.Write {
			uses = append(uses, "write")
		}
		if p.Reduce != "" {
			uses = append(uses, "reduce "+p.Reduce)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", p.Path, p.Type, kind, cmp.Or(strings.Join(uses, ", "), "unused"))
	}
	_ = table.Flush() // a strings.Builder cannot fail
	return b.String()
}
