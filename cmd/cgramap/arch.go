package main

import (
	"errors"

	"github.com/spf13/cobra"

	"cgramap"
	"cgramap/arch"
	"cgramap/archs"
	"cgramap/internal/diag"
	"cgramap/report"
)

func newArchCommand(out *output) *cobra.Command {
	var overrides []string
	var printsFile bool
	var figure string
	command := &cobra.Command{
		Use:   "arch [ARCH]",
		Short: "List the built-in machines, or check and describe one",
		Example: `  cgramap arch
  cgramap arch mine.toml --set rows=6
  cgramap arch hycube --toml > mine.toml`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 && (printsFile || len(overrides) > 0 || figure != "") {
				return errors.New("--set, --svg and --toml need a machine, as in: cgramap arch 4x4 --set rows=2")
			}
			if printsFile && (len(overrides) > 0 || figure != "" || out.json) {
				return diag.Errorf(diag.Pos{}, "--toml prints the machine's file as it stands, so it does not go with --set, --svg or --json").
					WithHint("save it with cgramap arch 4x4 --toml > mine.toml, and edit or name that file")
			}
			if len(args) == 0 {
				return listMachines(out)
			}
			m, err := cgramap.LoadMachine(args[0], overrides...)
			if err != nil {
				return err
			}
			if printsFile {
				return out.write([]byte(m.TOML()))
			}
			warn(m.Warnings)
			if err := drawMachine(out, m, figure); err != nil {
				return err
			}
			description := report.DescribeMachine(m.Machine)
			return out.print(description.String(), description)
		},
	}
	addSetFlag(command, &overrides)
	command.Flags().BoolVar(&printsFile, "toml", false, "print the machine's file")
	command.Flags().StringVar(&figure, "svg", "", "write a figure of the machine to `FILE`")
	return command
}

func listMachines(out *output) error {
	var list struct {
		Machines []report.Machine `json:"machines"`
	}
	for _, name := range archs.Names() {
		text, _ := archs.Text(name)
		m, err := arch.Parse(name, text, nil)
		if err != nil {
			return err
		}
		list.Machines = append(list.Machines, report.DescribeMachine(m))
	}
	return out.print(report.MachineList(list.Machines), list)
}
