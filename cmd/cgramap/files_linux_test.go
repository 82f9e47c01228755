package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// writers has a command for every flag that names a file. Each writes into the folder out, and its last word is the path.
var writers = []string{
	"map fir --arch 4x4 -o out/f", "map fir --arch 4x4 --out-data out/f", "map fir --arch 4x4 --html out/f", "map fir --arch 4x4 --svg out/f",
	"map fir --arch 4x4 --vcd out/f", "map dot --arch 4x4 --set rows=2 --set cols=2 --mapper sat --ii 2 --emit-model out/f.cnf",
	"sim fir.cgra --out-data out/f", "sim fir.cgra --vcd out/f", "run fir --out-data out/f", "opt fir -o out/f", "arch 4x4 --svg out/f", "scan line.cloog -o out/f",
	"sweep s.db --csv out/f", "sweep s.db --html out/f", "sweep s.db --svg out/f", "sweep s.db --point 1 --toml out/f", "test out/suite.toml --junit out/f",
}

// folderWriters write other files than the one that they name.
var folderWriters = []string{"rtl fir.cgra -o out/rtl", "rtl fir.cgra -o out/new/rtl", "test out/suite.toml --update", "sweep s.toml --db out/old.db", "sweep s.toml --db out/new.db"}

// site is a folder with inputs, and with earlier outputs in out.
type site struct {
	*testing.T
	folder string
}

func newSite(t *testing.T) site {
	folder, err := os.MkdirTemp("", "cgramap-test") // t.TempDir lies in a folder that other users cannot enter
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(folder)) })
	s := site{t, folder}
	require.NoError(t, os.Chmod(folder, 0o755))
	require.NoError(t, os.Mkdir(s.path("out"), 0o755))
	for name, text := range map[string]string{
		"s.toml": "kernels = 'dot'\narch = '4x4'\n[vary]\nrows = [2, 3]", "line.cloog": "c\n0 2\n0\n1\n1\n2 3\n1 1 0\n1 -1 9\n0 0 0\n0\n0\n",
		"out/suite.toml": "[[case]]\nkernel = 'dot'\narch = '4x4'\nmax_ii = 9\noutputs = 'dot.json'", "out/f": "old", "out/f.cnf": "old",
	} {
		require.NoError(t, os.WriteFile(s.path(name), []byte(text), 0o644))
	}
	for _, line := range []string{"map fir --arch 4x4 -o fir.cgra", "sweep s.toml", "sweep s.toml --db out/old.db", "rtl --arch adres -o out/rtl"} {
		output, err := s.command(line).CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	return s
}

func (s site) path(name string) string { return filepath.Join(s.folder, name) }

// command runs this binary by a path that any user may follow.
func (s site) command(line string) *exec.Cmd {
	command := exec.CommandContext(s.Context(), "/proc/self/exe", strings.Fields(line)...)
	command.Args[0], command.Dir = "cgramap", s.folder
	return command
}

// cramped is command with files limited to so many blocks of 512 bytes.
func (s site) cramped(blocks int, line string) *exec.Cmd {
	command := exec.CommandContext(s.Context(), "sh", "-c", "ulimit -f "+strconv.Itoa(blocks)+"; exec cgramap "+line)
	command.Dir = s.folder
	return command
}

// contents returns every file's text and every folder, by path.
func (s site) contents() map[string]string {
	found := map[string]string{}
	require.NoError(s, filepath.WalkDir(s.folder, func(path string, entry fs.DirEntry, err error) error {
		var text []byte
		if err == nil && entry.Type().IsRegular() {
			text, err = os.ReadFile(path)
		}
		found[path] = string(text)
		return err
	}))
	return found
}

func (s site) assertUnchanged(before map[string]string, line string) {
	after := s.contents()
	assert.ElementsMatch(s, slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)), line)
	for path := range before {
		assert.True(s, before[path] == after[path], "%s changed %s", line, path)
	}
}

// refuses runs a command that must end with exit code 1 and a message, and change no file.
func (s site) refuses(command *exec.Cmd, message string) {
	before, line := s.contents(), strings.Join(command.Args, " ")
	var stderr bytes.Buffer
	command.Stderr = &stderr
	assert.EqualError(s, command.Run(), "exit status 1", line)
	assert.Regexp(s, message, stderr.String(), line)
	assert.NotContains(s, stderr.String(), ".cgramap-", line)
	s.assertUnchanged(before, line)
}

