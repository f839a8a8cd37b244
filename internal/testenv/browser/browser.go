// Package browser starts a headless Chromium for a test.
package browser

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/wattflow/wattflow/internal/testenv"
)

// patience is long, since it covers the whole test, and a browser is slow on a loaded machine.
const patience = 10 * time.Minute

// Start returns a chromedp context with one blank tab, and ends the browser with
// the test. It skips the test where no browser is installed. The browser has a
// profile of its own, listens on no port and looks up no host name, so it can
// open files and 127.0.0.1 only.
func Start(tb testing.TB) context.Context {
	tb.Helper()
	ctx, stop := context.WithTimeout(context.Background(), patience)
	tb.Cleanup(stop)
	ctx, release := chromedp.NewExecAllocator(ctx,
		chromedp.ExecPath(testenv.Program(tb, "chromium", "chromium-browser", "google-chrome")),
		chromedp.Flag("headless", true),
		chromedp.Flag("disable-gpu", true),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("no-first-run", true),
		chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-sync", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"),
		chromedp.Flag("no-sandbox", os.Getuid() == 0), // Chromium's sandbox refuses root
		chromedp.WindowSize(1200, 900),
	)
	tb.Cleanup(release)
	ctx, closeTab := chromedp.NewContext(ctx)
	tb.Cleanup(closeTab)
	if err := chromedp.Do(ctx); err != nil {
		tb.Fatalf("starting the browser: %v", err)
	}
	return ctx
}
