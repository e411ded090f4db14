// Package booking is the domain: facts, the state machine that folds them, and
// the rule that ranks overlapping meetings. It does no I/O and names no provider.
package booking

import (
	"cmp"
	"crypto/sha256"
	"strings"
	"time"

	"github.com/google/uuid"
)

// Status is a booking's state as users see it.
type Status string

// A confirmed booking is Active or Conflict.
const (
	StatusPending  Status = "pending"
	StatusActive   Status = "active"
	StatusConflict Status = "conflict"
	StatusCanceled Status = "canceled"
)

// Statuses lists every Status.
var Statuses = []Status{StatusPending, StatusActive, StatusConflict, StatusCanceled}

// LiveStatuses lists those of the bookings that belong in a calendar.
var LiveStatuses = []Status{StatusPending, StatusActive, StatusConflict}

// Confirmed reports whether the guest is expected to turn up.
func (s Status) Confirmed() bool { return s == StatusActive || s == StatusConflict }

// Live reports whether the booking belongs in a calendar.
func (s Status) Live() bool { return s == StatusPending || s.Confirmed() }

// CancelKind says how a booking came to be canceled.
type CancelKind string

// The kinds of cancellation. Released is a staff decision, never a fact.
const (
	KindCanceled    CancelKind = "canceled"
	KindRejected    CancelKind = "rejected"
	KindRescheduled CancelKind = "rescheduled"
	KindReleased    CancelKind = "released"
)

// Booking is one invitee's seat in a meeting, as the API and events show it.
type Booking struct {
	ID                  uuid.UUID         `json:"id"`
	URI                 string            `json:"uri"`
	AppointmentID       uuid.UUID         `json:"appointment_id,omitzero" required:"true" doc:"The id of the first booking of its chain of moves"`
	Meeting             string            `json:"meeting"`
	Source              string            `json:"source"`
	Provider            string            `json:"provider"`
	Status              Status            `json:"status" enum:"pending,active,conflict,canceled"`
	CancelKind          *CancelKind       `json:"cancel_kind" doc:"canceled, rescheduled, rejected or released"`
	CancelReason        string            `json:"cancel_reason"`
	CanceledBy          *Party            `json:"canceled_by" enum:"invitee,host" doc:"Null if it is not canceled, or the provider does not say"`
	RescheduleRequested bool              `json:"reschedule_requested" doc:"It was canceled with a request to choose another time"`
	Title               string            `json:"title"`
	EventType           string            `json:"event_type"`
	Service             string            `json:"service" doc:"The name of what was booked"`
	BookedAt            *time.Time        `json:"booked_at" doc:"Null if only its cancellation is known"`
	StartsAt            *time.Time        `json:"starts_at" doc:"Null only for a cancellation that came without its times"`
	EndsAt              *time.Time        `json:"ends_at"`
	Location            string            `json:"location"`
	LocationKind        LocationKind      `json:"location_kind" doc:"address, phone, online, other, or empty"`
	JoinURL             string            `json:"join_url"`
	RescheduleURL       string            `json:"reschedule_url"`
	Invitee             Invitee           `json:"invitee"`
	Guests              []string          `json:"guests" nullable:"false"`
	Answers             []Answer          `json:"answers" nullable:"false"`
	Metadata            map[string]string `json:"metadata"`
	Payment             *Payment          `json:"payment"`
	Hosts               []BookedHost      `json:"hosts" nullable:"false"`
	Rooms               []string          `json:"rooms" nullable:"false" doc:"The rooms that its meeting needs"`
	NoShow              bool              `json:"no_show"`
	RescheduledFrom     *string           `json:"rescheduled_from"`
	RescheduledTo       *string           `json:"rescheduled_to"`
	ConflictsWith       []string          `json:"conflicts_with" nullable:"false" doc:"Up to ten bookings that overlap this one, best rank first"`
	ConflictCauses      []Cause           `json:"conflict_causes" nullable:"false" doc:"Why it is in conflict"`
	Version             int               `json:"version"`
	UpdatedAt           time.Time         `json:"updated_at"`

	PreviousAppointmentID *uuid.UUID `json:"previous_appointment_id,omitzero" doc:"Only in the event in which appointment_id changes"`
}

// BookedHost is a host as one booking names them, with the id of the person
// that the name resolves to.
type BookedHost struct {
	ID       HostID `json:"id"`
	Name     string `json:"name"`
	Email    string `json:"email"`
	Timezone string `json:"timezone"`

	// providersName is the provider's name for the host. It is set only if staff have given them another.
	providersName *string
}

// Invitee is the person who booked.
type Invitee struct {
	Name     string `json:"name"`
	Email    string `json:"email"`
	Phone    string `json:"phone"`
	Timezone string `json:"timezone"`
}

// Answer is the reply to one question on the booking form.
type Answer struct {
	Question string `json:"question"`
	Answer   string `json:"answer"`
}

// Payment is what a booking costs, in the currency's smallest unit.
type Payment struct {
	Amount   int64  `json:"amount"`
	Currency string `json:"currency"`
	Paid     bool   `json:"paid"`
	ID       string `json:"id" doc:"The payment's id at its processor, or empty"`
}

// ID derives the id of a booking or a meeting from its URI. A provider's own id
// can be enough to cancel the booking, so links and feeds carry this instead.
func ID(uri string) uuid.UUID {
	sum := sha256.Sum256([]byte(uri))
	id := uuid.UUID(sum[:16])
	id[6] = id[6]&0x0f | 0x80 // UUID version 8, of RFC 9562
	id[8] = id[8]&0x3f | 0x80 // the variant of RFC 9562
	return id
}

// Or returns what p points to, or the zero value if p is nil. It serves a Booking's nullable fields.
func Or[T comparable](p *T) T {
	if p == nil {
		var zero T
		return zero
	}
	return *p
}

func nilIfZero[T comparable](v T) *T {
	var zero T
	if v == zero {
		return nil
	}
	return &v
}

// Label is what to call the booking: its title, or else its event type, unless that is only a URL.
func (b Booking) Label() string {
	if strings.Contains(b.EventType, "://") {
		return b.Title
	}
	return cmp.Or(b.Title, b.EventType)
}