func TestAFullDiskChangesNoFile(t *testing.T) {
	s := newSite(t)
	for _, line := range slices.Concat(writers, folderWriters) {
		s.refuses(s.cramped(0, line), `(?s)cannot write .*hint: make room`)
	}
	s.refuses(s.cramped(20, "rtl fir.cgra -o out/rtl"), "cannot write out/rtl/cgra.v: file too large")
	s.refuses(s.cramped(4, "sweep s.db --csv out/f --html out/page"), "cannot write out/page: file too large")
	require.NoError(t, os.Symlink("out/f", s.path("link")))
	s.refuses(s.cramped(1, "map fir --arch 4x4 -o link"), "cannot write link: file too large")

	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	require.NoError(t, err)
	defer full.Close()
	for _, line := range []string{"run fir", "arch --json", "map fir --arch 4x4 --vcd -", "map fir --arch 4x4 --trace", "sweep s.db --csv -",
		"", "--help", "map --help", "help map", "--version", "completion bash"} {
		command := s.command(line)
		command.Stdout = full
		s.refuses(command, "cannot write (standard output|the trace): no space left")
	}
}

// setWriters has the commands that write several files, with the flags that name them.
var setWriters = map[string][]string{
	"map fir --arch 4x4": {"-o", "--out-data", "--html", "--svg", "--vcd"},
	"sim fir.cgra":       {"--out-data", "--vcd"},
}

func TestOneFileThatFailsKeepsAllOthersOld(t *testing.T) {
	s := newSite(t)
	for start, flags := range setWriters {
		for _, failing := range flags {
			line := start + " " + failing + " /dev/full"
			for _, flag := range flags {
				if flag != failing {
					require.NoError(t, os.WriteFile(s.path("out/"+flag), []byte("old"), 0o644))
					line += " " + flag + " out/" + flag
				}
			}
			s.refuses(s.command(line), "cannot write /dev/full: no space left")
		}
	}
}

// The disk is a tmpfs in a mount namespace of the test's own. It grows until the command succeeds, so it fills within one file after another.
func TestADiskThatFillsLeavesAllFilesOld(t *testing.T) {
	s := newSite(t)
	onDisk := func(kilobytes int, script string) (string, error) {
		command := exec.CommandContext(t.Context(), "sh", "-c", fmt.Sprintf("mount -t tmpfs -o size=%dk none out && %s", kilobytes, script))
		root := func(id int) []syscall.SysProcIDMap { return []syscall.SysProcIDMap{{HostID: id, Size: 1}} }
		command.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS, UidMappings: root(os.Getuid()), GidMappings: root(os.Getgid())}
		command.Dir = s.folder
		output, err := command.CombinedOutput()
		return string(output), err
	}
	if output, err := onDisk(4, "true"); err != nil {
		t.Skipf("this system lets the test mount no file system: %v %s", err, output)
	}
	for start, flags := range setWriters {
		script, line := "", "cgramap "+start
		for _, flag := range flags {
			script, line = script+"echo old >out/"+flag+"; ", line+" "+flag+" out/"+flag
		}
		script += line + ` >/dev/null; echo "exit $?, $(grep -lx old out/* | wc -l) old of $(ls -A out | wc -l)"`
		page, failures := os.Getpagesize()/1024, 0
		for room := page; ; room *= 2 {
			output, err := onDisk(page*len(flags)+room, script)
			require.NoError(t, err, output)
			if strings.Contains(output, "exit 0") {
				assert.Contains(t, output, fmt.Sprintf("exit 0, 0 old of %d\n", len(flags)))
				break
			}
			require.Regexp(t, fmt.Sprintf(`(?s)no space left.*exit 1, %d old of %[1]d\n`, len(flags)), output)
			failures++
		}
		assert.Positive(t, failures, line)
	}
}

func TestASweepGoesOnAfterTheDiskWasFull(t *testing.T) {
	s := newSite(t)
	require.NoError(t, os.WriteFile(s.path("s.toml"), []byte("kernels = 'dot'\narch = '4x4'\n[vary]\nrows = [2, 3]\nseed = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]"), 0o644))
	output, err := s.cramped(100, "sweep s.toml").CombinedOutput()
	require.EqualError(t, err, "exit status 1")
	assert.Contains(t, string(output), "the disk is full")
	output, err = s.command("sweep s.toml").CombinedOutput()
	require.NoError(t, err)
	assert.Regexp(t, `^20 points: 20 verified \((\d|1[0-7]) ran now\)`, string(output), "the earlier two points stay, and some new ones")
	assert.NoFileExists(t, s.path("s.db-wal"))
}

