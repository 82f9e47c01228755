package drivertest

import (
	_ "embed"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

//go:embed bare.c.txt
var bareSource []byte

const bareHeader = `#include <stddef.h>
typedef struct file FILE;
FILE *fdopen(int, const char *);
size_t fread(void *, size_t, size_t, FILE *), fwrite(const void *, size_t, size_t, FILE *);
int fflush(FILE *), printf(const char *, ...);
void abort(void);
`

// For32Bits returns a bench in a folder below b's, whose programs have pointers of 32 bits and run on Linux for x86-64.
// They must be linked with the returned source, which is all of their library.
func (b Bench) For32Bits() (_ Bench, library string, _ error) {
	b.Folder, library = filepath.Join(b.Folder, "32"), "bare.c"
	b.Flags = strings.Fields("-m32 -O2 -ffreestanding -nostdlib -static -fno-pie -fno-stack-protector -I.")
	write := func(name string, text []byte) error { return os.WriteFile(filepath.Join(b.Folder, name), text, 0o600) }
	return b, library, errors.Join(os.Mkdir(b.Folder, 0o700), write(library, bareSource), write("stdio.h", []byte(bareHeader)), write("stdlib.h", nil))
}
