//go:build browser

package browser

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/testkit/stafftest"
)

// gaps are the times between a change and the press that it could mislead.
var gaps = []time.Duration{
	50 * time.Millisecond, 150 * time.Millisecond, 300 * time.Millisecond,
	600 * time.Millisecond, time.Second, 2 * time.Second,
}

// idle waits until no form is being sent.
func (b *tab) idle() {
	b.t.Helper()
	b.until(`!document.querySelector("[aria-busy]")`)
}

// clickTwice presses one place twice, as two separate clicks.
func (b *tab) clickTwice(p point, gap time.Duration) {
	b.t.Helper()
	second := time.After(gap)
	b.clickAt(p)
	<-second
	b.clickAt(p)
	b.idle()
}

// decisions lists what staff have decided or undone, as "guest action".
func decisions(t *testing.T, d *stafftest.Desk) []string {
	t.Helper()
	var made []string
	for _, b := range d.Ledger(t) {
		detail, err := d.Bookings.Get(t.Context(), auth.Operator, b.ID)
		require.NoError(t, err)
		for _, entry := range detail.History {
			if entry.Kind == booking.EntryDecision || entry.Kind == booking.EntryUndo {
				made = append(made, fmt.Sprint(b.Invitee.Name, " ", entry.Action))
			}
		}
	}
	return made
}

// afterEachGap runs a test for each gap, with a fresh server and the same browser.
func afterEachGap(t *testing.T, email string, test func(*testing.T, *stafftest.Desk, *tab, time.Duration)) {
	browser := engine(startChromium).open(t, "")
	browser.expectStatus(http.StatusConflict)
	for _, gap := range gaps {
		t.Run(gap.String(), func(t *testing.T) {
			d := stafftest.Start(t).AddSources(t)
			b := &tab{driver: browser.driver, t: t, base: d.URL}
			defer func() { assert.NoError(t, b.navigate("about:blank")) }() // before its server stops
			b.visit(d.SignInPath(t, email))
			b.press("Sign in")
			b.sees("Times are shown for America/New York")
			test(t, d, b, gap)
		})
	}
}

// keepTom does what a second person's press on Keep does.
func keepTom(t *testing.T, d *stafftest.Desk) {
	t.Helper()
	decideAboutTom(t, d, booking.Keep)
}

func decideAboutTom(t *testing.T, d *stafftest.Desk, kind booking.DecisionKind) {
	t.Helper()
	robin := auth.Actor{Name: stafftest.Admin, Role: auth.Admin}
	for _, b := range d.Ledger(t) {
		if b.Invitee.Name == "Tom Okafor" {
			_, err := d.Bookings.Decide(t.Context(), robin, b.ID, kind, "")
			require.NoError(t, err)
		}
	}
}

// toldNothingHappened waits for the page's word, or the server's, that a press had no effect.
func (b *tab) toldNothingHappened() {
	b.t.Helper()
	b.until(`/Nothing was (done|changed)/.test(document.body.innerText)`)
}

func TestAClickAfterSomeoneElsesDecisionDoesNothing(t *testing.T) {
	t.Parallel()
	// Release takes the place of the first, and Undo that of the second.
	for _, button := range []string{"Allow overlap", "Keep"} {
		t.Run(button, func(t *testing.T) {
			t.Parallel()
			afterEachGap(t, stafftest.Staff, func(t *testing.T, d *stafftest.Desk, sam *tab, gap time.Duration) {
				d.DoubleBook(t)
				aimed := sam.aim(button)
				keepTom(t, d)
				time.Sleep(gap)
				sam.clickAt(aimed)
				sam.idle()
				require.Equal(t, []string{"Tom Okafor keep"}, decisions(t, d))
				sam.toldNothingHappened()
			})
		})
	}
}

func TestAClickWhereAButtonHasJustGoneIsToldSo(t *testing.T) {
	t.Parallel()
	d := stafftest.Start(t).AddSources(t)
	sam := signIn(t, d.URL, stafftest.Staff)
	d.DoubleBook(t)
	aimed := sam.aim("Keep")
	decideAboutTom(t, d, booking.AllowOverlap)
	sam.sees("All is well")
	sam.clickAt(aimed)
	sam.toldNothingHappened()
}

