package cpp

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/internal/testkit/outside"
)

var update = flag.Bool("update", false, "write system.txt from this machine's gcc")

var systemHeaders = strings.Fields(`
	assert.h complex.h ctype.h errno.h fenv.h float.h inttypes.h iso646.h limits.h locale.h math.h setjmp.h signal.h stdalign.h stdarg.h stdatomic.h
	stdbool.h stddef.h stdint.h stdio.h stdlib.h stdnoreturn.h string.h tgmath.h threads.h time.h uchar.h wchar.h wctype.h

	aio.h arpa/inet.h cpio.h dirent.h dlfcn.h fcntl.h fmtmsg.h fnmatch.h ftw.h glob.h grp.h iconv.h langinfo.h libgen.h monetary.h mqueue.h net/if.h
	netdb.h netinet/in.h netinet/tcp.h nl_types.h poll.h pthread.h pwd.h regex.h sched.h search.h semaphore.h spawn.h strings.h sys/ipc.h sys/mman.h
	sys/msg.h sys/resource.h sys/select.h sys/sem.h sys/shm.h sys/socket.h sys/stat.h sys/statvfs.h sys/time.h sys/times.h sys/types.h sys/uio.h
	sys/un.h sys/utsname.h sys/wait.h syslog.h tar.h termios.h ulimit.h unistd.h utime.h utmpx.h wordexp.h

	alloca.h byteswap.h endian.h err.h error.h execinfo.h features.h getopt.h libintl.h malloc.h memory.h omp.h sys/cdefs.h sys/errno.h sys/fcntl.h
	sys/file.h sys/io.h sys/ioctl.h sys/param.h sys/random.h sys/signal.h sys/syscall.h sys/sysinfo.h sys/timeb.h sysexits.h values.h`)

// Libraries include these wherever they see __x86_64__. The table has their constants, and none of their functions.
var intrinsicsHeaders = []string{"emmintrin.h", "immintrin.h", "x86intrin.h", "xmmintrin.h"}

var dialectFlags = map[dialect]string{
	defaultDialect: "", gnuDialect: "-D_GNU_SOURCE -D_XOPEN_SOURCE=700", posixDialect: "-D_POSIX_C_SOURCE=200809L", xopenDialect: "-D_XOPEN_SOURCE=700",
}

var (
	// withheld are gcc's macros that promise vector intrinsics or __int128, that describe its build, or that headers pass to each other.
	withheld     = regexp.MustCompile(`^__(MMX|SSE|FXSR|SIZEOF_INT128|VERSION|SSP|CET|GCC_HAVE_DWARF2|need_)|^_FORTIFY_SOURCE$`)
	literalToken = regexp.MustCompile(`\.?\b\d(?:[eEpP][-+]|[\w.])*|L?"(?:\\.|[^"])*"|L?'(?:\\.|[^'])*'|\b(?:void|char|short|int|long|signed|unsigned|float|double)\b`)
	intrinsic    = regexp.MustCompile(`^_[a-z]`)
	longDouble   = regexp.MustCompile(`\(\(double\)([-+.\de]+)L\)`)
)

func gcc(t *testing.T, text string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "gcc", append(args, "-w", "-fno-pie", "-std=gnu17", "-x", "c", "-")...)
	command.Stdin = strings.NewReader(text)
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%.4000s", output)
	return string(output)
}

func including(headers ...string) string {
	return "#include <" + strings.Join(headers, ">\n#include <") + ">\n"
}

// gccNames returns the macros that are defined after a text, and whether each has parameters.
func gccNames(t *testing.T, text string, d dialect) map[string]bool {
	t.Helper()
	names := map[string]bool{}
	for line := range strings.Lines(gcc(t, text, append(strings.Fields(dialectFlags[d]), "-E", "-dM")...)) {
		if name, _, hasParameters := strings.Cut(strings.Fields(line)[1], "("); !withheld.MatchString(name) {
			names[name] = hasParameters
		}
	}
	return names
}

// gccMacros returns what each macro expands to after a text, or opaqueValue.
func gccMacros(t *testing.T, text string, d dialect) map[string]string {
	t.Helper()
	macros, uses := map[string]string{}, ""
	for name, hasParameters := range gccNames(t, text, d) {
		macros[name] = opaqueValue
		if !hasParameters {
			uses += fmt.Sprintf("@\"%s\" %[1]s\n", name)
		}
	}
	for _, use := range strings.Split(gcc(t, text+uses, append(strings.Fields(dialectFlags[d]), "-E", "-P")...), `@"`)[1:] {
		name, value, _ := strings.Cut(use, `"`)
		value = longDouble.ReplaceAllString(strings.TrimSpace(value), "$1")
		if !strings.ContainsFunc(literalToken.ReplaceAllString(value, ""), func(r rune) bool { return isWordByte(byte(r)) || strings.ContainsRune("{}\n", r) }) {
			macros[name] = value
		}
	}
	return macros
}

