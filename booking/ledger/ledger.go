// Package ledger keeps the domain in PostgreSQL. Every write loads what is
// affected, runs the pure booking code, and stores the difference.
//
// To follow a write, read Apply and then change.save. The write adds facts to records (facts.go),
// links rescheduled bookings (moves.go and chains.go), ranks overlapping meetings (ranking.go),
// logs events (publish.go), and stores rows (records.go and slots.go).
package ledger

import (
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"slotkeeper/booking/changelog"
	"slotkeeper/internal/platform/pg"
)

// Ledger is the bookings of one database.
type Ledger struct {
	db  *pgxpool.Pool
	log *changelog.Log
	// orders lets the calls of Book share transactions.
	orders *pg.Group[*order]

	// readable is the setup as last loaded for readers.
	readable atomic.Pointer[setup]
	overlaps atomic.Pointer[knownOverlaps]

	// Only the holder of the log's lock uses these: its own copy of
	// the setup, and a buffer for the rows of a COPY, which each write reuses.
	writable   *setup
	copyBuffer pg.Values
}

// oneSnapshot is a transaction whose queries all see the same moment.
var oneSnapshot = pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}

// New returns the ledger in db, which writes through log.
func New(db *pgxpool.Pool, log *changelog.Log) *Ledger {
	l := &Ledger{db: db, log: log}
	l.orders = pg.NewGroup(l.bookAll)
	return l
}
