//go:build browser

package browser

import (
	"net/http"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking/ledger"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/testkit/stafftest"
	"slotkeeper/internal/testkit/standin"
)

func TestTurningProtectionOnAndOff(t *testing.T) {
	const ann, ben = 0, 1
	calendly, calcom, acuity := standin.Calendly(t), standin.Calcom(t), standin.Acuity(t)
	calendly.Book(standin.Meeting{Host: ann, Start: stafftest.At(2, 9)}, "Ada Park")
	calcom.Book(standin.Meeting{Host: ann, Start: stafftest.At(2, 11)}, "Bo Reyes")
	calcom.Book(standin.Meeting{Host: ben, Start: stafftest.At(2, 11)}, "Cy Novak")
	acuity.Book(standin.Meeting{Host: ann, Start: stafftest.At(2, 14)}, "Di Okafor")
	d := stafftest.Start(t)
	d.Connect(t, "clinic", calendly)
	d.Connect(t, "online", calcom)
	d.Connect(t, "salon", acuity)
	calendar, err := d.Hosts.Split(t.Context(), auth.Operator, "salon", acuity.HostKey(ann), "") // this only finds it
	require.NoError(t, err)
	annsEmail := standin.Email(standin.HostName(ann))
	require.NoError(t, d.Hosts.Merge(t.Context(), auth.Operator, annsEmail, calendar.ID.String()))

	b := signIn(t, d.URL, stafftest.Admin)
	b.visit("/protection")
	b.sees("0 of 4 protected")
	b.press("Turn protection on at salon.")
	b.check("protection-blocks-off")
	b.press("Turn on for all")
	b.sees("Last proved just now.")
	assert.Len(t, acuity.Blocks(ann), 2)

	b.visit("/protection/sources/online")
	b.press("Turn on for the key's owner")
	b.sees("Last proved just now.")
	host, err := d.Hosts.Get(t.Context(), auth.Operator, standin.Email(standin.HostName(ben)))
	require.NoError(t, err)
	b.visit("/protection/sources/online?host=" + host.ID.String())
	b.expectStatus(http.StatusBadRequest)
	b.fill("Their API key", standin.HostToken(ann)+kb.Enter)
	b.sees("that key belongs to " + annsEmail)
	b.check("protection-feeds")
	b.visit("/protection/sources/online?host=" + host.ID.String())
	b.fill("Their API key", standin.HostToken(ben)+kb.Enter)
	b.sees("There is no coming time to block.")

	b.visit("/protection")
	b.sees("2 of 6 protected")
	// A host who is shown by a long address has it broken between its parts, and it stays text.
	address := "<b>benedict.baker-whitfield@physiotherapy.harbourside.example"
	require.NoError(t, d.Hosts.Set(t.Context(), auth.Operator, host.ID.String(), ledger.HostSettings{Name: &address}))
	b.visit("/protection")
	b.sees(address)
	assert.Contains(t, eval[string](b, "document.body.innerHTML"), "whitfield<wbr>@physiotherapy<wbr>.harbourside")
	b.check("protection-mixed")
	calcom.Edit(func() { calcom.FeedsUnreachable = true })
	b.press("Check now")
	b.sees("Run the server with a public URL that Cal.com can reach.")
	b.visit("/")
	b.sees("Protection at online needs a look")

	b.visit("/protection/sources/salon")
	b.press("Turn off for all")
	b.sees("Turn protection off at salon?")
	b.press("Turn off")
	b.sees("all that Slotkeeper wrote for it is removed")
	assert.Empty(t, acuity.Blocks(ann))
}