// writeTable groups the macros of all the headers in all the dialects by what defines them.
func writeTable(t *testing.T) {
	predefined := gccMacros(t, "", defaultDialect)
	definers := map[string]map[dialect]string{} // by the table's line
	note := func(name, value string, d dialect, header string) {
		line := strings.TrimSpace(name + " " + value)
		if definers[line] == nil {
			definers[line] = map[dialect]string{}
		}
		definers[line][d] += " " + header
	}
	for name, value := range predefined {
		note(name, value, defaultDialect, predefinedHeader)
	}
	dialects := slices.Sorted(maps.Keys(dialectFlags))
	for _, d := range dialects {
		for _, header := range slices.Concat(systemHeaders, intrinsicsHeaders) {
			for name, value := range gccMacros(t, including(header), d) {
				isIntrinsic := value == opaqueValue && slices.Contains(intrinsicsHeaders, header) && intrinsic.MatchString(name)
				if _, isPredefined := predefined[name]; !isPredefined && !isIntrinsic {
					note(name, value, d, header)
				}
			}
		}
	}
	groups := map[string]string{}
	for _, line := range slices.Sorted(maps.Keys(definers)) {
		sharing, title := map[string][]string{}, ""
		for _, d := range dialects {
			if headers := definers[line][d]; headers != "" {
				sharing[headers] = append(sharing[headers], string(d))
			}
		}
		for _, headers := range slices.Sorted(maps.Keys(sharing)) {
			title += "@" + strings.Join(sharing[headers], ",") + headers + "\n"
		}
		groups[title] += line + "\n"
	}
	text := "The macros of gcc 12 and glibc 2.36 on x86-64 Linux. Do not edit: go test -run TableOfMacros -update writes this file.\n"
	for _, title := range slices.Sorted(maps.Keys(groups)) {
		text += "\n" + title + groups[title]
	}
	require.NoError(t, os.WriteFile("system.txt", []byte(text), 0o666))
}

// needTheTablesGCC skips a test unless gcc and its headers are of the target and the versions that the table describes.
func needTheTablesGCC(t *testing.T) {
	t.Helper()
	outside.Need(t, "gcc")
	versions := gcc(t, including("limits.h")+"@ __GNUC__ __GLIBC_MINOR__ __x86_64__", "-E", "-P")
	if !strings.Contains(versions, "@ 12 36 1") && os.Getenv("CI") == "" {
		t.Skip("this is not gcc 12 with glibc 2.36 on x86-64")
	}
}

// The built-in headers may define more than gcc's do, and must not define less.
func TestTheTableOfMacrosIsGCCs(t *testing.T) {
	if *update {
		writeTable(t)
		return
	}
	needTheTablesGCC(t)
	check := func(text string, d dialect) {
		var tests strings.Builder
		for name := range gccNames(t, text, d) {
			fmt.Fprintf(&tests, "#ifndef %s\nlacks %[1]s\n#endif\n", name)
		}
		assert.NotContains(t, spell(run(t, text+tests.String(), strings.Fields(strings.ReplaceAll(dialectFlags[d], "-D", ""))...)), "lacks", "%s: %.40s", d, text)
	}
	check("", defaultDialect)
	for d := range dialectFlags {
		check(including(systemHeaders...), d)
	}
	for _, header := range []string{"float.h", "inttypes.h", "limits.h", "math.h", "stdio.h", "stdlib.h", "sys/param.h"} {
		check(including(header), defaultDialect)
	}
}

func TestMacrosHaveGCCsValuesAndTypes(t *testing.T) {
	needTheTablesGCC(t)
	text := including(systemHeaders...)
	var uses, assertions strings.Builder
	for name, value := range gccMacros(t, text, defaultDialect) {
		if value != opaqueValue && strings.ContainsAny(value, "0123456789'") && !strings.ContainsAny(value, `*",`) {
			fmt.Fprintf(&uses, "@ \"%s\" %[1]s\n", name)
		}
	}
	for _, name := range strings.Fields("INT8_C UINT8_C INT16_C UINT16_C INT32_C UINT32_C INT64_C UINT64_C INTMAX_C UINTMAX_C __UINT32_C __INT64_C") {
		fmt.Fprintf(&uses, "@ \"%s(7)\" %[1]s(7)\n", name)
	}
	ours := strings.Split(spell(run(t, text+uses.String())), `@ "`)[1:]
	require.Greater(t, len(ours), 3000)
	for _, use := range ours {
		name, value, _ := strings.Cut(use, `"`)
		fmt.Fprintf(&assertions, "_Static_assert(__builtin_types_compatible_p(__typeof__(%s), __typeof__(%s)) && (%[1]s) == (%[2]s), %[1]q);\n", name, value)
	}
	gcc(t, text+assertions.String(), "-fsyntax-only")
}
