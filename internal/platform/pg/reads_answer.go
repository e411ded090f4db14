package pg

import (
	"bytes"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// answer is a query's rows as PostgreSQL sent them. Each caller decodes its own copy, which it is free to change.
type answer struct {
	fields []pgconn.FieldDescription
	rows   [][][]byte
	tag    pgconn.CommandTag
	err    error
}

// readAnswer copies rows, whose buffers belong to their connection.
func readAnswer(rows pgx.Rows) *answer {
	a := &answer{}
	for rows.Next() {
		values := slices.Clone(rows.RawValues())
		for i, value := range values {
			values[i] = bytes.Clone(value)
		}
		if a.rows == nil {
			a.fields = slices.Clone(rows.FieldDescriptions())
		}
		a.rows = append(a.rows, values)
	}
	a.tag = rows.CommandTag()
	a.err = rows.Err()
	return a
}

// answerRows is pgx.Rows on an answer.
type answerRows struct {
	*answer
	types *pgtype.Map
	// read counts the rows that Next has gone to.
	read int
}

func (r *answerRows) Next() bool {
	r.read++
	return r.read <= len(r.rows)
}

func (r *answerRows) Scan(dest ...any) error {
	return pgx.ScanRow(r.types, r.fields, r.RawValues(), dest...)
}

func (r *answerRows) Values() ([]any, error) {
	return nil, errors.New("these rows can only be scanned")
}

func (r *answerRows) RawValues() [][]byte                          { return r.rows[r.read-1] }
func (r *answerRows) FieldDescriptions() []pgconn.FieldDescription { return r.fields }
func (r *answerRows) CommandTag() pgconn.CommandTag                { return r.tag }
func (r *answerRows) TypeMap() *pgtype.Map                         { return r.types }
func (r *answerRows) Conn() *pgx.Conn                              { return nil }
func (r *answerRows) Err() error                                   { return r.err }
func (r *answerRows) Close()                                       {}

// firstRow is pgx.Row on an answer.
type firstRow struct{ rows *answerRows }

func (r firstRow) Scan(dest ...any) error {
	if err := r.rows.Err(); err != nil {
		return err
	}
	if !r.rows.Next() {
		return pgx.ErrNoRows
	}
	return r.rows.Scan(dest...)
}
