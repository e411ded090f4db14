//go:build browser

package browser

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"slotkeeper/internal/testkit/harness"
	"slotkeeper/internal/testkit/wait"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"
)

// Most tests wait for the page's timers, and so run in parallel. Some of those must
// press a button within the three seconds that it is held, so the tests that keep the
// processor busy, with Firefox or with axe-core on every page, run first and alone.
func TestMain(m *testing.M) {
	harness.SetParallel(4)
	harness.Main(m)
}

const (
	windowWidth  = 1280
	windowHeight = 800
)

// driver is what the tests need of a browser.
type driver interface {
	navigate(url string) error
	// evaluate returns the value of an expression, once that is no promise.
	evaluate(script string) (json.RawMessage, error)
	typeKeys(keys string) error
	click(p point) error
	// expect excuses a failed request in the console.
	expect(failure string)
}

// point is a place in the window.
type point struct{ X, Y float64 }

// engine starts a browser that saves its downloads in the given folder.
type engine func(t *testing.T, downloads string) driver

// inEachBrowser runs a test of the main walk.
func inEachBrowser(t *testing.T, test func(t *testing.T, start engine)) {
	for name, start := range map[string]engine{"chromium": startChromium, "firefox": startFirefox} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, start)
		})
	}
}

// tab is a browser with one page.
type tab struct {
	driver
	t               *testing.T
	base, downloads string
}

func (start engine) open(t *testing.T, base string) *tab {
	t.Helper()
	downloads := t.TempDir()
	return &tab{driver: start(t, downloads), t: t, base: base, downloads: downloads}
}

func (b *tab) expectStatus(status int) { b.expect(fmt.Sprint("status of ", status)) }

func (b *tab) visit(path string) {
	b.t.Helper()
	require.NoError(b.t, b.navigate(b.base+path))
}

func (b *tab) keys(keys string) {
	b.t.Helper()
	require.NoError(b.t, b.typeKeys(keys))
}

func eval[T any](b *tab, script string) T {
	b.t.Helper()
	result, err := b.evaluate(script)
	require.NoError(b.t, err)
	var value T
	require.NoError(b.t, json.Unmarshal(result, &value))
	return value
}

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

// until waits for a condition, across any loading of pages.
func (b *tab) until(condition string) {
	b.t.Helper()
	wait.ForSuccess(b.t, condition, func() error {
		met, _ := b.evaluate(`document.readyState === "complete" && !!(` + condition + `)`)
		if string(met) != "true" {
			return notYet{b}
		}
		return nil
	})
}

// notYet reads the page only if it is shown, which is when a wait has failed.
type notYet struct{ b *tab }

func (e notYet) Error() string {
	return fmt.Sprintf("the focus is on %q, the forms hold %q, and the page says:\n%s",
		eval[string](e.b, focusedName),
		eval[[]string](e.b, `[...document.forms].map(form => String(new URLSearchParams(new FormData(form))))`),
		eval[string](e.b, "document.body.innerText"))
}

func (b *tab) sees(text string) {
	b.t.Helper()
	b.until(`document.body.innerText.includes(` + quote(text) + `)`)
}

func (b *tab) seesNo(text string) {
	b.t.Helper()
	b.until(`!document.body.innerText.includes(` + quote(text) + `)`)
}

// focusedName is the name of the control that has the focus, as a screen reader would say it.
const focusedName = `(e => {
	if (e.matches("body, [tabindex='-1']:not(a)")) return "";
	return (e.ariaLabel ?? (e.labels?.[0] ?? e).innerText).trim().replace(/\s+/g, " ");
})(document.activeElement)`

// reach presses Tab until the control whose name starts with name has the
// focus, so whatever a test uses is proved reachable by keyboard.
func (b *tab) reach(name string) {
	b.t.Helper()
	var passed []string
	for range 200 {
		focused := eval[string](b, focusedName)
		if strings.HasPrefix(focused, name) {
			return
		}
		passed = append(passed, focused)
		b.keys(kb.Tab)
	}
	b.t.Fatalf("Tab never reaches %q, only %q", name, passed)
}

// markIfLeaving marks the page if the focus is on a link that loads another in its place.
const markIfLeaving = `window.leaving = (e => e.matches("a[href]:not([target])") && e.protocol.startsWith("http") &&
	!(e.hash && e.pathname + e.search === location.pathname + location.search)
)(document.activeElement)`

// press waits, as a person would, while a button that has just appeared is held, and for the page
// that a link leads to. The old page may have the same words, and keys sent while it goes are lost.
func (b *tab) press(name string) {
	b.t.Helper()
	b.reach(name)
	b.until(`!document.activeElement.ariaDisabled`)
	eval[bool](b, markIfLeaving)
	b.keys(kb.Enter)
	b.until(`!window.leaving`)
}

func (b *tab) fill(label, text string) {
	b.t.Helper()
	b.reach(label)
	b.keys(text)
}

// aim waits until no button is held, and returns the middle of the first button or link whose text starts with name.
func (b *tab) aim(name string) point {
	b.t.Helper()
	find := `[...document.querySelectorAll("button, a")]
		.find(e => e.textContent.trim().startsWith(` + quote(name) + `))`
	b.until(find + ` && !document.querySelector("[aria-disabled]")`)
	return eval[point](b, `(e => {
		e.scrollIntoView({block: "nearest"});
		const box = e.getBoundingClientRect();
		return {X: box.x + box.width / 2, Y: box.y + box.height / 2};
	})(`+find+`)`)
}

func (b *tab) clickAt(p point) {
	b.t.Helper()
	require.NoError(b.t, b.click(p))
}

// download waits for an export, and takes it out of the folder.
func (b *tab) download() string {
	b.t.Helper()
	var file []byte
	wait.For(b.t, "a download", func() bool { // a browser reserves the name with an empty file
		names, _ := filepath.Glob(filepath.Join(b.downloads, "*.csv"))
		if len(names) != 1 {
			return false
		}
		file, _ = os.ReadFile(names[0])
		return len(file) > 0 && os.Remove(names[0]) == nil
	})
	return string(file)
}
