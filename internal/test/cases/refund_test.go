package cases

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/app/demo/bodies"
)

// endedBy checks who canceled a booking, and whether they asked for another time.
func (w *world) endedBy(b bodies.Booking, party booking.Party, asked bool) {
	w.t.Helper()
	got := w.get(b)
	assert.Equal(w.t, party, booking.Or(got.CanceledBy), b.ID)
	assert.Equal(w.t, asked, got.RescheduleRequested, b.ID)
}

func TestWhoCanceledAndWhatWasPaid(t *testing.T) {
	r := serve(t)
	r.everyOrder(t, "Calendly", func(w *world) story {
		a := w.booking("a", "09:00", "10:00")
		payment := bodies.Body{"external_id": "ch_1", "amount": 50, "currency": "USD", "successful": true}
		return story{calendlys(
			a.CalendlyCreated().With("payload.payment", payment),
			a.CalendlyCanceled(w.next(), "Ill").With("payload.cancellation.canceler_type", "host"),
		), func() {
			w.endedBy(a, booking.ByHost, false)
			assert.Equal(w.t, &booking.Payment{Amount: 5000, Currency: "usd", Paid: true, ID: "ch_1"}, w.get(a).Payment)
		}}
	})
	r.everyOrder(t, "Cal.com, paid, moved by the host and canceled by the guest", func(w *world) story {
		a := w.booking("a", "09:00", "10:00")
		b := w.moved(a, "b", "11:00", "12:00")
		return story{calcoms(
			a.Calcom(bodies.Paid, a.Made).With("payload.paymentId", 7).With("payload.metadata.externalId", "pi_1"),
			b.CalcomCreated().With("payload.rescheduledBy", w.host.Email),
			b.Calcom(bodies.Canceled, w.next()).With("payload.cancelledBy", " "+b.Invitee.Email),
		), func() {
			w.endedBy(a, booking.ByHost, false)
			w.endedBy(b, booking.ByInvitee, false)
			assert.Equal(w.t, "pi_1", booking.Or(w.get(b).Payment).ID)
		}}
	})
	r.everyOrder(t, "Cal.com, a request to reschedule that the guest follows", func(w *world) story {
		a := w.booking("a", "09:00", "10:00")
		asked := a.Calcom(bodies.Canceled, w.next()).With("payload.requestReschedule", true)
		b := w.moved(a, "b", "11:00", "12:00")
		moved := b.CalcomCreated().With("payload.rescheduledBy", b.Invitee.Email)
		return story{calcoms(a.CalcomCreated(), asked, moved), func() {
			w.endedBy(a, booking.ByHost, true)
			w.endedBy(b, "", false)
			assert.False(w.t, w.get(a).AwaitsNewTime())
		}}
	})
	r.everyOrder(t, "custom, canceled and then taken again", func(w *world) story {
		a, b := w.booking("a", "09:00", "10:00"), w.booking("b", "11:00", "12:00")
		ask := func(of bodies.Booking) bodies.Body {
			return of.Custom("canceled", w.next()).With("data.canceled_by", "Host").With("data.reschedule_requested", true).
				With("data.payment", bodies.Body{"amount": 100, "id": 77})
		}
		return story{each(custom, []bodies.Body{ask(a), ask(b), b.Custom("active", w.next())}), func() {
			w.endedBy(a, booking.ByHost, true)
			w.endedBy(b, "", false)
			assert.Equal(w.t, "77", w.get(a).Payment.ID)
		}}
	})
}

func TestCalcomNamesACancelerOnlyByAddress(t *testing.T) {
	r := serve(t)
	w := r.world(t)
	cancel := func(name string, edit func(bodies.Booking, bodies.Body)) bodies.Booking {
		b := w.booking(name, "09:00", "10:00")
		b.Hosts = append(b.Hosts, w.cohost)
		body := b.Calcom(bodies.Canceled, w.next())
		edit(b, body)
		r.postAll(t, 1, calcom(body))
		return b
	}
	by := func(name, email string) bodies.Booking {
		return cancel(name, func(_ bodies.Booking, body bodies.Body) { body.With("payload.cancelledBy", email) })
	}
	w.endedBy(by("cohost", w.cohost.Email), booking.ByHost, false)
	w.endedBy(by("stranger", "who@example.com"), "", false)
	w.endedBy(by("nobody", ""), "", false)

	const reason = "Please reschedule. Ill"
	w.endedBy(cancel("old", func(_ bodies.Booking, body bodies.Body) {
		body.With("payload.cancellationReason", reason).Without("payload.status").Without("payload.requestReschedule")
	}), booking.ByHost, true)
	w.endedBy(cancel("typed", func(b bodies.Booking, body bodies.Body) {
		body.With("payload.cancellationReason", reason).With("payload.cancelledBy", b.Invitee.Email).
			Without("payload.requestReschedule")
	}), booking.ByInvitee, false)
}

