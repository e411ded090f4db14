package ledger

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"slotkeeper/booking/report"
)

// Report counts the bookings of a period. It reads them in one statement,
// so that a booking which is moved meanwhile is counted exactly once.
func (l *Ledger) Report(ctx context.Context, asked report.Request) (report.Report, error) {
	p, err := l.setupToRead(ctx)
	if err != nil {
		return report.Report{}, err
	}
	asked, err = asked.Complete(l.log.Clock().In(p.Profile.Timezone.Location()))
	if err != nil {
		return report.Report{}, err
	}
	query, err := l.planQuery(ctx, Filter{Host: hostFilter(asked.Host), From: asked.From, To: asked.To})
	if err != nil {
		return report.Report{}, err
	}
	counter := report.NewCounter(asked, p.Business)
	// The batch goes straight to the pool, so that no record is kept once it is counted.
	batch := &pgx.Batch{}
	// This is pg.NoTimeLimits as one statement, which is all that a batch takes.
	batch.Queue(`SELECT set_config('statement_timeout', '0', true), set_config('lock_timeout', '0', true)`)
	batch.Queue(query.hints)
	batch.Queue(query.selectInOrder("uri, record"), query.args).Query(countWith(counter))
	if err := l.db.SendBatch(ctx, batch).Close(); err != nil {
		return report.Report{}, fmt.Errorf("count the period's bookings: %w", err)
	}
	return counter.Report(), nil
}

// countWith counts each row as it arrives, so that the records are never in memory together.
func countWith(counter *report.Counter) func(pgx.Rows) error {
	return func(rows pgx.Rows) error {
		for rows.Next() {
			record, err := scanRecord(rows)
			if err != nil {
				return err
			}
			counter.Add(record)
		}
		return nil
	}
}
