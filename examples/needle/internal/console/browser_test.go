package console_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/needletest/testrepo"
)

// A browser is a tab of headless Chromium. Its test fails if a page throws, or breaks its content policy.
type browser struct {
	t   *testing.T
	ctx context.Context
}

const patience = time.Minute

// chromium is the one process of all the tests, as it is slow to start. The first that needs it starts it.
var chromium struct {
	sync.Once
	ctx  context.Context
	stop func()
	err  error
}

func startChromium(path string) {
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1200, 800),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeBrowser := chromedp.NewContext(allocator)
	chromium.ctx, chromium.stop, chromium.err = ctx, func() { closeBrowser(); release() }, chromedp.Do(ctx)
}

// newBrowser opens a tab that shares no cookies or storage with any other.
func newBrowser(t *testing.T) *browser {
	// The whole browser works too, but draws a toolbar for each window.
	path, err := exec.LookPath("chromium-headless-shell")
	if err != nil {
		path = testrepo.Program(t, "chromium")
	}
	chromium.Do(func() { startChromium(path) })
	require.NoError(t, chromium.err)
	ctx, closeTab := chromedp.NewContext(chromium.ctx, chromedp.WithNewBrowserContext())
	messages, read := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(read)
		for message, err := range messages {
			if err == nil && (message.IsException() || message.Source == "security") {
				t.Error(message)
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		<-read
	})
	require.NoError(t, chromedp.Do(ctx))
	return &browser{t, ctx}
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	require.NoError(b.t, chromedp.Do(ctx, steps...))
}

func (b *browser) open(url string) { b.t.Helper(); b.do(chromedp.Navigate(url)) }

func (b *browser) click(selector string) { b.t.Helper(); b.do(chromedp.Click(chromedp.CSS(selector))) }

// value returns an expression as a string.
func (b *browser) value(expression string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	require.NoError(b.t, err)
	return value
}

func (b *browser) text() string { b.t.Helper(); return b.value("document.body.innerText") }

// until waits for an expression to be true, on this page or one that it leads to.
func (b *browser) until(expression string) {
	b.t.Helper()
	for start := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		if done, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool](`document.readyState == "complete" && !!(`+expression+")")); done {
			return
		}
		if time.Since(start) > patience {
			require.FailNow(b.t, "never true: "+expression, b.text())
		}
	}
}

func (b *browser) sees(text string) {
	b.t.Helper()
	b.until(fmt.Sprintf("document.body.innerText.includes(%q)", text))
}

// tabTo presses Tab until the control with some text has the focus, which must show.
func (b *browser) tabTo(text string) {
	b.t.Helper()
	for range 40 {
		if b.do(chromedp.KeyEvent(kb.Tab)); b.value("document.activeElement.textContent") == text {
			require.Equal(b.t, "solid", b.value("getComputedStyle(document.activeElement).outlineStyle"))
			return
		}
	}
	require.FailNow(b.t, "the keyboard does not reach "+text)
}

func (b *browser) press(text string) {
	b.t.Helper()
	b.tabTo(text)
	b.do(chromedp.KeyEvent(kb.Enter))
}

func (b *browser) requireMarkupIsText() {
	b.t.Helper()
	require.Contains(b.t, b.text(), markup)
	require.Equal(b.t, "undefined,0", b.value(`[String(window.pwned), document.querySelectorAll("main img").length]`))
}