func TestMetadataSurvivesMoves(t *testing.T) {
	r := serve(t)
	type provider struct {
		sender
		// tag is where a body has one key of metadata.
		tag string
	}
	for _, p := range []provider{
		{senders[0], "payload.tracking."}, {senders[1], "payload.metadata."}, {senders[2], "data.metadata."},
	} {
		r.everyOrder(t, p.source, func(w *world) story {
			a := w.booking("a", "09:00", "10:00")
			b := w.moved(a, "b", "11:00", "12:00")
			c := w.moved(b, "c", "13:00", "14:00")
			tagged := []bodies.Body{
				p.body(a).With(p.tag+"utm_content", w.name).With(p.tag+"utm_source", "site"),
				p.body(b).With(p.tag+"utm_source", "reminder"),
				p.body(c),
			}
			send := func(body bodies.Body) delivery { return delivery{p.source, body.JSON()} }
			return story{each(send, tagged), func() {
				assert.Equal(w.t, map[string]string{"utm_content": w.name, "utm_source": "reminder"}, w.get(c).Metadata)
				filter := ledger.Filter{Metadata: map[string]string{"utm_content": w.name}}
				page, err := w.Bookings.List(w.t.Context(), auth.Operator, filter)
				require.NoError(w.t, err)
				assert.Len(w.t, page.Bookings, 3)
			}}
		})
	}
	r.everyOrder(t, "a seat", func(w *world) story {
		a := w.seat("a", "amy", "09:00", "10:00")
		b := w.moved(a, "b", "11:00", "12:00")
		return story{calcoms(a.CalcomCreated().With("payload.metadata.user", "7"), b.CalcomCreated()), func() {
			assert.Equal(w.t, map[string]string{"user": "7"}, w.get(b).Metadata)
		}}
	})
}

func TestMetadataAndPaymentSurviveAMoveBack(t *testing.T) {
	r := serve(t)
	r.everyOrder(t, "moved twice, and back once", func(w *world) story {
		a := w.booking("a", "09:00", "10:00")
		b := w.moved(a, "b", "11:00", "12:00")
		c := w.moved(b, "c", "13:00", "14:00")
		return story{each(custom, []bodies.Body{
			a.Custom("active", a.Made).With("data.metadata.user", "7").With("data.payment", bodies.Body{"id": "pi_1"}),
			b.Custom("active", b.Made).With("data.metadata.via", "mail"),
			c.Custom("active", c.Made).With("data.metadata.note", "late"),
			b.Custom("active", w.next()).With("data.rescheduled_from", c.ID),
		}), func() {
			back := w.get(b)
			assert.Equal(w.t, booking.StatusActive, back.Status)
			assert.Equal(w.t, map[string]string{"user": "7", "via": "mail", "note": "late"}, back.Metadata)
			assert.Equal(w.t, "pi_1", booking.Or(back.Payment).ID)
		}}
	})
}

func TestAPaymentsIDIsAsPrivateAsItsPayer(t *testing.T) {
	r := serve(t)
	w := r.world(t)
	a := w.booking("a", "09:00", "10:00")
	b := w.moved(a, "b", "11:00", "12:00")
	const id = "pi_of_the_guest"
	r.postAll(t, 1, calcoms(a.Calcom(bodies.Paid, a.Made).With("payload.metadata.externalId", id), b.CalcomCreated())...)
	assert.Equal(t, &booking.Payment{Currency: "usd", Paid: true}, booking.DiscloseContact.Booking(w.get(b)).Payment)

	require.Contains(t, r.Everything(t), id)
	code, _, stderr := r.Command(t, "", "erase", a.Invitee.Email)
	require.Zero(t, code, stderr)
	assert.NotContains(t, r.Everything(t), id)
	for _, event := range r.changeLog(t) {
		assert.NotContains(t, string(event.Data), id)
	}
}
