package ledger

import (
	"cmp"
	"context"
	"slices"

	"slotkeeper/booking"
	"slotkeeper/booking/availability"
	"slotkeeper/booking/changelog"
	"slotkeeper/internal/platform/apperr"
)

// Booked is the answer to a request for a booking here.
type Booked struct {
	booking.Booking
	// IsRepeat says that an earlier request with the same idempotency key has made it.
	IsRepeat bool
}

// order is one call of Book.
type order struct {
	asked NewBooking
	actor string
	// key is zero for a request without an idempotency key.
	key orderKey

	// An order that has neither of these when its transaction has committed must wait for the next.
	answer  *Booked
	refusal error
}

func newOrder(asked NewBooking, actor string) (*order, error) {
	asked, err := asked.cleaned()
	if err != nil {
		return nil, err
	}
	key, err := asked.keyFor(actor)
	return &order{asked: asked, actor: actor, key: key}, err
}

func (o *order) isOpen() bool { return o.answer == nil && o.refusal == nil }

// draft is the booking that an order would make.
type draft struct {
	*order
	fact    booking.Fact
	meeting availability.Meeting
	// reach is where another meeting can be in its way.
	reach []booking.Slot
	// despite are the obstacles that it overrides.
	despite []availability.Obstacle
}

// Book makes a booking here. It is checked and written under the lock, and ranks by that moment.
// Calls that wait at the same time, and cannot bear on each other, share a transaction.
func (l *Ledger) Book(ctx context.Context, asked NewBooking, actor string) (Booked, error) {
	o, err := newOrder(asked, actor)
	if err != nil {
		return Booked{}, err
	}
	// Each transaction settles at least its first order.
	for o.isOpen() {
		if err := l.orders.Do(ctx, o); err != nil {
			return Booked{}, err
		}
	}
	if o.refusal != nil {
		return Booked{}, l.withSuggestions(ctx, o.refusal)
	}
	return *o.answer, nil
}

// bookAll deals with orders in one transaction.
func (l *Ledger) bookAll(ctx context.Context, orders []*order) error {
	for _, o := range orders {
		// A transaction that failed may have left these.
		o.answer = nil
		o.refusal = nil
	}
	return l.write(ctx, func(tx *changelog.Tx, p *setup) error {
		if err := answerRepeats(ctx, tx, orders); err != nil {
			return err
		}
		drafts, err := draftOrders(ctx, tx, p, orders)
		if err != nil || len(drafts) == 0 {
			return err
		}
		accepted, err := acceptDrafts(ctx, tx, p, drafts)
		if err != nil || len(accepted) == 0 {
			return err
		}
		return l.storeDrafts(ctx, tx, accepted)
	})
}

// draftOrders returns a draft for each open order, or refuses it.
func draftOrders(ctx context.Context, tx *changelog.Tx, p *setup, orders []*order) ([]*draft, error) {
	unreviewed := checkReviewed(ctx, tx)
	if unreviewed != nil && apperr.KindOf(unreviewed) != apperr.Unavailable {
		return nil, unreviewed
	}
	var drafts []*draft
	for _, o := range orders {
		if !o.isOpen() {
			continue
		}
		d := &draft{order: o, fact: o.asked.fact(p.Business, tx.Now)}
		d.meeting = availability.Meeting{Purpose: d.fact.Purpose(booking.Desk), Start: d.fact.Start, End: d.fact.End}
		o.refusal = cmp.Or(p.assignHost(&d.fact, &d.meeting, o.asked.Host), cleanAtDesk(&d.fact))
		if o.refusal == nil && !o.asked.Force {
			o.refusal = unreviewed
		}
		if o.refusal == nil {
			d.reach = availability.Reach(p.Business, d.meeting)
			drafts = append(drafts, d)
		}
	}
	return drafts, nil
}

// acceptDrafts returns the drafts that may take their time, and refuses those that may not.
// The calendar lacks the accepted ones, so a draft on which one of them bears is left open.
func acceptDrafts(ctx context.Context, tx *changelog.Tx, p *setup, drafts []*draft) ([]*draft, error) {
	meetings := make([]availability.Meeting, len(drafts))
	for i, d := range drafts {
		meetings[i] = d.meeting
	}
	calendar, err := loadCalendar(ctx, tx, p.Business, tx.Now, meetings...)
	if err != nil {
		return nil, err
	}
	var accepted []*draft
	for _, d := range drafts {
		if slices.ContainsFunc(accepted, d.dependsOn) {
			continue
		}
		d.despite = calendar.InTheWay(d.meeting)
		if d.asked.allows(d.despite) {
			accepted = append(accepted, d)
			continue
		}
		d.refusal, err = newTakenError(ctx, tx, p.Business, d.meeting, d.despite)
		if err != nil {
			return nil, err
		}
	}
	return accepted, nil
}

// dependsOn reports whether booking another draft can change the answer to this one.
func (d *draft) dependsOn(other *draft) bool {
	if d.key.isSet() && d.key.id == other.key.id {
		return true
	}
	return slices.ContainsFunc(d.reach, func(own booking.Slot) bool {
		return slices.ContainsFunc(other.reach, func(theirs booking.Slot) bool { return own.Overlaps(&theirs) })
	})
}

// storeDrafts makes the bookings, and answers their orders.
func (l *Ledger) storeDrafts(ctx context.Context, tx *changelog.Tx, drafts []*draft) error {
	inputs := make([]Input, len(drafts))
	for i, d := range drafts {
		inputs[i] = deskInput(d.fact, d.actor, deskChange{despite: d.despite})
	}
	bookings, err := l.applyAllAtDesk(ctx, tx, inputs)
	if err != nil {
		return err
	}
	orders := make([]*order, len(drafts))
	for i, d := range drafts {
		d.answer = &Booked{Booking: bookings[i]}
		orders[i] = d.order
	}
	return rememberAnswers(ctx, tx, orders)
}
