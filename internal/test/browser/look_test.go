//go:build browser

package browser

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/app/demo/bodies"
	"slotkeeper/internal/app/service"
	"slotkeeper/internal/testkit/stafftest"
	"slotkeeper/internal/testkit/standin"
	"slotkeeper/internal/testkit/wait"
)

var screenshots = flag.String("screenshots", "",
	"save a picture of each page, in each width and color scheme, in this folder")

// axeViolations runs axe-core, and describes each violation in a line.
const axeViolations = `axe.run({preload: false, resultTypes: ["violations"]}).then(result =>
	result.violations.map(v => v.impact + " " + v.id + ": " + v.nodes.map(n => n.target).join(", ")))`

// check looks at the present page on a desktop and a phone, light and dark:
// axe-core must find nothing, and nothing may be wider than the window.
func (b *tab) check(name string) {
	b.t.Helper()
	if _, ok := b.driver.(*chromium); !ok {
		return // the same test checks the page when it runs in Chromium
	}
	b.until(`!document.querySelector("[aria-disabled]")`)
	axe, err := os.ReadFile(filepath.Join(os.Getenv("SLOTKEEPER_TEST_NODE_MODULES"), "axe-core", "axe.min.js"))
	require.NoError(b.t, err, "install axe-core, and name its node_modules folder in SLOTKEEPER_TEST_NODE_MODULES")
	eval[bool](b, string(axe)+"; true")
	b.seesNo("The connection is lost")
	for _, look := range []struct {
		device, scheme string
		width          int64
		audit          bool // two of the four cover both layouts and both palettes
	}{
		{"phone", "dark", 375, true},
		{"phone", "light", 375, false},
		{"desktop", "dark", 1280, false},
		{"desktop", "light", 1280, true},
	} {
		if !look.audit && *screenshots == "" {
			continue
		}
		label := fmt.Sprintf("%s-%s-%s", name, look.device, look.scheme)
		b.do(chromedp.EmulateViewport(look.width, 800))
		_, err := chromedp.Call(b.devtools(), emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: look.scheme}},
		})
		require.NoError(b.t, err)
		if look.audit {
			assert.Empty(b.t, eval[[]string](b, axeViolations), label)
			width := eval[int64](b, "document.documentElement.scrollWidth")
			assert.LessOrEqual(b.t, width, look.width, "%s scrolls sideways", label)
		}
		if *screenshots != "" {
			height := eval[int64](b, "document.documentElement.scrollHeight")
			b.do(chromedp.EmulateViewport(look.width, max(800, height)))
			picture, err := chromedp.Run(b.devtools(), chromedp.CaptureScreenshot())
			require.NoError(b.t, err)
			require.NoError(b.t, os.WriteFile(filepath.Join(*screenshots, label+".png"), picture, 0o600))
		}
	}
}

func (b *tab) checkAll(prefix string, pages map[string]string) {
	b.t.Helper()
	for name, path := range pages {
		b.visit(path)
		b.check(prefix + name)
	}
}

// lists are the pages that exist whatever is stored.
var lists = map[string]string{
	"attention": "/", "day": "/calendar?date=" + tomorrow, "week": "/calendar?view=week&date=" + tomorrow,
	"bookings": "/bookings", "deliveries": "/deliveries",
	"sources": "/settings/sources", "feeds": "/settings/feeds", "destinations": "/settings/destinations",
	"hosts": "/settings/hosts", "tokens": "/settings/tokens",
	"audit": "/settings/audit", "host": "/settings/hosts/1",
	"find": "/find", "book": "/book", "time-off": "/time-off", "new-time-off": "/time-off/new",
	"business": "/settings/business", "services": "/settings/services",
	"rooms": "/settings/rooms", "new-room": "/settings/room", "protection": "/protection",
}

var tomorrow = stafftest.At(1, 0).Format(time.DateOnly)

func TestEmptyPages(t *testing.T) {
	receiver := stafftest.Receiver(t, http.StatusOK, "")
	d := stafftest.Start(t)
	b := signIn(t, d.URL, stafftest.Admin)
	b.expectStatus(http.StatusNotFound)
	b.checkAll("empty-", lists)
	b.checkAll("form-", map[string]string{
		"login": "/login", "account": "/account", "privacy": "/settings/privacy", "missing": "/bookings/none",
		"source": "/settings/source?provider=acuity", "mail": "/settings/destination?kind=email",
		"caldav": "/settings/destination?kind=caldav",
	})

	b.visit("/settings/destination?kind=webhook")
	b.expectStatus(http.StatusBadRequest)
	b.fill("Name", "crm")
	b.fill("Names", kb.ArrowDown+kb.ArrowDown) // to "Everything"
	b.fill("Address", receiver+kb.Enter)
	b.until(`document.querySelector(".form-error")`)
	b.check("form-refused")
	b.fill("Allow private addresses", " ")
	b.press("Add destination")
	b.sees("whsec_")
	b.until(`!document.querySelector(".form-error")`)
	b.check("form-secret")
	b.press("I have copied it")
	b.sees("Nothing has been sent yet.")
	b.press("Send a test")
	b.sees("The test got through.")
}