func TestAReadOnlyPlaceIsRefused(t *testing.T) {
	s := newSite(t)
	asUser := func(line string) *exec.Cmd {
		command := s.command(line)
		if os.Getuid() == 0 {
			const nobody = 65534
			command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		}
		return command
	}
	setModes := func(ofFolders, ofFiles fs.FileMode) {
		for path := range s.contents() {
			mode := ofFiles
			if info, err := os.Stat(path); err == nil && info.IsDir() {
				mode = ofFolders
			}
			require.NoError(t, os.Chmod(path, mode))
		}
	}
	defer setModes(0o755, 0o644)
	setModes(0o555, 0o666)
	for _, line := range slices.Concat(writers, folderWriters) {
		s.refuses(asUser(line), "cannot (write|make the folder) out/.*: permission denied")
	}
	setModes(0o777, 0o444)
	s.refuses(asUser("run fir --out-data out/f"), "cannot write out/f: permission denied")

	setModes(0o555, 0o444)
	output, err := asUser("sweep s.db --csv -").CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Equal(t, 2, strings.Count(string(output), ",verified,"))
}

func TestASignalLeavesOnlyTheOldFiles(t *testing.T) {
	s := newSite(t)
	// Nothing reads the trace or the pipe, so no command can end before its signal.
	require.NoError(t, syscall.Mkfifo(s.path("pipe"), 0o600))
	require.NoError(t, os.Remove(s.path("out/rtl/memory.v")))
	require.NoError(t, os.Symlink("../../pipe", s.path("out/rtl/memory.v")))
	const tracing = "map fir -D TAPS=20000 --arch 4x4 --trace --vcd out/f"
	for line, signals := range map[string][]syscall.Signal{
		tracing:                              {syscall.SIGINT, syscall.SIGTERM, syscall.SIGPIPE},
		"sweep s.db --csv out/f --html pipe": {syscall.SIGINT, syscall.SIGTERM},
		"rtl fir.cgra -o out/rtl":            {syscall.SIGINT, syscall.SIGTERM},
	} {
		for _, sent := range signals {
			before, command := s.contents(), s.command(line)
			var stderr bytes.Buffer
			command.Stderr = &stderr
			stdout, err := command.StdoutPipe()
			require.NoError(t, err)
			require.NoError(t, command.Start())
			require.Eventually(t, s.hasADraft, time.Minute, time.Millisecond, line)
			if sent == syscall.SIGPIPE {
				require.NoError(t, stdout.Close())
			} else {
				require.NoError(t, command.Process.Signal(sent))
			}
			assert.EqualError(t, command.Wait(), "exit status "+strconv.Itoa(128+int(sent)), line)
			assert.Contains(t, stderr.String(), sent.String()+": did not write out/", line)
			s.assertUnchanged(before, line)
		}
	}
}

func (s site) hasADraft() bool {
	outer, _ := filepath.Glob(s.path("out/.cgramap-*"))
	inner, _ := filepath.Glob(s.path("out/rtl/.cgramap-*"))
	return slices.ContainsFunc(append(outer, inner...), func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.Size() > 0
	})
}

func TestAClosedPipeCostsNoFile(t *testing.T) {
	s := newSite(t)
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	require.NoError(t, reader.Close())
	defer writer.Close()
	for _, line := range []string{"sweep s.toml --csv - --svg out/f", "map fir --arch 4x4 --svg out/f"} {
		require.NoError(t, os.Remove(s.path("out/f")))
		command := s.command(line)
		command.Stdout = writer
		assert.EqualError(t, command.Run(), "signal: broken pipe")
		assert.Contains(t, s.contents()[s.path("out/f")], "</svg>")
		assert.NoFileExists(t, s.path("s.db-wal"))
	}
}

func TestASignalLeavesASweepsResultsAsOneFile(t *testing.T) {
	s := newSite(t)
	long := "kernels = 'dot'\narch = '4x4'\n[vary]\nrows = [2, 3]\nseed = [1"
	for seed := 2; seed < 5000; seed++ {
		long += ", " + strconv.Itoa(seed)
	}
	require.NoError(t, os.WriteFile(s.path("s.toml"), []byte(long+"]"), 0o644))
	for _, sent := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		command := s.command("sweep s.toml --csv out/f")
		require.NoError(t, command.Start())
		require.Eventually(t, func() bool { _, err := os.Stat(s.path("s.db-wal")); return err == nil }, time.Minute, time.Millisecond)
		require.NoError(t, command.Process.Signal(sent))
		assert.EqualError(t, command.Wait(), "exit status "+strconv.Itoa(128+int(sent)))
		assert.NoFileExists(t, s.path("s.db-wal"))
		assert.Equal(t, "old", s.contents()[s.path("out/f")])
		output, err := s.command("sweep s.db").Output()
		require.NoError(t, err)
		assert.Regexp(t, `^\d+ points: \d+ verified`, string(output))
	}
}
