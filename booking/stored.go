package booking

import (
	"bytes"
	"fmt"

	"github.com/go-json-experiment/json"
)

// RecordFormat is the version of the JSON in which a record is stored. Raise it with each
// release that adds a member or changes what one means, and add a file to testdata.
// Format 1, which version 0.1.0 wrote, has no number.
const RecordFormat = 3

type storedRecord struct {
	Format int `json:"format"`
	*Record
}

// Encode appends the record to out, as it is stored.
func (r *Record) Encode(out *bytes.Buffer) error {
	stored := storedRecord{Format: RecordFormat, Record: r}
	if err := json.MarshalWrite(out, stored, json.Deterministic(true)); err != nil {
		return fmt.Errorf("encode booking %s: %w", ID(r.URI), err)
	}
	return nil
}

// DecodeRecord reads a stored record. It refuses what it does not know,
// because that would be lost when the record is stored again.
func DecodeRecord(uri string, text []byte) (*Record, error) {
	stored := storedRecord{Record: &Record{URI: uri}}
	err := json.Unmarshal(text, &stored, json.RejectUnknownMembers(true))
	// A newer format is the likely cause of any error, and is the more useful thing to report.
	if stored.Format > RecordFormat {
		return nil, fmt.Errorf(
			"booking %s is stored in format %d, and this program reads up to %d: run a newer slotkeeper",
			ID(uri), stored.Format, RecordFormat)
	}
	if err != nil {
		return nil, fmt.Errorf("read booking %s: %w", ID(uri), err)
	}
	return stored.Record, nil
}
