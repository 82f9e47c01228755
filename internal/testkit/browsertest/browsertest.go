// Package browsertest opens pages in headless Chromium, for tests.
//
// This package may change in any release.
package browsertest

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"cgramap/internal/testkit/outside"
)

const program = "chromium"

// patience ends a test that waits for what never comes.
const patience = 2 * time.Minute

// Open starts a browser that shows a file, and returns its chromedp context. It skips the test where there is no Chromium.
// The test fails on a script's error, a dialog, or a request for anything but the file. The browser ends with the test.
func Open(t testing.TB, path string) context.Context {
	t.Helper()
	outside.Need(t, program)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.WindowSize(1500, 950),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"), // a faulty page fails its test without reaching anything
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))          // Chromium does not start as root with one
	ctx, stopWaiting := context.WithTimeout(context.Background(), patience)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	w := &watch{abort: stopWaiting}
	ctx, closeTab := chromedp.NewContext(ctx, chromedp.WithListener(w.see))
	t.Cleanup(func() {
		_, _ = chromedp.Run(ctx, chromedp.Evaluate[int]("0")) // earlier events arrive before its answer
		closeTab()
		stopBrowser()
		stopWaiting()
		w.lock.Lock()
		defer w.lock.Unlock()
		for _, fault := range w.faults {
			t.Error(fault)
		}
	})
	Show(ctx, t, path)
	return ctx
}

// Show has the browser of a context from Open load another file, which is much quicker than a new browser.
func Show(ctx context.Context, t testing.TB, path string) {
	t.Helper()
	path, err := filepath.Abs(path)
	require.NoError(t, err)
	Do(ctx, t, chromedp.Navigate((&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String()))
}

// Do runs actions, and ends the test if one fails.
func Do(ctx context.Context, t testing.TB, actions ...chromedp.Action[chromedp.Void]) {
	t.Helper()
	require.NoError(t, chromedp.Do(ctx, actions...))
}

// Eval returns the value of a JavaScript expression in the page.
func Eval[T any](ctx context.Context, t testing.TB, expression string) T {
	t.Helper()
	value, err := chromedp.Run(ctx, chromedp.Evaluate[T](expression))
	require.NoError(t, err, expression)
	return value
}

// Screenshot writes NAME.png into the folder that the variable CGRAMAP_SCREENSHOTS names, if it is set.
func Screenshot(ctx context.Context, t testing.TB, name string) {
	t.Helper()
	if folder := os.Getenv("CGRAMAP_SCREENSHOTS"); folder != "" {
		picture, err := chromedp.Run(ctx, chromedp.CaptureScreenshot())
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(folder, name+".png"), picture, 0o644))
	}
}

// watch collects what a page must not do.
type watch struct {
	abort  context.CancelFunc
	lock   sync.Mutex
	faults []string
}

func (w *watch) see(event any) {
	switch e := event.(type) {
	case *runtime.EventExceptionThrown:
		cause := e.ExceptionDetails.Text
		if thrown := e.ExceptionDetails.Exception; thrown != nil {
			cause += " " + thrown.Description
		}
		w.add("a script failed: %s", cause)
	case *runtime.EventConsoleAPICalled:
		if e.Type == "error" || e.Type == "assert" {
			w.add("a script called console.%s", e.Type)
		}
	case *log.EventEntryAdded:
		if e.Entry.Level == "error" {
			w.add("the browser reports: %s", e.Entry.Text)
		}
	case *page.EventJavascriptDialogOpening:
		w.add("the page opened a dialog: %s", e.Message)
		w.abort() // it would block every later action
	case *network.EventWebSocketCreated:
		w.add("the page opened a socket to %s", e.URL)
	case *network.EventRequestWillBeSent:
		scheme, _, _ := strings.Cut(e.Request.URL, ":")
		shown := scheme == "file" && e.Type == network.ResourceTypeDocument && e.Initiator.Type == "other" // by Show, and not by the page
		if !shown && scheme != "data" && scheme != "blob" {
			w.add("the page asked for %s", e.Request.URL)
		}
	}
}

func (w *watch) add(format string, args ...any) {
	w.lock.Lock()
	defer w.lock.Unlock()
	w.faults = append(w.faults, fmt.Sprintf(format, args...))
}
