package outbox

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"slotkeeper/internal/platform/pg"
)

// forgetRecorded frees the subjects of the attempts whose outcomes have been stored.
func (w *worker) forgetRecorded() {
	for _, done := range w.unrecorded {
		delete(w.busy, done.Subject)
	}
	w.unrecorded = nil
	w.outageEnded = false
}

// collectFinished takes in the attempts that have finished, without waiting for any other.
func (w *worker) collectFinished() {
	for {
		select {
		case done := <-w.finished:
			w.collect(done)
		default:
			return
		}
	}
}

// record has a batch store the outcomes of the attempts that have finished.
func (w *worker) record(batch *pgx.Batch) {
	if len(w.unrecorded) == 0 {
		return
	}
	// This comes first because it locks the destination's row, as every writer does before its messages.
	w.recordHealth(batch)
	updateQueue(batch, w.id, w.unrecorded)
	switch {
	case w.outageEnded:
		batch.Queue(retryNowSQL, w.id, time.Now())
	case slices.ContainsFunc(w.unrecorded, attempt.sent):
		retryAfterSuccess(batch, w.id)
	}
	recordAttempts(batch, w.id, w.unrecorded)
}

// updateQueue deletes the messages that are done, and sets when the others are next due.
func updateQueue(batch *pgx.Batch, destination int32, attempts []attempt) {
	var (
		subjects                []string
		seqs                    []int64
		rounds                  []int
		failed, early, rejected []bool
		retryAt                 []*time.Time
		notBefore               []time.Time
	)
	for _, done := range attempts {
		subjects = append(subjects, done.Subject)
		seqs = append(seqs, done.Seq)
		rounds = append(rounds, done.Round)
		failed = append(failed, done.failed())
		early = append(early, done.early())
		rejected = append(rejected, done.rejected())
		retryAt = append(retryAt, done.retryAt)
		notBefore = append(notBefore, done.notBefore)
	}
	// "m.subject = ANY ($2)" repeats the join's condition in a form that the primary key can serve,
	// so that the planner does not read the destination's whole queue to join it.
	batch.Queue(`
		MERGE INTO outbox m
		USING unnest($2::text[], $3::bigint[], $4::int[], $5::bool[], $6::bool[], $7::bool[],
		             $8::timestamptz[], $9::timestamptz[])
		      a (subject, seq, round, failed, early, rejected, retry_at, not_before)
		ON m.destination = $1 AND m.subject = ANY ($2) AND (m.subject, m.seq, m.round) = (a.subject, a.seq, a.round)
		WHEN MATCHED AND a.failed THEN UPDATE SET
			due_at       = a.retry_at,
			scheduled_at = NULL,
			attempts     = CASE WHEN a.early THEN m.attempts ELSE m.attempts + 1 END,
			not_before   = CASE WHEN a.early AND a.rejected THEN greatest(m.not_before, a.not_before)
			                    ELSE a.not_before END
		WHEN MATCHED THEN DELETE`,
		destination, subjects, seqs, rounds, failed, early, rejected, retryAt, notBefore)
}

// storeAttempts is recordAttempts for attempts that no worker has made.
func storeAttempts(ctx context.Context, db pg.Batcher, destination int32, attempts []attempt) error {
	var batch pgx.Batch
	recordAttempts(&batch, destination, attempts)
	if err := db.SendBatch(ctx, &batch).Close(); err != nil {
		return fmt.Errorf("store the attempts: %w", err)
	}
	return nil
}

// recordAttempts adds attempts to those that staff can see, unless the destination has been removed.
func recordAttempts(batch *pgx.Batch, destination int32, attempts []attempt) {
	var (
		subjects, types, outcomes, causes, replies []string
		seqs, millis, statuses                     []int64
		times                                      []time.Time
	)
	for _, done := range attempts {
		if done.Outcome == Skipped && done.Cause == "" {
			continue
		}
		shown := done.shown()
		subjects = append(subjects, shown.Subject)
		seqs = append(seqs, shown.Seq)
		types = append(types, shown.Type)
		times = append(times, shown.At)
		millis = append(millis, shown.Millis)
		outcomes = append(outcomes, string(shown.Outcome))
		statuses = append(statuses, int64(shown.Status))
		causes = append(causes, shown.Cause)
		replies = append(replies, shown.Reply)
	}
	batch.Queue(`
		INSERT INTO attempts (destination, subject, seq, type, at, millis, outcome, status, cause, reply)
		SELECT $1, *
		FROM unnest($2::text[], $3::bigint[], $4::text[], $5::timestamptz[], $6::int[],
		            $7::text[], $8::int[], $9::text[], $10::text[])
		WHERE EXISTS (SELECT FROM destinations WHERE id = $1)`,
		destination, subjects, seqs, types, times, millis, outcomes, statuses, causes, replies)
}
