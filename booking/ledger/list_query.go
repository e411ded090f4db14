package ledger

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"slotkeeper/booking"
	"slotkeeper/internal/platform/input"
	"slotkeeper/internal/platform/pg"
)

// bookingQuery is a Filter as SQL that reads little more than it returns, however large the ledger is.
// The planner's statistics are often too old to choose well, so planQuery chooses one of three ways itself:
// selectByLookup, selectByHost or selectByTime. In all of its SQL, b is a row of bookings.
type bookingQuery struct {
	args pgx.NamedArgs
	// hints is pg.ByIndex or pg.ByBitmap.
	hints      string
	descending bool
	// conditions are what a booking must meet, besides having one of @statuses.
	conditions []string
	// lookup, if set, is a condition for which an index finds so few bookings that they can simply be sorted.
	lookup string
	// walkHostSlots says to find the bookings through the slots of the chosen host.
	walkHostSlots bool
	// hostCondition is true for a booking of the chosen host, and for any booking if no host is chosen.
	hostCondition string
}

// endOfTime is the upper bound for a filter that has none.
var endOfTime = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// sampleSize is how many bookings are read to estimate how many match a condition.
// Ids are digests, so the bookings with the lowest ids are a random sample.
const sampleSize = 200

// planQuery turns a filter into a query, which has no limit until the caller sets @limit.
func (l *Ledger) planQuery(ctx context.Context, f Filter) (*bookingQuery, error) {
	statuses := f.Statuses
	if len(statuses) == 0 {
		statuses = booking.Statuses
	}
	// selectByTime would return a booking twice if its status were listed twice.
	statuses = slices.Compact(slices.Sorted(slices.Values(statuses)))
	if f.To.IsZero() {
		f.To = endOfTime
	}
	q := &bookingQuery{
		args:          pgx.NamedArgs{"statuses": statuses, "from": f.From, "to": f.To, "source": nil, "limit": nil},
		hints:         pg.ByIndex,
		descending:    f.Descending,
		hostCondition: "true",
	}
	if err := q.startAfterCursor(f); err != nil {
		return nil, err
	}
	q.where("b.starts_at >= @from")
	q.where("b.starts_at < @to")
	if f.Source != "" {
		q.args["source"] = input.NormalName(f.Source)
		q.where("b.source = @source")
	}
	// Each of these may set the lookup. The narrowest comes last, and so wins.
	if err := l.filterByWords(ctx, q, f); err != nil {
		return nil, err
	}
	if err := l.filterByAppointment(ctx, q, f); err != nil {
		return nil, err
	}
	q.filterByURI("meeting_id", f.Meeting)
	q.filterByURI("id", f.URI)

	if err := l.filterByChange(ctx, q, f.UpdatedSince); err != nil {
		return nil, err
	}
	if err := l.filterByHost(ctx, q, f); err != nil {
		return nil, err
	}
	return q, nil
}

func (q *bookingQuery) where(condition string) { q.conditions = append(q.conditions, condition) }

// startAfterCursor leaves out the bookings of the earlier pages, if the filter has a cursor.
func (q *bookingQuery) startAfterCursor(f Filter) error {
	if f.Cursor == "" {
		return nil
	}
	after, err := decodeCursor(f.Cursor)
	if err != nil {
		return err
	}
	q.args["after_start"] = after.start
	q.args["after_id"] = after.id
	// The range of times is narrowed as well, because an index scan starts from only one of its
	// conditions. If it started from the range, it would read all the earlier pages again.
	if f.Descending {
		q.where("(b.starts_at, b.id) < (@after_start, @after_id)")
		end := after.start.Add(time.Second) // @to is exclusive, and starts are whole seconds
		if end.Before(f.To) {
			q.args["to"] = end
		}
		return nil
	}
	q.where("(b.starts_at, b.id) > (@after_start, @after_id)")
	if after.start.After(f.From) {
		q.args["from"] = after.start
	}
	return nil
}

// filterByURI keeps the bookings that have the id of a URI in the given column, unless the URI is empty.
func (q *bookingQuery) filterByURI(column, uri string) {
	if uri == "" {
		return
	}
	condition := "b." + column + " = @" + column
	q.args[column] = booking.ID(strings.TrimSpace(uri))
	q.where(condition)
	q.lookup = condition
	q.hints = pg.ByIndex
}

// hasSlotOnHost is the condition that b's meeting has a slot on @host. Each half of the union matches a
// partial index. OFFSET 0 keeps the planner from turning it into a join, so it is checked for each booking.
const hasSlotOnHost = `EXISTS (
	SELECT FROM slots s
	WHERE s.status = 'active' AND s.resource_id = @host AND s.starts_at = b.starts_at AND s.meeting_id = b.meeting_id
	UNION ALL
	SELECT FROM slots s
	WHERE s.status <> 'active' AND s.resource_id = @host AND s.starts_at = b.starts_at AND s.meeting_id = b.meeting_id
	OFFSET 0
)`

// filterByHost keeps the bookings of the filter's host, if it has one. It either walks the
// host's slots, or checks the host of each booking that is found in some shorter way.
func (l *Ledger) filterByHost(ctx context.Context, q *bookingQuery, f Filter) error {
	if f.Host == "" {
		return nil
	}
	host, err := l.Host(ctx, f.Host)
	if err != nil {
		return err
	}
	q.args["host"] = int32(host.ID)
	q.hostCondition = hasSlotOnHost
	switch {
	case q.lookup != "":
		q.walkHostSlots = false
	case len(f.Statuses) == 0 && f.Source == "":
		q.walkHostSlots = true
	default:
		q.walkHostSlots, err = l.hostIsRarer(ctx, q)
		if err != nil {
			return err
		}
	}
	if !q.walkHostSlots {
		q.where(hasSlotOnHost)
	}
	return nil
}

