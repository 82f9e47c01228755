//go:build unix

package outfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func write(path, text string) error { return new(Set).Write(Bytes(path, []byte(text))) }

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func modeOf(t *testing.T, path string) fs.FileMode {
	info, err := os.Lstat(path)
	require.NoError(t, err)
	return info.Mode()
}

func TestANewFileFollowsTheUmaskAndAnOldOneKeepsItsMode(t *testing.T) {
	t.Chdir(t.TempDir())
	defer syscall.Umask(syscall.Umask(0o027))
	name := strings.Repeat("n", 255)
	require.NoError(t, write(name, "first"))
	assert.Equal(t, fs.FileMode(0o640), modeOf(t, name))
	require.NoError(t, os.Chmod(name, 0o766))
	require.NoError(t, write(name, "second"))
	assert.Equal(t, fs.FileMode(0o766), modeOf(t, name))
	assert.Equal(t, "second", read(t, name))
}

func TestALinkStaysALink(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.MkdirAll("a/b", 0o700))
	require.NoError(t, errors.Join(os.Symlink("a/b", "short"), os.Symlink("../target", "a/b/link"), os.Symlink("loop", "loop")))
	assert.True(t, Same("short/link", "a/target"))
	assert.False(t, Same("short/link", "target"))
	require.NoError(t, write("short/link", "text"))
	assert.Equal(t, "text", read(t, "a/target"))
	assert.Equal(t, fs.ModeSymlink, modeOf(t, "short/link").Type())
	assert.ErrorContains(t, write("loop", "text"), "cannot write loop: too many levels")
}

func TestAFileThatAShellHasOpenedIsAddedTo(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, write("log", "first\n"))
	log, err := os.OpenFile("log", os.O_WRONLY|os.O_APPEND, 0)
	require.NoError(t, err)
	defer log.Close()
	require.NoError(t, write(fmt.Sprint("/dev/fd/", log.Fd()), "second\n"))
	assert.Equal(t, "first\nsecond\n", read(t, "log"))
}

func TestASetIsWrittenWholeOrNotAtAll(t *testing.T) {
	fault := errors.New("the producer failed")
	for want, last := range map[error]func(*Set) error{
		fault:        func(*Set) error { return fault },
		errAbandoned: func(s *Set) error { s.Abandon(); return errAbandoned },
	} {
		t.Chdir(t.TempDir())
		require.NoError(t, write("old", "old"))
		set := &Set{}
		require.NoError(t, set.MakeFolder("new/inner"))
		err := set.Write(Bytes("old", nil), Bytes("new/inner/a", nil), File{"last", func(io.Writer) error { return last(set) }})
		assert.ErrorIs(t, err, want)
		entries, err := os.ReadDir(".")
		require.NoError(t, err)
		assert.Len(t, entries, 1)
		assert.Equal(t, "old", read(t, "old"))
	}
}

func TestAFailedRenameBringsTheOldFilesBack(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, write("old", "old"))
	set := &Set{}
	require.NoError(t, set.Add(Bytes("old", []byte("new")), Bytes("new", nil), Bytes("blocked", nil)))
	assert.Equal(t, "old", read(t, "old"))
	require.NoError(t, os.Mkdir("blocked", 0o700))
	assert.ErrorContains(t, set.Write(), "cannot write blocked")
	assert.Equal(t, "old", read(t, "old"))
	names, _ := filepath.Glob("*")
	assert.Equal(t, []string{"blocked", "old"}, names)

	require.NoError(t, new(Set).Write(Bytes("old", []byte("new")), Bytes("new", nil)))
	assert.Equal(t, "new", read(t, "old"))
	names, _ = filepath.Glob("*")
	assert.Equal(t, []string{"blocked", "new", "old"}, names)
}
