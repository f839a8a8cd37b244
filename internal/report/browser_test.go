package report_test

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/wattflow/wattflow/internal/results"
	"github.com/wattflow/wattflow/internal/testenv/browser"
)

// inspect also presses the first button, and reads back the file that it would save.
const inspect = `(async () => {
	const texts = selector => [...document.querySelectorAll(selector)].map(e => e.textContent);
	let saved;
	URL.createObjectURL = blob => { saved = blob; return "#"; };
	HTMLAnchorElement.prototype.click = () => {};
	document.querySelector("figure button").click();
	const file = new DOMParser().parseFromString(await saved.text(), "image/svg+xml");
	const outside = label => {
		const inner = label.getBoundingClientRect(), outer = label.ownerSVGElement.getBoundingClientRect();
		return inner.left < outer.left - 1 || inner.right > outer.right + 1;
	};
	return {
		Heading: texts("h1")[0], Verdict: texts("#verdict")[0], Cells: texts("td"), Labels: texts("svg text"),
		Injected: document.querySelectorAll("img, h1 *, #verdict p *, td b, svg b").length,
		Clipped: [...document.querySelectorAll("svg text")].filter(outside).map(e => e.textContent),
		Saved: file.querySelector("parsererror") ? [] : [...file.querySelectorAll("text")].map(e => e.textContent),
	};
})()`

func TestPageInABrowser(t *testing.T) {
	ctx := browser.Start(t)
	address := (&url.URL{Scheme: "file", Path: filepath.ToSlash(filepath.Join(run(t, awkwardSpec), results.ReportFile))}).String()
	var mu sync.Mutex
	var requests, complaints []string
	check(t, chromedp.Listen(ctx, func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			if !strings.HasPrefix(e.Request.URL, "data:") {
				requests = append(requests, e.Request.URL)
			}
		case *log.EventEntryAdded: // such as a request that the page's own policy blocked
			complaints = append(complaints, e.Entry.Text)
		case *runtime.EventExceptionThrown:
			complaints = append(complaints, e.ExceptionDetails.Text)
		}
	}))
	check(t, chromedp.Do(ctx, chromedp.Navigate(address)))
	seen, err := chromedp.Run(ctx, chromedp.Evaluate[struct {
		Heading, Verdict              string
		Cells, Labels, Clipped, Saved []string
		Injected                      int
	}](inspect, chromedp.EvalAwaitPromise))
	check(t, err)

	if seen.Heading != awkward || !strings.HasPrefix(seen.Verdict, awkward+" has the lowest energy_j") || seen.Injected > 0 {
		t.Errorf("a name became markup: heading %q, verdict %q, %d elements", seen.Heading, seen.Verdict, seen.Injected)
	}
	for where, texts := range map[string][]string{"table": seen.Cells, "pictures": seen.Labels, "saved picture": seen.Saved} {
		if !slices.Contains(texts, awkward) {
			t.Errorf("the policy's name is not text in the %s", where)
		}
	}
	if len(seen.Clipped) > 0 {
		t.Errorf("these labels run over their pictures' edges: %q", seen.Clipped)
	}
	mu.Lock()
	defer mu.Unlock()
	if !slices.Equal(requests, []string{address}) || len(complaints) > 0 {
		t.Errorf("the browser requested %q, and logged %q", requests, complaints)
	}
}
