package sweep_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"cgramap/sweep"
)

func Example() {
	folder, err := os.MkdirTemp("", "study")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	file := filepath.Join(folder, "study.toml")
	if err := os.WriteFile(file, []byte("kernels = 'saxpy'\n[vary]\narch = ['4x4', 'adres']"), 0o600); err != nil {
		log.Fatal(err)
	}

	study, err := sweep.Load(file)
	if err != nil {
		log.Fatal(err)
	}
	table, err := study.Run(context.Background(), filepath.Join(folder, "study.db"), sweep.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, row := range table.Rows {
		fmt.Println(row.Kernel, row.Values, row.Status)
	}
	// Output:
	// saxpy [4x4] verified
	// saxpy [adres] unmappable
}
