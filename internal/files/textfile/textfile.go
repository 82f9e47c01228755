// Package textfile is the one place where users' files become text.
package textfile

import (
	"errors"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"cgramap/internal/diag"
)

// MaxBytes is the size of the largest file that is read.
const MaxBytes = 256 << 20

// Read returns a file's text, as [Of] makes it.
func Read(path string) (string, error) {
	contents, err := Contents(path)
	return Of(contents), err
}

// Of returns a file's contents without their byte-order mark, and as UTF-8 if the mark says UTF-16.
// Lines end in LF, whether the file has LF, CRLF or CR.
func Of(contents string) string {
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), contents) // bad UTF-16 becomes U+FFFD, and no error
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

// Contents returns a file's bytes as they are. The file may be a pipe or a device, and one without end is refused.
func Contents(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && info.Size() > 0 && info.Size() <= MaxBytes {
		var contents strings.Builder // one copy, where the size is known
		contents.Grow(int(info.Size()))
		_, err := io.Copy(&contents, io.LimitReader(file, info.Size()))
		return contents.String(), err
	}
	var chunks []string // io.ReadAll would need twice the limit to refuse a file
	for buffer := make([]byte, 32<<10); ; {
		n, err := io.ReadFull(file, buffer)
		switch {
		case len(chunks)*len(buffer)+n > MaxBytes:
			return "", diag.Errorf(diag.Pos{File: path}, "the file is larger than the limit of %d MB", MaxBytes>>20)
		case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
			return strings.Join(append(chunks, string(buffer[:n])), ""), nil
		case err != nil:
			return "", err
		}
		chunks = append(chunks, string(buffer))
	}
}
