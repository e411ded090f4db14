package pg

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// Querier is a pool or a transaction.
type Querier interface {
	RowReader
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
}

// RowReader is the part of a Querier that returns rows.
type RowReader interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// ReadCommitted begins a transaction at the level that Slotkeeper's locking is
// written for, whatever the server's default.
var ReadCommitted = pgx.TxOptions{IsoLevel: pgx.ReadCommitted}

// NoTimeLimits lifts, until the transaction ends, limits that were set with short queries in mind.
const NoTimeLimits = `SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0`

// Select runs a query and returns its rows as structs. The columns fill the fields in order.
func Select[T any](ctx context.Context, q Querier, sql string, args ...any) ([]T, error) {
	rows, _ := Reader(ctx, q).Query(ctx, sql, args...) // CollectRows reports the error
	return pgx.CollectRows(rows, pgx.RowToStructByPos[T])
}

// Column runs a query of one column and returns its values.
func Column[T any](ctx context.Context, q Querier, sql string, args ...any) ([]T, error) {
	rows, _ := Reader(ctx, q).Query(ctx, sql, args...) // CollectRows reports the error
	return pgx.CollectRows(rows, pgx.RowTo[T])
}
