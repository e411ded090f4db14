package service

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/app/audit"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/app/scope"
	"slotkeeper/provider/reconcile"
)

// maxKnownGuests is how many earlier guests are suggested.
const maxKnownGuests = 8

// Desk finds free times, and makes and changes bookings here. Actions cancels one, and marks it a no-show.
type Desk struct {
	scoper
	reconciler *reconcile.Reconciler
	catchUp    *catchUp
}

// FreeTimes lists the times at which a meeting can be booked.
func (svc *Desk) FreeTimes(ctx context.Context, who auth.Actor, search ledger.Search) (ledger.FreePage, error) {
	view, err := scope.Of(ctx, svc.ledger, who, auth.Reader)
	if err != nil {
		return ledger.FreePage{}, err
	}
	if search.Moving != uuid.Nil {
		if err := view.Check(ctx, search.Moving); err != nil {
			return ledger.FreePage{}, err
		}
	}
	search, err = view.Search(search)
	if err != nil {
		return ledger.FreePage{}, err
	}
	return svc.ledger.FreeTimes(ctx, search)
}

// Book makes a booking. If its time is not free, the error holds a ledger.TakenError.
func (svc *Desk) Book(ctx context.Context, who auth.Actor, asked ledger.NewBooking) (booking.Booking, error) {
	op := audit.Operation{
		Role:    auth.Staff,
		Action:  "book",
		Subject: audit.Subject{Kind: audit.Booking},
		Details: audit.Details{},
	}
	op.Details.Flag("force", asked.Force)
	return svc.changeBooking(ctx, who, op, func(view scope.View, results audit.Details) (booking.Booking, error) {
		host, err := view.HostRef(asked.Host)
		if err != nil {
			return booking.Booking{}, err
		}
		asked.Host = host
		asked.OnlyFor = view.Host()
		booked, err := svc.bookOnceCaughtUp(ctx, asked, who.Name)
		if err != nil {
			return booking.Booking{}, err
		}
		results[audit.SubjectID] = booked.ID.String()
		results.Flag("repeat", booked.IsRepeat)
		return booked.Booking, nil
	})
}

func (svc *Desk) bookOnceCaughtUp(ctx context.Context, asked ledger.NewBooking, actor string) (ledger.Booked, error) {
	isBehind, err := svc.catchUp.isBehind(ctx)
	if err != nil {
		return ledger.Booked{}, err
	}
	if isBehind {
		// A repeat, or a request that is wrong, need not wait.
		first, err := svc.ledger.FirstAnswer(ctx, asked, actor)
		if err != nil || first.IsRepeat {
			return first, err
		}
		if err := svc.catchUp.wait(ctx, asked.Force); err != nil {
			return ledger.Booked{}, err
		}
	}
	return svc.ledger.Book(ctx, asked, actor)
}

// Move gives a booking another time or host, here or at its provider, and returns the
// booking that is live afterwards. If that is not free, the error holds a ledger.TakenError.
func (svc *Desk) Move(ctx context.Context, who auth.Actor, move ledger.Move) (booking.Booking, error) {
	op := audit.Operation{
		Role:    auth.Staff,
		Action:  "move",
		Subject: audit.Booking.WithID(move.Booking.String()),
		Details: audit.Details{},
	}
	op.Details.Flag("force", move.Force)
	return svc.changeBooking(ctx, who, op, func(view scope.View, _ audit.Details) (booking.Booking, error) {
		if err := svc.catchUp.wait(ctx, move.Force); err != nil {
			return booking.Booking{}, err
		}
		before, err := view.Find(ctx, move.Booking)
		if err != nil {
			return booking.Booking{}, err
		}
		if move.Host != "" {
			if move.Host, err = view.HostRef(move.Host); err != nil {
				return booking.Booking{}, err
			}
		}
		move.OnlyFor = view.Host()
		if before.Source == booking.Desk {
			return svc.ledger.Move(ctx, move, who.Name)
		}
		id, err := svc.reconciler.Move(ctx, who.Name, before.Booking, move)
		if err != nil {
			return booking.Booking{}, err
		}
		after, err := svc.ledger.Booking(ctx, id)
		return after.Booking, err
	})
}

// Freedom says where a booking can be moved from here. It calls no provider.
func (svc *Desk) Freedom(ctx context.Context, who auth.Actor, b booking.Booking) (ledger.Freedom, error) {
	if _, err := scope.Of(ctx, svc.ledger, who, auth.Reader); err != nil {
		return ledger.Freedom{}, err
	}
	return svc.reconciler.Freedom(ctx, b)
}

// LiftNoShow takes the no-show mark off a booking made here.
func (svc *Desk) LiftNoShow(ctx context.Context, who auth.Actor, id uuid.UUID) (booking.Booking, error) {
	op := audit.Operation{Role: auth.Staff, Action: "lift-no-show", Subject: audit.Booking.WithID(id.String())}
	return svc.changeBooking(ctx, who, op, func(view scope.View, _ audit.Details) (booking.Booking, error) {
		if err := view.Check(ctx, id); err != nil {
			return booking.Booking{}, err
		}
		return svc.ledger.MarkAtDesk(ctx, id, false, who.Name)
	})
}

// KnownGuests suggests people who have booked before, by the start of words in their name or e-mail, latest first.
func (svc *Desk) KnownGuests(ctx context.Context, who auth.Actor, typed string) ([]booking.Invitee, error) {
	view, err := scope.Of(ctx, svc.ledger, who, auth.Reader)
	if err != nil {
		return nil, err
	}
	guests := []booking.Invitee{}
	if booking.OneLine(typed) == "" {
		return guests, nil
	}
	page, err := view.Bookings(ctx, ledger.Filter{Query: typed, Descending: true})
	if err != nil {
		return nil, err
	}
	isMeant := ledger.MatchesInvitee(typed)
	for _, b := range page.Bookings {
		if !isMeant(b) {
			continue
		}
		known := slices.IndexFunc(guests, func(guest booking.Invitee) bool { return guest.MayBe(b.Invitee) })
		switch {
		case known >= 0:
			guests[known] = guests[known].CompletedBy(b.Invitee)
		case b.Invitee.Name != "" && len(guests) < maxKnownGuests:
			guests = append(guests, b.Invitee)
		}
	}
	return guests, nil
}
