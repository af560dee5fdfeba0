package testenv

import (
	"context"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// resolverRules makes every name under .test a loopback origin that is not a secure context,
// and makes every other name and address unreachable.
const resolverRules = "MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"

// Browser is a headless Chromium that can reach loopback only.
type Browser struct{ ctx context.Context }

// Chromium starts a browser that lasts as long as the test. Starting is slow and a tab is
// cheap, so share one browser among subtests.
func Chromium(t testing.TB) *Browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], // these turn background networking off
		chromedp.ExecPath(Require(t, "chromium", "chromium-browser", "google-chrome")),
		chromedp.DisableGPU,
		chromedp.WindowSize(1280, 900),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true),
		// Even a headless window renders its address bar's pop-ups, which costs more than most tests.
		chromedp.Flag("disable-features", "Translate,WebUIOmniboxPopup,WebUIOmniboxAimPopup"),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", resolverRules),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // Chromium refuses to sandbox root
	)
	// Not the test's context, which ends before the tabs' clean-ups have run.
	allocator, release := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(release)
	ctx, stop := chromedp.NewContext(allocator)
	t.Cleanup(stop)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("start Chromium: %v", err)
	}
	return &Browser{ctx}
}

// Tab is a page with cookies and permissions of its own. The tabs of a browser share its clipboard.
type Tab struct {
	t   testing.TB
	ctx context.Context

	mu         sync.Mutex
	requests   []string
	console    []string
	exceptions []string
}

// Tab opens a tab until the test ends. The test then fails if the page threw an exception that
// nothing caught, or made an HTTP request to any host and port but those of the servers' URLs.
func (b *Browser) Tab(t testing.TB, servers ...string) *Tab {
	t.Helper()
	tab := &Tab{t: t}
	ctx, closeTab := chromedp.NewContext(b.ctx, chromedp.WithNewBrowserContext(), chromedp.WithListener(tab.record))
	tab.ctx = ctx
	t.Cleanup(func() {
		closeTab()
		for _, request := range strays(tab.Requests(), servers) {
			t.Errorf("the page asked for %s, which is on none of %q", request, servers)
		}
		for _, exception := range tab.snapshot(&tab.exceptions) {
			t.Errorf("the page threw: %s", exception)
		}
	})
	// Only one window has the focus, and a page without it may not touch the clipboard.
	focus := emulation.SetFocusEmulationEnabledParams{Enabled: true}
	if _, err := chromedp.Call(ctx, emulation.SetFocusEmulationEnabled, focus); err != nil {
		t.Fatalf("open a tab: %v", err)
	}
	return tab
}

// strays returns the HTTP requests that are for none of the servers.
func strays(requests, servers []string) []string {
	return slices.DeleteFunc(requests, func(request string) bool {
		return !strings.HasPrefix(request, "http") ||
			slices.ContainsFunc(servers, func(server string) bool { return hostOf(server) == hostOf(request) })
	})
}

func hostOf(rawURL string) string {
	u, err := url.Parse(rawURL)
	if err != nil {
		return rawURL
	}
	return u.Host
}

func (tab *Tab) record(event any) {
	tab.mu.Lock()
	defer tab.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		tab.requests = append(tab.requests, e.Request.URL)
	case *runtime.EventExceptionThrown:
		tab.exceptions = append(tab.exceptions, (&chromedp.ExceptionError{ExceptionDetails: e.ExceptionDetails}).Error())
	case *runtime.EventConsoleAPICalled:
		var words []string
		for _, arg := range e.Args {
			words = append(words, strings.Trim(string(arg.Value), `"`)+arg.Description)
		}
		tab.console = append(tab.console, strings.Join(words, " "))
	}
}

func (tab *Tab) snapshot(list *[]string) []string {
	tab.mu.Lock()
	defer tab.mu.Unlock()
	return slices.Clone(*list)
}

// Requests returns the URLs that the page has asked for so far, whatever their scheme.
func (tab *Tab) Requests() []string { return tab.snapshot(&tab.requests) }

// Console returns the lines that the page's scripts have written to the console so far.
func (tab *Tab) Console() []string { return tab.snapshot(&tab.console) }

// Context returns the tab's chromedp context, for the protocol's own commands and events.
func (tab *Tab) Context() context.Context { return tab.ctx }

// Do runs the steps, and ends the test if one fails or they take a minute.
func (tab *Tab) Do(steps ...chromedp.Action[chromedp.Void]) {
	tab.t.Helper()
	Run(tab, chromedp.Steps(steps...))
}

// Run is Do for an action that has a result.
func Run[T any](tab *Tab, action chromedp.Action[T]) T {
	tab.t.Helper()
	ctx, cancel := context.WithTimeout(tab.ctx, patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		tab.t.Fatalf("in Chromium: %v\nconsole: %q", err, tab.Console())
	}
	return result
}

// Eval returns the value of a JavaScript expression, awaited if it is a promise.
func Eval[T any](tab *Tab, expression string) T {
	tab.t.Helper()
	return Run(tab, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// Clipboard returns what a user would get by pasting. It needs no permission and works on any
// origin, but takes the page's focus and selection.
func (tab *Tab) Clipboard() string {
	tab.t.Helper()
	Eval[bool](tab, `window.pasteBox = document.createElement('textarea');
		(document.querySelector('dialog[open]') ?? document.body).append(pasteBox); pasteBox.focus(); true`)
	paste := input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyDown, Commands: []string{"paste"}}
	if _, err := chromedp.Call(tab.ctx, input.DispatchKeyEvent, paste); err != nil {
		tab.t.Fatalf("paste: %v", err)
	}
	return Eval[string](tab, `pasteBox.remove(), pasteBox.value`)
}