// hostIsRarer reports whether, in a sample, fewer bookings have the chosen host than the chosen statuses and source.
func (l *Ledger) hostIsRarer(ctx context.Context, q *bookingQuery) (bool, error) {
	q.args["sample"] = sampleSize
	rarer, err := pg.QueryWithHints(ctx, l.db, pg.ByIndex, pgx.RowTo[bool], `
		SELECT count(*) FILTER (WHERE `+hasSlotOnHost+`)
		     < count(*) FILTER (WHERE status = ANY(@statuses) AND source = coalesce(@source, source))
		FROM (SELECT source, status, starts_at, meeting_id FROM bookings ORDER BY id LIMIT @sample) b`, q.args)
	if err != nil {
		return false, fmt.Errorf("estimate the host's share of the bookings: %w", err)
	}
	return rarer[0], nil
}

// orderBy returns the terms of an ORDER BY in the query's direction.
func (q *bookingQuery) orderBy(startColumn, idColumn string) string {
	return startColumn + q.direction() + ", " + idColumn + q.direction()
}

func (q *bookingQuery) direction() string {
	if q.descending {
		return " DESC"
	}
	return " ASC"
}

// selectInOrder returns a SELECT of the given columns of the first @limit matching bookings, in order.
// Their ids are chosen first, so that only their own records, which are large, are read.
// OFFSET 0 keeps the planner from merging that lookup into a join.
func (q *bookingQuery) selectInOrder(columns string) string {
	return `
		SELECT b.*
		FROM (
			` + q.selectMatches("b.starts_at, b.id") + `
			ORDER BY ` + q.orderBy("starts_at", "id") + `
			LIMIT @limit
		) page,
		LATERAL (SELECT ` + columns + ` FROM bookings WHERE id = page.id OFFSET 0) b
		ORDER BY ` + q.orderBy("page.starts_at", "page.id")
}

// selectMatches returns a SELECT of the given columns of the matching bookings. Its rows include
// the first @limit matches, but may be more and are in no order: the caller sorts and cuts them.
func (q *bookingQuery) selectMatches(columns string) string {
	conditions := strings.Join(q.conditions, " AND ")
	switch {
	case q.lookup != "":
		return q.selectByLookup(columns, conditions)
	case q.walkHostSlots:
		return q.selectByHost(columns, conditions)
	default:
		return q.selectByTime(columns, conditions)
	}
}

// selectByLookup finds the few bookings that meet q.lookup, and then checks the other conditions.
// OFFSET 0 hides those conditions from the inner query, which must therefore use the lookup's index.
func (q *bookingQuery) selectByLookup(columns, conditions string) string {
	return `
		SELECT * FROM (
			SELECT ` + columns + `
			FROM (SELECT * FROM bookings b WHERE ` + q.lookup + ` OFFSET 0) b
			WHERE b.status = ANY(@statuses) AND ` + conditions + `
		) found`
}

// selectByHost walks the host's slots in order of time, and looks up the bookings of each. Active slots
// and the others are in separate partial indexes, so it takes up to @limit bookings from each.
// OFFSET 0 hides the conditions from the inner query, which must therefore use the index on meeting_id.
// It orders by time alone, as the indexes do, and keeps ties. To order by id as well,
// a planner without statistics would read and sort all of the host's bookings.
func (q *bookingQuery) selectByHost(columns, conditions string) string {
	walk := func(slotStatus string) string {
		return `
			SELECT b.*
			FROM slots s,
			LATERAL (
				SELECT ` + columns + `
				FROM (SELECT * FROM bookings WHERE meeting_id = s.meeting_id OFFSET 0) b
				WHERE b.status = ANY(@statuses) AND ` + conditions + `
			) b
			WHERE s.resource_id = @host AND s.starts_at >= @from AND s.starts_at < @to AND ` + slotStatus + `
			ORDER BY s.starts_at` + q.direction() + `
			FETCH FIRST (@limit) ROWS WITH TIES`
	}
	return `
		SELECT * FROM (
			(` + walk(`s.status = 'active'`) + `)
			UNION ALL
			(` + walk(`s.status <> 'active'`) + `)
		) found`
}

// distinctSources selects each source that has bookings, as "name". It jumps from one source to
// the next in the index bookings_by_time, whereas SELECT DISTINCT would read the whole index.
const distinctSources = `
	WITH RECURSIVE next_source (name) AS (
		SELECT min(source) FROM bookings
		UNION ALL
		SELECT (SELECT min(source) FROM bookings WHERE source > name) FROM next_source WHERE name IS NOT NULL
	)
	SELECT name FROM next_source WHERE name IS NOT NULL`

// selectByTime walks the index bookings_by_time. That is in order of time only within
// one source and one status, so it takes up to @limit bookings for each such pair.
func (q *bookingQuery) selectByTime(columns, conditions string) string {
	return `
		SELECT found.*
		FROM (` + distinctSources + `) sources,
		unnest(@statuses::text[]) wanted_status,
		LATERAL (
			SELECT ` + columns + ` FROM bookings b
			WHERE b.source = sources.name AND b.status = wanted_status AND ` + conditions + `
			ORDER BY ` + q.orderBy("b.starts_at", "b.id") + `
			LIMIT @limit
		) found`
}