func TestFullPages(t *testing.T) {
	calcom, acuity := standin.Calcom(t), standin.Acuity(t)
	receiver := stafftest.Receiver(t, http.StatusBadGateway, "upstream connect error")
	d := stafftest.Start(t).AddSources(t)
	first, second := d.DoubleBook(t)
	moved := fillWeek(t, d)
	robin := auth.Actor{Name: stafftest.Admin, Role: auth.Admin}
	_, err := d.Feeds.Add(t.Context(), auth.Operator, service.FeedSpec{Name: "front-desk"})
	require.NoError(t, err)
	_, err = d.Tokens.Add(t.Context(), robin, "reports", auth.Reader)
	require.NoError(t, err)
	_, err = d.Users.Invite(t.Context(), robin, "kim@example.com", auth.Staff)
	require.NoError(t, err)
	d.AddWebhook(t, "crm", receiver)
	b := signIn(t, d.URL, stafftest.Admin)
	b.check("full-conflict")

	request := calcom.Book(standin.Meeting{Start: stafftest.At(2, 14), Pending: true}, "Ada Park")
	dropped := calcom.Book(standin.Meeting{Start: stafftest.At(3, 14)}, "Cy Novak")
	acuity.Book(standin.Meeting{Start: stafftest.At(2, 9)}, "Bo Reyes")
	d.Connect(t, "online", calcom)
	d.Connect(t, "salon", acuity)
	calcom.Cancel(dropped, "")
	_, syncErr := d.Sync.NowWithin(t.Context(), auth.Operator, "online", 0)
	require.NoError(t, syncErr)
	d.Studio.Send(t, []byte(`{"triggerEvent": "BOOKING_CREATED",
		"payload": {"attendees": [{"name": "Noor Aziz", "email": "noor@example.com"}]}}`))
	d.Clinic.Secret = "an-old-secret"
	d.Clinic.Send(t, []byte("{}"))
	wait.For(t, "the refusal", func() bool { // a refusal makes no open page reload
		refusals, err := d.Refusals.List(t.Context(), auth.Operator)
		return err == nil && len(refusals) > 0
	})
	for _, text := range []string{"Put right for you", "may be missing", "Changes are not reaching crm"} {
		b.visit("/")
		b.sees(text)
	}

	b.checkAll("full-", lists)
	b.visit(first)
	b.checkAll("full-", map[string]string{
		"booking": first, "rival": second, "moved": moved,
		"delivery": eval[string](b, `document.querySelector("a[href^='/deliveries/']").pathname`),
		"decline":  stafftest.Path(request.URI) + "/at-provider/decline",
		"source":   "/settings/sources/online", "refused": "/settings/sources/clinic",
		"destination": "/settings/destinations/crm", "users": "/settings/users",
		"parked": "/deliveries/dismiss", "repairs": "/repairs", "past": "/bookings?when=past&q=a",
		"unreadable":  "/settings/sources/studio",
		"remove-user": "/settings/users/remove?email=" + stafftest.Admin,
	})
	b.visit("/")
	b.press("See the delivery")
	b.sees("What was sent")
	b.check("full-parked-delivery")
	b.press("Dismiss")
	b.sees("dismissed it on")
	b.check("full-dismissed")
	b.visit(second)
	b.press("Release")
	b.sees("Released Tom Okafor")
	b.check("full-notice")
}

// fillWeek books three hosts for the days around today, and returns the page of a booking that was moved.
func fillWeek(t *testing.T, d *stafftest.Desk) string {
	hosts := []string{"Dana Whitfield", "Luis Ortega", "Priya Raman"}
	titles := []string{"Consultation", "Follow-up", "Sports massage", "Running analysis"}
	firsts := []string{"Ines", "Jonas", "Keiko", "Omar", "Nadia", "Felix", "Grace", "Henrik", "Amara"}
	lasts := []string{"Moreau", "Berg", "Tanaka", "Haddad", "Petrova", "Wolanski-Featherstonehaugh", "Adeyemi"}
	var last bodies.Booking
	for i := range 42 {
		day, host := i/6-3, i%3
		hour := 12 + float64(i%6/3*2) + float64(host)*0.75 - float64(host%2)*3.5
		last = stafftest.Visit(firsts[i%len(firsts)]+" "+lasts[i%len(lasts)], hosts[host], stafftest.At(day, hour))
		last.Title = titles[i%4]
		last.End = last.Start.Add(time.Duration(30+i%4%3*15) * time.Minute)
		last.Made = stafftest.At(-9, float64(i))
		d.Clinic.Send(t, last.CalendlyCreated().JSON())
	}
	next := stafftest.Visit(last.Invitee.Name, hosts[2], stafftest.At(1, 11))
	next.From = &last
	for _, body := range []bodies.Body{next.CalendlyCreated(), next.CalendlyCreated(), last.CalendlyMoved(next)} {
		d.Clinic.Send(t, body.JSON())
	}
	d.Settle(t)
	return stafftest.Path(next.CalendlyURI())
}
