// This file keeps a search within about a gigabyte of memory.

package mapper

import (
	"errors"
	"fmt"

	"cgramap/arch/fabric"
)

// errLimit marks a job that is too large to try. It may well have a mapping, so it is not ErrNoMapping.
var errLimit = errors.New("past a limit")

const (
	maxOperations = 20_000
	maxEffort     = 10_000
	maxTableBytes = 400 << 20
)

func checkTables(f *fabric.Fabric, bytes int64) error {
	if bytes <= maxTableBytes {
		return nil
	}
	return fmt.Errorf("%w: the tables of delays on %s would take %d MB, and may take %d\n  hint: use a smaller array, or fewer registers and units in a tile",
		errLimit, f.Machine.Name, bytes>>20, maxTableBytes>>20)
}

// mostWorkers is lower on a large fabric, where each thread has large tables of its own.
func mostWorkers(f *fabric.Fabric) int {
	const most = 8
	return int(min(most, maxTableBytes/max(1, f.TableBytes())))
}
