package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"cgramap"
	"cgramap/internal/backend/hostc"
	"cgramap/internal/diag"
	"cgramap/internal/files/outfile"
)

// writtenDriver is what driver --json prints.
type writtenDriver struct {
	Folder   string   `json:"folder"`
	Function string   `json:"function"`
	Files    []string `json:"files"`
	Warnings []string `json:"warnings"`
}

func newDriverCommand(out *output) *cobra.Command {
	var folder string
	command := &cobra.Command{
		Use:   "driver FILE -o DIR",
		Short: "Write a saved program as a C function for firmware",
		Long: `For a saved program, driver writes NAME_cgra.h and NAME_cgra.c. The function NAME_cgra has the
kernel's own parameters, result and effect, and runs it on the chip. It is freestanding C99, and
reaches the chip only through the macros CGRA_WRITE and CGRA_READ.

For openedge it also writes a listing, and the forms of the chip's designers: NAME_bitstream.h and
instructions.csv.`,
		Example: `  cgramap map fir --arch edge -o fir.cgra
  cgramap driver fir.cgra -o firmware`,
		Args: func(command *cobra.Command, args []string) error {
			if len(args) == 1 && (folder == "" || folder == standardOutput) {
				return errors.New("driver writes several files; name their folder with -o DIR")
			}
			return needs("FILE")(command, args)
		},
		RunE: func(_ *cobra.Command, args []string) error {
			program, err := cgramap.LoadProgram(args[0])
			if err != nil {
				return err
			}
			driver, err := program.Driver()
			if err != nil {
				return err
			}
			result := writtenDriver{Folder: folder, Function: driver.Function, Warnings: append([]string{}, driver.Warnings...)}
			var files []outfile.File
			for _, file := range driver.Files {
				result.Files, files = append(result.Files, file.Name), append(files, outfile.Bytes(filepath.Join(folder, file.Name), file.Data))
			}
			if err := out.writeFolder(folder, files, args, func() error { return checkDriverFolder(folder, result.Files) }); err != nil {
				return err
			}
			warn(driver.Warnings)
			return out.print(fmt.Sprintf("wrote %s: %s\n", folder, strings.Join(result.Files, " ")), result)
		},
	}
	command.Flags().StringVarP(&folder, "output", "o", "", "the `DIR` to write, which is made if need be")
	return command
}

// checkDriverFolder refuses a folder in which a file of the user's would be lost. A table has no room for a mark, so a listing beside it vouches for it.
func checkDriverFolder(folder string, names []string) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	hasListing := slices.ContainsFunc(entries, func(e os.DirEntry) bool { return strings.HasSuffix(e.Name(), hostc.ListingSuffix) })
	for _, name := range names {
		path := filepath.Join(folder, name)
		if info, err := os.Stat(path); err != nil || info.Size() == 0 || hasListing && filepath.Ext(name) == ".csv" {
			continue
		}
		if text, _ := os.ReadFile(path); !bytes.Contains(text, []byte(hostc.Mark)) {
			return diag.Errorf(diag.Pos{File: path}, "driver would overwrite this file, which it did not write").WithHint("move it, or give -o a folder of its own")
		}
	}
	return nil
}
