package textfile_test

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/internal/files/textfile"
)

func TestEveryWayOfSavingGivesOneText(t *testing.T) {
	for name, saved := range map[string]string{
		"LF": "a\n\nb\n", "CRLF": "a\r\n\r\nb\r\n", "CR": "a\r\rb\r", "mixed": "a\r\n\rb\n",
		"byte-order mark": "\ufeffa\n\nb\n", "UTF-16 with CR": "\xff\xfea\x00\r\x00\r\x00b\x00\r\x00",
	} {
		path := filepath.Join(t.TempDir(), "file")
		require.NoError(t, os.WriteFile(path, []byte(saved), 0o600))
		text, err := textfile.Read(path)
		require.NoError(t, err, name)
		require.Equal(t, "a\n\nb\n", text, name)
	}
}

func TestAFilePastTheLimitIsRefusedWhateverItsEncoding(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte("\xff\xfe"), 0o600)) // as text, it would be half as long
	require.NoError(t, os.Truncate(path, textfile.MaxBytes+1))
	_, err := textfile.Read(path)
	require.EqualError(t, err, path+": the file is larger than the limit of 256 MB")
}

func TestAFileWithoutEndIsRefused(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there is no such device")
	}
	_, err := textfile.Read("/dev/zero")
	require.ErrorContains(t, err, "larger than the limit")
}
