package ledger

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"time"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/pg"
)

const (
	// DefaultLimit is how many bookings a page has, unless the filter says otherwise.
	DefaultLimit = 100
	// MaxLimit is the most bookings that a page can have.
	MaxLimit = 1000
	// pageSize is how many meetings the ledger reads at a time when it goes through many.
	pageSize = 500
)

// Filter chooses bookings. Its zero value chooses all.
type Filter struct {
	Statuses []booking.Status
	// Host is an id or an e-mail.
	Host   string
	Source string
	// From and To bound the start: From <= start < To.
	From, To time.Time
	URI      string
	Meeting  string
	// Appointment, if set, is the id of the first booking of a chain of moves.
	Appointment *uuid.UUID
	// Query matches a booking if each of its words begins some word of a guest's name or e-mail.
	// A phone number in it matches those that begin or end so, however they are written.
	Query string
	// Service and Room are names. A service that was renamed is found by any of its names.
	Service, Room string
	// NoShow, if set, chooses the bookings that have that mark, or those that lack it.
	NoShow *bool
	// Email is the invitee's whole address, in any letter case.
	Email string
	// Metadata has the exact value of each of some keys.
	Metadata map[string]string
	// UpdatedSince chooses the bookings that have had an event at or after it, by the ledger's clock.
	UpdatedSince time.Time
	// person finds the bookings that may be one guest's.
	person []term

	Descending bool
	Cursor     string
	Limit      int
}

// Page is one page of bookings, by start time.
type Page struct {
	Bookings []booking.Booking
	// Next is the cursor of the next page, or empty on the last.
	Next string
	// Partial says that a search may have missed older bookings, which are still being indexed after an upgrade.
	Partial bool
	// AsOf is set on the first page of a list by UpdatedSince. A list since AsOf has each change that this one lacks.
	AsOf time.Time
}

// Bookings lists the bookings that match f.
func (l *Ledger) Bookings(ctx context.Context, f Filter) (Page, error) {
	if f.hasExactTerms() {
		return l.BookingsWhere(ctx, f, func(booking.Booking) bool { return true })
	}
	var err error
	if f.Limit, err = pageLimit(f.Limit); err != nil {
		return Page{}, err
	}
	return l.candidatePage(ctx, f)
}

func pageLimit(asked int) (int, error) {
	if asked < 0 || asked > MaxLimit {
		return 0, apperr.Invalid.Errorf("limit must be from 1 to %d", MaxLimit)
	}
	return cmp.Or(asked, DefaultLimit), nil
}

// candidatePage reads the bookings that match f as far as SQL can tell. See Filter.matchesExactly for the rest.
func (l *Ledger) candidatePage(ctx context.Context, f Filter) (Page, error) {
	partial, err := l.checkIndexed(ctx, f)
	if err != nil {
		return Page{}, err
	}
	asOf, err := l.asOf(ctx, f)
	if err != nil {
		return Page{}, err
	}
	records, next, err := l.recordPage(ctx, f)
	if err != nil {
		return Page{}, err
	}
	bookings, err := bookingsWithRivals(ctx, l.db, records)
	if err != nil {
		return Page{}, err
	}
	return Page{Bookings: bookings, Next: next, Partial: partial, AsOf: asOf}, nil
}

// checkIndexed reports whether a search may miss bookings. It still finds every invitee by name
// and e-mail, so it goes ahead. A filter by service, room, no-show or metadata is refused instead.
func (l *Ledger) checkIndexed(ctx context.Context, f Filter) (partial bool, err error) {
	filtersByWords := f.Service != "" || f.Room != "" || f.NoShow != nil || len(f.Metadata) > 0
	if !filtersByWords && f.Query == "" && len(f.person) == 0 {
		return false, nil
	}
	partial, err = l.lacksWords(ctx, f.From)
	if partial && filtersByWords {
		return false, ErrStillIndexing
	}
	return partial, err
}

// recordPage reads the records of one page, and returns the cursor of the next, which is empty on the last.
func (l *Ledger) recordPage(ctx context.Context, f Filter) ([]*booking.Record, string, error) {
	query, err := l.planQuery(ctx, f)
	if err != nil {
		return nil, "", err
	}
	query.args["limit"] = f.Limit + 1 // one more tells whether there is a next page
	records, err := pg.QueryWithHints(ctx, l.db, query.hints, scanRecord, query.selectInOrder("uri, record"), query.args)
	if err != nil {
		return nil, "", fmt.Errorf("list the bookings: %w", err)
	}
	if len(records) <= f.Limit {
		return records, "", nil
	}
	last := records[f.Limit-1]
	return records[:f.Limit], cursor{start: last.MeetingState.Start, id: booking.ID(last.URI)}.encode(), nil
}

// cursor is the last booking of a page. The next page begins after it.
type cursor struct {
	start time.Time
	id    uuid.UUID
}

// A cursor's text is the base64 of the id, followed by the start in Unix seconds.
const (
	cursorIDBytes    = 16
	cursorStartBytes = 8
)

var errCursor = apperr.Invalid.Errorf("the cursor is not one that this list gave out")

func (c cursor) encode() string {
	raw := binary.BigEndian.AppendUint64(c.id[:], uint64(c.start.Unix()))
	return base64.RawURLEncoding.EncodeToString(raw)
}

func decodeCursor(text string) (cursor, error) {
	raw, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || len(raw) != cursorIDBytes+cursorStartBytes {
		return cursor{}, errCursor
	}
	seconds := int64(binary.BigEndian.Uint64(raw[cursorIDBytes:]))
	start := time.Unix(seconds, 0).UTC()
	if start.Year() < 1 || start.Year() > 9999 {
		return cursor{}, errCursor
	}
	return cursor{start: start, id: uuid.UUID(raw[:cursorIDBytes])}, nil
}
