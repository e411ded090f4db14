//go:build long

package keys_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/internal/testkit/pgtest"
	"slotkeeper/internal/testkit/smtptest"
	"slotkeeper/internal/testkit/stafftest"
	"slotkeeper/internal/testkit/standin"
	"slotkeeper/internal/testkit/wait"
)

// listener keeps what is posted to it.
type listener struct {
	url    string
	mu     sync.Mutex
	bodies strings.Builder
}

func listen(t *testing.T) *listener {
	l := &listener{}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		l.mu.Lock()
		defer l.mu.Unlock()
		_, _ = io.Copy(&l.bodies, r.Body)
	}))
	t.Cleanup(server.Close)
	l.url = server.URL
	return l
}

func (l *listener) count(text string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Count(l.bodies.String(), text)
}

func mailsTo(server *smtptest.Server, guest string) int { return len(server.To(standin.Email(guest))) }

func TestNobodyIsToldTwiceAfterARestore(t *testing.T) {
	t.Parallel()
	calendly := standin.Calendly(t)
	mail := smtptest.Start(t)
	slack := listen(t)
	crm := listen(t)
	w := newWorld(t, pgtest.URL(t))
	db := w.db()
	w.connect("clinic", calendly)
	w.addMail(mail)
	w.Run("destination", "add", "chat", "--kind", "slack", "--url", slack.url, "--allow-private", "--events", "booking.*")
	w.Run("destination", "add", "crm", "--kind", "webhook", "--url", crm.url, "--allow-private")
	early := calendly.Book(standin.Meeting{Start: stafftest.At(3, 9)}, "Early")
	calendly.Flush()
	wait.For(t, "the first mail", func() bool { return mailsTo(mail, "Early") == 1 })

	// The backup has a mail that has failed, one that is yet to be queued, and a delivery that is not applied.
	mail.Refuse(standin.Email("Failed"), 451)
	w.book("Failed")
	wait.ForSuccess(t, "the failure", func() error {
		return db.QueryRow(t.Context(), `SELECT FROM outbox WHERE attempts > 0`).Scan()
	})
	w.Run("destination", "disable", "mail")
	w.book("Unread")
	ledgerLock, err := db.Begin(t.Context())
	require.NoError(t, err)
	defer func() { _ = ledgerLock.Rollback(t.Context()) }()
	_, err = ledgerLock.Exec(t.Context(), `SELECT FROM changelog_head FOR UPDATE`)
	require.NoError(t, err)
	require.True(t, w.Deliver(w.shop, visit("Unapplied")).Acknowledged())
	w.Kill()
	require.NoError(t, ledgerLock.Rollback(t.Context()))
	w.Run("destination", "enable", "mail")
	file := w.backUp()

	// The lost server sends all those, and tells of two more changes.
	mail.Refuse(standin.Email("Failed"), 0)
	w.Start()
	_, err = db.Exec(t.Context(), `UPDATE jobs SET run_at = now()`)
	require.NoError(t, err)
	w.Run("destination", "retry", "mail")
	w.Settle()
	lost := calendly.Book(standin.Meeting{Start: stafftest.At(40, 9)}, "Lost")
	calendly.Cancel(early, "ill")
	calendly.Flush()
	expected := map[string]int{"Early": 2, "Failed": 1, "Unread": 1, "Unapplied": 1, "Lost": 1}
	for guest, count := range expected {
		wait.For(t, "the mail to "+guest, func() bool { return mailsTo(mail, guest) == count })
	}
	const slackLine = `{"text"`
	wait.For(t, "Slack's lines", func() bool { return slack.count(slackLine) >= 6 })
	w.stop()
	slackLines := slack.count(slackLine)

	next := w.successor(pgtest.EmptyURL(t))
	assert.Contains(t, next.Run("restore", file), "may be missing")
	calendly.Book(standin.Meeting{Start: stafftest.At(41, 9)}, "Fresh")
	calendly.Take()
	next.Start()
	next.WaitForDatabase()
	restoredDB := next.db()
	wait.ForSuccess(t, "the sync and all messages", func() error {
		return restoredDB.QueryRow(t.Context(), `
			SELECT WHERE NOT EXISTS (SELECT FROM sync_passes WHERE restored_at IS NOT NULL)
			   AND NOT EXISTS (SELECT FROM outbox WHERE due_at IS NOT NULL)
			   AND NOT EXISTS (SELECT FROM destinations, changelog_head WHERE seen < seq)`).Scan()
	})
	assert.Len(t, next.bookings(), 6)
	expected["Fresh"] = 1
	for guest, count := range expected {
		assert.Equal(t, count, mailsTo(mail, guest), guest)
	}
	assert.Equal(t, slackLines+1, slack.count(slackLine), "Slack hears only of the fresh booking")
	assert.Positive(t, crm.count(`"origin":"sync"`), "a program gets every event")
	assert.Zero(t, crm.count("again"))

	// What sync finds from now on is news, and what was held back can be sent.
	calendly.Cancel(lost, "ill")
	next.Run("source", "sync", "clinic")
	wait.For(t, "the cancellation", func() bool { return mailsTo(mail, "Lost") == 2 })
	page := next.signIn()
	page.await("holds back messages")
	assert.Equal(t, 2, strings.Count(page.get("/settings/destinations/mail"), "Perhaps sent before the restore"))
	next.Run("destination", "retry", "mail")
	wait.For(t, "the held mails", func() bool { return mailsTo(mail, "Failed") == 2 && mailsTo(mail, "Unread") == 2 })

	dismiss := regexp.MustCompile(`/restores/[^/]+/dismiss`).FindString(page.get("/"))
	assert.Contains(t, page.get("/"), "may be missing")
	page.post(dismiss, nil)
	assert.NotContains(t, page.get("/"), "may be missing")
}

func TestAMoveSendsAllThatIsDue(t *testing.T) {
	t.Parallel()
	calendly := standin.Calendly(t)
	mail := smtptest.Start(t)
	w := newWorld(t, pgtest.URL(t))
	w.connect("clinic", calendly)
	w.addMail(mail)
	w.Run("destination", "disable", "mail")
	w.book("Owed")
	w.stop()
	w.Run("destination", "enable", "mail")
	file := w.backUp()
	calendly.Book(standin.Meeting{Start: stafftest.At(40, 9)}, "Meanwhile")

	next := w.successor(pgtest.EmptyURL(t))
	assert.NotContains(t, next.Run("restore", file, "--moved"), "may be missing")
	next.Start()
	wait.For(t, "both mails", func() bool { return mailsTo(mail, "Owed") == 1 && mailsTo(mail, "Meanwhile") == 1 })
	assert.NotContains(t, next.signIn().get("/"), "may be missing")
}
