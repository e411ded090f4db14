package pg

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
)

// Values is a run of values in PostgreSQL's binary form: the rows of a COPY, or
// the elements of an array. It serves the statements that every delivery passes
// through, where pgx's own encoding, by reflection and into fresh buffers, would be
// a fifth of the server's work. Its zero value is empty, and Reset keeps its memory.
type Values struct {
	buf   []byte // headerSize bytes that Array or Copy fills in, and then the values
	count int
}

const (
	// headerSize is the size of an array's header. COPY's is one byte shorter, so it fits too.
	headerSize = 20
	// copyHeader is COPY's signature, four bytes of flags, and the length of an extension that is not there.
	copyHeader = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"
	// copyTrailer stands where the next row's number of columns would.
	copyTrailer = math.MaxUint16
	// nullLength is the length that marks a value as NULL.
	nullLength = -1
	// maxKeptBytes keeps one large batch from holding on to its memory for good.
	maxKeptBytes = 4 << 20
)

// Reset empties v.
func (v *Values) Reset() {
	v.count = 0
	v.buf = v.buf[:0]
	if cap(v.buf) > maxKeptBytes {
		v.buf = nil
	}
}

// Empty reports whether nothing has been added.
func (v *Values) Empty() bool { return v.count == 0 }

// reserve makes room for the header and for size more bytes. It doubles a full
// buffer, where append would grow a large one by only a quarter.
func (v *Values) reserve(size int) {
	if len(v.buf) == 0 {
		v.buf = append(v.buf, make([]byte, headerSize)...)
	}
	if cap(v.buf)-len(v.buf) < size {
		v.buf = slices.Grow(v.buf, max(size, len(v.buf)))
	}
}

// startValue writes the four bytes of length that come before each value.
func (v *Values) startValue(length int) {
	v.reserve(4 + length)
	v.buf = binary.BigEndian.AppendUint32(v.buf, uint32(length))
	v.count++
}

// Row starts a row with the given number of columns, for Copy.
func (v *Values) Row(columns int) *Values {
	v.reserve(2)
	v.buf = binary.BigEndian.AppendUint16(v.buf, uint16(columns))
	return v
}

// Bytes adds a bytea, or text.
func (v *Values) Bytes(b []byte) *Values {
	v.startValue(len(b))
	v.buf = append(v.buf, b...)
	return v
}

// Text adds text.
func (v *Values) Text(s string) *Values {
	v.startValue(len(s))
	v.buf = append(v.buf, s...)
	return v
}

// UUID adds a uuid, or NULL for the zero one.
func (v *Values) UUID(id uuid.UUID) *Values {
	if id == uuid.Nil {
		v.startValue(nullLength)
		return v
	}
	return v.Bytes(id[:])
}

// Int adds an integer.
func (v *Values) Int(n int32) *Values {
	v.startValue(4)
	v.buf = binary.BigEndian.AppendUint32(v.buf, uint32(n))
	return v
}

// BigInt adds a bigint.
func (v *Values) BigInt(n int64) *Values {
	v.startValue(8)
	v.buf = binary.BigEndian.AppendUint64(v.buf, uint64(n))
	return v
}

// Time adds a timestamptz, which counts microseconds from the year 2000.
func (v *Values) Time(t time.Time) *Values {
	const year2000 = 946684800 * 1000000
	return v.BigInt(t.UnixMicro() - year2000)
}

// Array returns v as a one-dimensional array of the given type. It is valid until v changes.
func (v *Values) Array(elementOID uint32) []byte {
	v.reserve(0)
	header := [...]uint32{
		1, // the number of dimensions
		1, // it may hold NULLs
		elementOID,
		uint32(v.count),
		1, // the index of the first element
	}
	for i, field := range header {
		binary.BigEndian.PutUint32(v.buf[4*i:], field)
	}
	return v.buf
}

// Copy inserts v's rows into a table, which is given with its columns, as in "slots (id, status)".
func (v *Values) Copy(ctx context.Context, tx pgx.Tx, table string) error {
	if v.Empty() {
		return nil
	}
	stream := v.buf[headerSize-len(copyHeader):]
	copy(stream, copyHeader)
	stream = binary.BigEndian.AppendUint16(stream, copyTrailer)
	_, err := tx.Conn().PgConn().CopyFrom(ctx, bytes.NewReader(stream), "COPY "+table+" FROM STDIN BINARY")
	if err != nil {
		return fmt.Errorf("copy rows into %s: %w", table, err)
	}
	return nil
}
