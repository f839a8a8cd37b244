package e2e

import (
	"context"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/wattflow/wattflow/internal/testenv/browser"
)

var screenshots = flag.String("screenshots", "", "a folder to save the Web UI's pages in")

// see waits until a page of the Web UI shows some texts.
func (s *site) see(tab context.Context, name, address string, texts ...string) {
	s.Helper()
	s.must(chromedp.Do(tab, chromedp.Navigate(address)))
	// Markdown is shown in frames.
	const shown = `[document, ...[...document.querySelectorAll("iframe")].map(f => f.contentDocument)].map(d => d?.body?.innerText).join("\n")`
	missing, deadline := texts, time.Now().Add(patience)
	for ; len(missing) > 0 && tab.Err() == nil && time.Now().Before(deadline); time.Sleep(500 * time.Millisecond) {
		// While the page is loading there is nothing to evaluate.
		page, _ := chromedp.Run(tab, chromedp.Evaluate[string](shown))
		missing = slices.DeleteFunc(missing, func(text string) bool { return strings.Contains(page, text) })
	}
	if len(missing) > 0 {
		s.Errorf("%s does not show %q", address, missing)
	}
	if *screenshots != "" {
		picture, err := chromedp.Run(tab, chromedp.CaptureScreenshot())
		s.must(err)
		s.must(os.WriteFile(filepath.Join(*screenshots, name+".png"), picture, 0o644))
	}
}

// sibling returns the address of another of the open workflow's pages.
func (s *site) sibling(tab context.Context, page string) string {
	s.Helper()
	folder, err := chromedp.Run(tab, chromedp.Evaluate[string]("location.origin + location.pathname.replace(/[^/]*$/, '')"))
	s.must(err)
	return folder + page
}

// This one runs alone, since the browser keeps the cores busy and has a deadline.
func TestWebUIShowsTheExperiment(t *testing.T) {
	s := newSite(t)
	tab := browser.Start(t)
	s.writeGated()
	// The server must outlive the run.
	s.serve()
	const markup = "<b>*a*</b> http://a.test"
	s.write("gated.yaml", strings.Replace(s.read("gated.yaml"), "- reactive", "- {name: '"+markup+"', use: reactive}", 1))
	running := s.start("run", "gated.yaml", "--set", "sweep.params.slack=[2h]")
	link := running.await(`Web UI: ((\S+/workflows)/([^\s?]+)\S*)\n`)
	s.awaitGate()
	// The printed link goes first, since its token lets the browser in.
	s.see(tab, "timeline", link[1], link[3], "RUNNING", "look up every stage in the store", "gated, slack 2h, seed 2", markup)
	s.see(tab, "progress", s.sibling(tab, "user-metadata"), "4 trials of the solar study", "To compute", "forward_window: 8h")
	s.see(tab, "search", link[2]+`?query=WattflowStudy="solar" AND WattflowName="gated"`, link[3])
	s.openGate()
	running.wait(0)
	s.see(tab, "finished", link[1], "COMPLETED", `"verdict":`, "solar_utilisation", `"table":`)
}
