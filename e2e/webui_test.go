package e2e

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/wattflow/wattflow/internal/testenv/browser"
)

var screenshots = flag.String("screenshots", "", "a folder to save the Web UI's pages in")

func TestWebUIShowsTheExperiment(t *testing.T) {
	s := newSite(t)
	tab := browser.Start(t)
	s.writeGated()
	running := s.start("run", "gated.yaml")
	link := running.await(`Web UI: ((\S+/workflows)/(\S+))\n`)
	s.awaitGate()
	see := func(name, address string, texts ...string) {
		t.Helper()
		s.must(chromedp.Do(tab, chromedp.Navigate(address)))
		// Markdown is shown in frames.
		const shown = `[document, ...[...document.querySelectorAll("iframe")].map(f => f.contentDocument)].map(d => d?.body?.innerText).join("\n")`
		for _, text := range texts {
			eventually(t, fmt.Sprintf("%q at %s", text, address), func() bool {
				page, err := chromedp.Run(tab, chromedp.Evaluate[string](shown))
				s.must(tab.Err())
				return err == nil && strings.Contains(page, text)
			})
		}
		if *screenshots != "" {
			picture, err := chromedp.Run(tab, chromedp.CaptureScreenshot())
			s.must(err)
			s.must(os.WriteFile(filepath.Join(*screenshots, name+".png"), picture, 0o644))
		}
	}
	see("search", link[2]+`?query=WattflowStudy="solar" AND WattflowName="gated"`, link[3])
	see("timeline", link[1], link[3], "Running", "look up every stage in the store")
	page, err := chromedp.Run(tab, chromedp.Evaluate[string]("location.href.replace(/[^/]*$/, '')"))
	s.must(err)
	see("progress", page+"user-metadata", "4 trials of the solar study", "To compute", "forward_window: 8h")
}