func TestAButtonThatStaysInPlaceGetsNoNewStampUnseen(t *testing.T) {
	t.Parallel()
	afterEachGap(t, stafftest.Staff, func(t *testing.T, d *stafftest.Desk, sam *tab, gap time.Duration) {
		first, _ := d.DoubleBook(t)
		sam.visit(first)
		aimed := sam.aim("Release this one")
		keepTom(t, d)
		time.Sleep(gap)
		sam.clickAt(aimed)
		sam.idle()
		require.Equal(t, []string{"Tom Okafor keep"}, decisions(t, d))

		sam.sees("This time was already taken")
		sam.clickAt(sam.aim("Release this one"))
		sam.sees("Released Maya Lindqvist")
	})
}

func TestAButtonThatGoesWhilePressedDownDoesNothing(t *testing.T) {
	t.Parallel()
	d := stafftest.Start(t).AddSources(t)
	d.DoubleBook(t)
	sam := signIn(t, d.URL, stafftest.Staff)
	aimed := sam.aim("Allow overlap")
	sam.do(chromedp.MouseEvent(chromedp.MousePressed, aimed.X, aimed.Y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
	keepTom(t, d)
	sam.sees("Kept by robin")
	sam.do(chromedp.MouseEvent(chromedp.MouseReleased, aimed.X, aimed.Y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
	sam.toldNothingHappened()
	assert.Equal(t, []string{"Tom Okafor keep"}, decisions(t, d))
}

func TestEnterAfterSomeoneElsesDecisionDoesNothing(t *testing.T) {
	t.Parallel()
	afterEachGap(t, stafftest.Staff, func(t *testing.T, d *stafftest.Desk, sam *tab, gap time.Duration) {
		d.DoubleBook(t)
		sam.aim("Keep")
		sam.reach("Keep")
		keepTom(t, d)
		time.Sleep(gap)
		sam.keys(kb.Enter)
		sam.idle()
		require.Equal(t, []string{"Tom Okafor keep"}, decisions(t, d))
		sam.toldNothingHappened()
	})
}

func TestAButtonThatGoesWhileEnterGoesDownDoesNothing(t *testing.T) {
	t.Parallel()
	d := stafftest.Start(t).AddSources(t)
	d.DoubleBook(t)
	sam := signIn(t, d.URL, stafftest.Staff)
	sam.aim("Keep")
	sam.reach("Keep")
	// A keystroke is three events: down, the character, and up. The page changes after the first.
	for i, event := range kb.Encode('\r') {
		_, err := chromedp.Call(sam.devtools(), input.DispatchKeyEvent, *event)
		require.NoError(t, err)
		if i == 0 {
			keepTom(t, d)
			sam.sees("Kept by robin")
		}
	}
	sam.toldNothingHappened()
	assert.Equal(t, []string{"Tom Okafor keep"}, decisions(t, d))
}

func TestEnterTwiceDoesNotUndo(t *testing.T) {
	t.Parallel()
	afterEachGap(t, stafftest.Staff, func(t *testing.T, d *stafftest.Desk, sam *tab, gap time.Duration) {
		d.DoubleBook(t)
		sam.aim("Keep")
		sam.press("Keep")
		time.Sleep(gap)
		sam.keys(kb.Enter)
		sam.idle()
		assert.Equal(t, []string{"Tom Okafor keep"}, decisions(t, d))
	})
}

func TestASecondClickOnReleaseSparesAnotherHostsGuest(t *testing.T) {
	t.Parallel()
	afterEachGap(t, stafftest.Staff, func(t *testing.T, d *stafftest.Desk, sam *tab, gap time.Duration) {
		for day, host := range []string{"Dana Whitfield", "Luis Ortega"} {
			for n := range 2 {
				visit := stafftest.Visit(fmt.Sprintf("Guest %c%d", host[0], n), host, stafftest.At(2+day, 10))
				visit.Made = visit.Made.Add(time.Duration(n) * time.Minute)
				d.Clinic.Send(t, visit.CalendlyCreated().JSON())
			}
		}
		sam.sees("Guest L1")
		sam.clickTwice(sam.aim("Release Guest D1"), gap)
		require.Equal(t, []string{"Guest D1 release"}, decisions(t, d))
		sam.sees("Released Guest D1") // with its Undo
	})
}

func TestASecondClickOnDismissSparesTheNextDelivery(t *testing.T) {
	t.Parallel()
	afterEachGap(t, stafftest.Staff, func(t *testing.T, d *stafftest.Desk, sam *tab, gap time.Duration) {
		for range 3 {
			d.Studio.Send(t, []byte("not JSON"))
		}
		sam.until(`document.querySelectorAll("#troubles li").length === 3`)
		sam.clickTwice(sam.aim("Dismiss"), gap)
		parked, err := d.Deliveries.Parked(t.Context(), auth.Operator, 10)
		require.NoError(t, err)
		assert.Len(t, parked, 2)
	})
}

func TestASecondClickOnMakeStaffDoesNotMakeAnAdmin(t *testing.T) {
	t.Parallel()
	afterEachGap(t, stafftest.Admin, func(t *testing.T, d *stafftest.Desk, robin *tab, gap time.Duration) {
		require.NoError(t, d.Users.Set(t.Context(), auth.Operator, stafftest.Staff, auth.Admin, ""))
		robin.visit("/settings/users")
		robin.clickTwice(robin.aim("Make staff"), gap)
		users, err := d.Users.List(t.Context(), auth.Operator)
		require.NoError(t, err)
		require.Equal(t, auth.Staff, users[1].Role)
		robin.sees("sam@example.com is now staff.")
	})
}

func TestASecondClickDoesNotConfirmOnTheNextPage(t *testing.T) {
	t.Parallel()
	d := stafftest.Start(t).AddSources(t)
	robin := signIn(t, d.URL, stafftest.Admin)
	robin.visit("/settings/sources/clinic/remove")
	confirm := robin.aim("Remove source")

	// At some window sizes the link lies where the next page has its button.
	robin.visit("/settings/sources/clinic")
	eval[bool](robin, fmt.Sprintf(`!!Object.assign(document.querySelector("a.danger").style,
		{position: "fixed", zIndex: 9, left: "%fpx", top: "%fpx"})`, confirm.X-20, confirm.Y-15))
	robin.clickAt(confirm)
	robin.sees("Remove the source clinic?")
	robin.clickAt(confirm)
	robin.toldNothingHappened()

	robin.clickAt(robin.aim("Remove source"))
	robin.sees("The source clinic is removed.")
}

func TestADoubleClickOnAButtonThatStaysActsOnce(t *testing.T) {
	t.Parallel()
	d := stafftest.Start(t)
	d.AddWebhook(t, "crm", stafftest.Receiver(t, http.StatusOK, ""))
	robin := signIn(t, d.URL, stafftest.Admin)
	robin.visit("/settings/destinations/crm")
	robin.clickAt(robin.aim("Send a test"))
	robin.sees("The test got through.")
	again := robin.aim("Send a test")
	robin.do(chromedp.MouseClickXY(again.X, again.Y, chromedp.ClickCount(2)))
	robin.idle()
	attempts, err := d.Destinations.Attempts(t.Context(), auth.Operator, "crm", 0, 10)
	require.NoError(t, err)
	assert.Len(t, attempts, 1)
}

func TestNewsElsewhereHoldsNoButton(t *testing.T) {
	inEachBrowser(t, func(t *testing.T, start engine) {
		d := stafftest.Start(t).AddSources(t)
		d.DoubleBook(t)
		sam := start.signIn(t, d.URL, stafftest.Staff)
		aimed := sam.aim("Keep")
		for _, guest := range []string{"Ada Park", "Bo Reyes"} {
			d.Clinic.Send(t, stafftest.Visit(guest, "Luis Ortega", stafftest.At(3, 10)).CalendlyCreated().JSON())
		}
		sam.sees("Luis Ortega is double-booked")
		sam.clickAt(aimed)
		sam.sees("Kept Tom Okafor.")

		// Undo has come to lie under the pointer.
		sam.until(`document.querySelector("main [formaction$=undo]").ariaDisabled`)
	})
}
