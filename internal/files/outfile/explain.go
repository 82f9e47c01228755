package outfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"cgramap/internal/diag"
)

// Explain gives the system's error a way forward, and the user's path in place of a temporary one. It keeps nil.
func Explain(path string, err error) error {
	if err == nil {
		return nil
	}
	if errors.As(err, new(*fs.PathError)) || errors.As(err, new(*os.LinkError)) {
		err = errors.Unwrap(err)
	}
	fault := &diag.Error{Cause: fmt.Sprintf("cannot write %s: %v", path, err)}
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT), errors.Is(err, syscall.EFBIG):
		fault.Hint = "make room, or write to another disk"
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		fault.Hint = "both the file and its folder must be writable; choose another place"
	}
	return fault
}
