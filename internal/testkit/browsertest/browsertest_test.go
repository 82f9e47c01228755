package browsertest

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// witness keeps the errors that would fail a test.
type witness struct {
	testing.TB
	errors string
}

func (w *witness) Error(args ...any) { w.errors += fmt.Sprintln(args...) }

func TestFaultsOfAPageFailItsTest(t *testing.T) {
	folder, w := t.TempDir(), &witness{}
	for name, text := range map[string]string{
		"good.html":  `<title>good</title>`,
		"bad.html":   `<script src="beside.js"></script><iframe src="frame.html"></iframe><script>missing()</script>`,
		"frame.html": "",
		"beside.js":  "",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644))
	}
	t.Run("browser", func(t *testing.T) {
		w.TB = t
		ctx := Open(w, filepath.Join(folder, "good.html"))
		assert.Equal(t, "good", Eval[string](ctx, t, "document.title"))
		Show(ctx, t, filepath.Join(folder, "bad.html"))
	})
	if w.Skipped() {
		t.SkipNow()
	}
	assert.Regexp(t, `a script failed: .*missing`, w.errors)
	assert.Regexp(t, `asked for file:.*beside\.js`, w.errors)
	assert.Regexp(t, `asked for file:.*frame\.html`, w.errors)
	assert.NotContains(t, w.errors, "good.html")
}
