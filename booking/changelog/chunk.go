package changelog

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"strconv"
	"time"

	"github.com/google/uuid"
	"github.com/klauspost/compress/snappy"
)

// chunk is a row of the table changelog: some consecutive events of one transaction.
type chunk struct {
	LastSeq int64
	At      time.Time
	// Events is a line for each event, compressed with Snappy. A line holds
	// the number, id, type, origin, subject and data, with spaces between.
	Events []byte
}

const (
	// These limits keep a chunk small enough to unpack for the sake of one event.
	chunkEvents = 64
	chunkBytes  = 256 << 10

	fieldsPerLine = 6
)

// packer builds the Events of one chunk after another, and reuses its memory.
type packer struct {
	lines      []byte
	compressed []byte
	count      int
}

func (p *packer) add(event *Event) {
	p.lines = strconv.AppendInt(p.lines, event.Seq, 10)
	p.lines = append(p.lines, ' ')
	p.lines = hex.AppendEncode(p.lines, event.ID[:])
	p.lines = append(p.lines, ' ')
	for _, word := range [...]string{event.Type, string(event.Origin), event.Subject} {
		p.lines = append(p.lines, word...)
		p.lines = append(p.lines, ' ')
	}
	p.lines = append(p.lines, event.Data...)
	p.lines = append(p.lines, '\n')
	p.count++
}

func (p *packer) full() bool { return p.count == chunkEvents || len(p.lines) >= chunkBytes }

func (p *packer) reset() {
	p.lines = p.lines[:0]
	p.count = 0
}

// pack returns the events added so far, compressed, and starts the next chunk. The result is valid until the next call.
func (p *packer) pack() []byte {
	p.compressed = snappy.Encode(p.compressed[:cap(p.compressed)], p.lines)
	p.reset()
	return p.compressed
}

func (c chunk) unpack() ([]Event, error) {
	lines, err := snappy.Decode(nil, c.Events)
	if err != nil {
		return nil, fmt.Errorf("unpack the events up to %d: %w", c.LastSeq, err)
	}
	var events []Event
	for line := range bytes.Lines(lines) {
		event, err := parseLine(bytes.TrimSuffix(line, []byte{'\n'}), c.At)
		if err != nil {
			return nil, fmt.Errorf("unpack the events up to %d: %w", c.LastSeq, err)
		}
		events = append(events, event)
	}
	return events, nil
}

func parseLine(line []byte, at time.Time) (Event, error) {
	fields := bytes.SplitN(line, []byte{' '}, fieldsPerLine)
	if len(fields) != fieldsPerLine {
		return Event{}, fmt.Errorf("a line has %d fields", len(fields))
	}
	seq, err := strconv.ParseInt(string(fields[0]), 10, 64)
	if err != nil {
		return Event{}, fmt.Errorf("read an event's number: %w", err)
	}
	id, err := uuid.ParseBytes(fields[1])
	if err != nil {
		return Event{}, fmt.Errorf("read the id of event %d: %w", seq, err)
	}
	return Event{
		ID:        id,
		Seq:       seq,
		Timestamp: at,
		Type:      string(fields[2]),
		Origin:    Origin(fields[3]),
		Subject:   string(fields[4]),
		Data:      fields[5],
	}, nil
}
