// Package changelog owns the one way to write the ledger: a transaction under a
// lock that all replicas share, whose events are numbered without gaps. A reader
// that goes by number therefore misses nothing.
package changelog

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"slotkeeper/internal/platform/pg"
)

// Log is the change log of one database.
type Log struct {
	// Clock tells the time to all who write the ledger or judge by it. A test may replace it before the first use.
	Clock func() time.Time

	db *pgxpool.Pool
	// writeTurn admits one of this process's writers at a time, so that those who wait hold no connection.
	writeTurn chan struct{}
	watch     watch

	// These buffers belong to the writer whose turn it is, and are reused by the next.
	packer packer    // the chunk that is being filled
	chunks pg.Values // the finished chunks, as rows of the table changelog
}

// New returns the change log in db.
func New(db *pgxpool.Pool) *Log {
	return &Log{Clock: time.Now, db: db, writeTurn: make(chan struct{}, 1), watch: watch{changed: make(chan struct{})}}
}

// Position is how far the log has come.
type Position struct {
	// Seq is the number of the last event.
	Seq int64
	// Revision rises with every write that changes what readers see, with or without an event.
	// It follows the clock, so that a database that has gone back in time repeats none.
	Revision int64
	// Pruned is the number of the last event that is no longer retained.
	Pruned int64
	// Rewinds counts the times that this process has seen the database go back in time,
	// as after a restore or an asynchronous failover. What was read before one may be gone.
	Rewinds int
}

// Tx is the write transaction. No network call may happen inside it.
type Tx struct {
	pgx.Tx
	// Now is the time of everything that this transaction records.
	Now time.Time

	head    checkpoint
	salt    uuid.UUID // random for each installation, so that no two share an event id
	log     *Log
	touched bool // whether readers have something new to see
}

// begin starts the write transaction. Its timeout takes the lock from a process that
// has frozen, and its commit is flushed to disk whatever the server's default.
const begin = `BEGIN ISOLATION LEVEL READ COMMITTED;
	SET LOCAL idle_in_transaction_session_timeout = '10s';
	SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off';
	` + pg.ByIndex

// Write runs fn under the lock, and commits its changes and events together.
func (l *Log) Write(ctx context.Context, fn func(*Tx) error) error {
	select {
	case l.writeTurn <- struct{}{}:
		defer func() { <-l.writeTurn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	// A write that failed may have left its events in the buffers.
	l.packer.reset()
	l.chunks.Reset()

	tx := &Tx{log: l}
	err := pgx.BeginTxFunc(ctx, l.db, pgx.TxOptions{BeginQuery: begin}, func(inner pgx.Tx) error {
		tx.Tx = inner
		err := tx.QueryRow(ctx, `SELECT seq, revision, pruned, installation FROM changelog_head WHERE single FOR UPDATE`).
			Scan(&tx.head.Seq, &tx.head.Revision, &tx.head.Pruned, &tx.salt)
		if err != nil {
			return fmt.Errorf("lock the change log: %w", err)
		}
		if err := l.completeHead(ctx, tx); err != nil {
			return err
		}
		tx.Now = l.Clock().UTC().Truncate(time.Microsecond) // as precise as PostgreSQL stores it
		if err := fn(tx); err != nil {
			return err
		}
		return tx.flush(ctx)
	})
	if err != nil {
		return err
	}
	l.watch.advance(tx.head)
	return nil
}

// Append adds an event to the transaction, and returns its number. data is JSON on one line, and is copied.
func (tx *Tx) Append(eventType string, origin Origin, subject string, data []byte) int64 {
	tx.head.Seq++
	tx.head.loggedAt = tx.Now
	tx.touched = true
	tx.log.packer.add(&Event{
		ID:      tx.eventID(tx.head.Seq),
		Seq:     tx.head.Seq,
		Type:    eventType,
		Origin:  origin,
		Subject: subject,
		Data:    data,
	})
	if tx.log.packer.full() {
		tx.endChunk()
	}
	return tx.head.Seq
}

// eventID is a digest of the salt, the event's number and the time. The time keeps
// ids from repeating when a restore from a backup has set the numbers back.
func (tx *Tx) eventID(seq int64) uuid.UUID {
	var seed [32]byte
	copy(seed[:], tx.salt[:])
	binary.BigEndian.PutUint64(seed[16:], uint64(seq))
	binary.BigEndian.PutUint64(seed[24:], uint64(tx.Now.UnixMicro()))
	sum := sha256.Sum256(seed[:])
	return uuid.UUID(sum[:16])
}

// endChunk turns the events that have been added since the last chunk into a row.
func (tx *Tx) endChunk() {
	if tx.log.packer.count > 0 {
		tx.log.chunks.Row(3).BigInt(tx.head.Seq).Time(tx.Now).Bytes(tx.log.packer.pack())
	}
}

// Touch tells readers that something they show has changed without an event.
func (tx *Tx) Touch() { tx.touched = true }

// Seq is the number of the last event so far.
func (tx *Tx) Seq() int64 { return tx.head.Seq }

// flush stores the transaction's events and the log's new position.
func (tx *Tx) flush(ctx context.Context) error {
	if !tx.touched {
		return nil
	}
	tx.head.Revision = max(tx.head.Revision+1, tx.Now.UnixMicro())
	tx.endChunk()
	if err := tx.log.chunks.Copy(ctx, tx, `changelog (last_seq, at, events)`); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `UPDATE changelog_head SET seq = $1, revision = $2 WHERE single`,
		tx.head.Seq, tx.head.Revision)
	if err != nil {
		return fmt.Errorf("store the change log's position: %w", err)
	}
	return nil
}
