package changelog

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/google/uuid"
)

// Origin says what caused an event.
type Origin string

// The origins of an event.
const (
	Webhook Origin = "webhook"
	Import  Origin = "import"
	Sync    Origin = "sync"
	Staff   Origin = "staff"
	// Clock is the origin of a timed event, which is not in the log.
	Clock Origin = "clock"
	// Replay is a stored delivery read again. Outside, it shows as Staff.
	Replay Origin = "replay"
)

// againSuffix marks an origin of FoundAgain. It does not show outside.
const againSuffix = "+again"

// FoundAgain is o for a change that a restore lost and that has come back. People may have been told of it already.
func (o Origin) FoundAgain() Origin { return o + againSuffix }

// IsFoundAgain reports whether FoundAgain made o.
func (o Origin) IsFoundAgain() bool { return strings.HasSuffix(string(o), againSuffix) }

// MarshalText implements encoding.TextMarshaler.
func (o Origin) MarshalText() ([]byte, error) {
	o = Origin(strings.TrimSuffix(string(o), againSuffix))
	if o == Replay {
		o = Staff
	}
	return []byte(o), nil
}

// The types of event that are not about a booking.
const (
	AlertRaised   = "alert.raised"
	AlertCleared  = "alert.cleared"
	EventReceived = "event.received"
)

// ErasedData stands in for the data of an event.received that mentions an erased person.
const ErasedData = `{"erased":true}`

// Event is one numbered change. Its JSON is the API's event and an outgoing webhook's body.
type Event struct {
	ID        uuid.UUID `json:"id"`
	Seq       int64     `json:"seq"`
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Origin    Origin    `json:"origin" enum:"webhook,import,sync,staff,clock"`
	// Before is the lead time of a booking.upcoming.
	Before string `json:"before,omitempty"`
	// Subject is the id of the booking, alert or delivery that the event is
	// about: one word, under which order matters.
	Subject string          `json:"-"`
	Data    json.RawMessage `json:"data"`
}
