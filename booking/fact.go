package booking

import (
	"time"

	"github.com/google/uuid"
)

// Fact is what one delivery or API reply says of one booking, in no provider's
// terms. A zero field means "not said" and erases nothing; an empty, non-nil
// slice or map means "said to be empty".
type Fact struct {
	// URI names the booking. A record stores it once, not with each fact.
	URI string `json:"-"`
	// Meeting names the meeting; a booking that never names one is its own.
	Meeting string `json:"meeting,omitzero"`
	// At is when the fact was true. For a webhook that is the booking's updated_at, if the provider
	// keeps that current, or else the webhook's own time. For an API reply it is when the request began.
	At time.Time `json:"at"`
	// Version is set by a source that numbers its changes, and then orders facts in place of At.
	Version int64 `json:"version,omitzero"`
	// MadeAt is when the provider says that the booking was made.
	MadeAt time.Time `json:"made_at,omitzero"`

	State State `json:"state,omitzero"`
	// Hint marks a State that counts only while no other fact states one.
	Hint bool `json:"hint,omitzero"`
	// Revivable marks a booking whose newest fact decides, even over a cancellation.
	Revivable    bool       `json:"revivable,omitzero"`
	CancelKind   CancelKind `json:"cancel_kind,omitzero"`
	CancelReason string     `json:"cancel_reason,omitzero"`
	CanceledBy   Party      `json:"canceled_by,omitzero"`
	// RescheduleRequested says whether the cancellation asks the guest to choose another time.
	RescheduleRequested *bool `json:"reschedule_requested,omitzero"`

	// From is the booking that this one replaces, and thereby cancels.
	From string `json:"from,omitzero"`
	// Restated says that the source may repeat From in every later fact, so
	// that naming it again is not another move.
	Restated bool `json:"restated,omitzero"`
	// PerhapsFrom is a From that counts only if that booking was live at the time of this fact.
	PerhapsFrom string `json:"perhaps_from,omitzero"`
	// MovedBy is who made the move. It is stored with the predecessor, as who canceled that.
	MovedBy Party `json:"-"`
	// To is the booking that replaced this one.
	To string `json:"to,omitzero"`
	// Chain is the URI of the first booking in a run of reschedules, of which
	// only the last made is live.
	Chain string `json:"chain,omitzero"`
	// ChainRole is what the provider says of how the booking began.
	ChainRole ChainRole `json:"chain_role,omitzero"`
	// Series marks an occurrence of a recurring series.
	Series bool `json:"series,omitzero"`

	// Shape is set by a provider that can describe one booking in two shapes. See Reshape.
	Shape Shape `json:"-"`
	// SeatURI, for ShapeWhole, is the URI that the booking would have as a seat.
	SeatURI string `json:"-"`

	Start time.Time `json:"start,omitzero"`
	End   time.Time `json:"end,omitzero"`
	// The meeting's hosts are Hosts and CoHosts together. They are two lists so
	// that a fact which names only the organizer leaves the others in place.
	Hosts   []Identity `json:"hosts,omitzero"`
	CoHosts []Identity `json:"co_hosts,omitzero"`
	// Unassigned holds the keys of co-hosts who left the meeting.
	Unassigned []string `json:"unassigned,omitzero"`

	Details
	Fallback Fallback `json:"fallback,omitzero"`
	NoShow   *NoShow  `json:"no_show,omitzero"`

	// The ledger fills in the rest; providers leave it alone.
	Source   string    `json:"source,omitzero"`
	Provider string    `json:"provider,omitzero"`
	Delivery uuid.UUID `json:"delivery,omitzero"`
	// Fetched marks an API reply.
	Fetched bool `json:"fetched,omitzero"`
	// Implied marks a cancellation that follows from what was said of a successor
	// or of the whole meeting. By itself it does not make the booking known.
	Implied bool `json:"implied,omitzero"`
	// IfLive marks an implied cancellation that leaves a canceled booking as it is.
	IfLive bool `json:"if_live,omitzero"`
	// Afterthought marks an implied cancellation that comes from the successor's own cancellation,
	// in which the source named the predecessor once more.
	Afterthought bool `json:"afterthought,omitzero"`
}

// Fallback holds values that may be about somebody or something else, and so
// count only where nothing better is known.
type Fallback struct {
	// Title counts while no fact gives a title.
	Title string `json:"title,omitzero"`
	// CancelReason counts if this is the fact that cancels the booking.
	CancelReason string `json:"cancel_reason,omitzero"`
}

// Details are the fields of a booking that do not bear on its state, its time or its hosts.
type Details struct {
	Title string `json:"title,omitzero"`
	// Service is the name of what was booked. Unlike Title, it names no guest.
	Service       string            `json:"service,omitzero"`
	EventType     string            `json:"event_type,omitzero"`
	Location      Location          `json:"venue,omitzero"`
	RescheduleURL string            `json:"reschedule_url,omitzero"`
	Invitee       Invitee           `json:"invitee,omitzero"`
	Guests        []string          `json:"guests,omitzero"`
	Answers       []Answer          `json:"answers,omitzero"`
	Metadata      map[string]string `json:"metadata,omitzero"`
	Payment       *Payment          `json:"payment,omitzero"`
	// ServiceID is the provider's id for what was booked, which outlasts a new name.
	ServiceID string `json:"service_id,omitzero"`
}

// Identity is a provider's user or calendar.
type Identity struct {
	// Key is the provider's id for them, or the lower-cased e-mail if it has none.
	Key      string `json:"key"`
	Name     string `json:"name,omitzero"`
	Email    string `json:"email,omitzero"`
	Timezone string `json:"timezone,omitzero"`
}

// LocationKind says what a location's text is, and so who may see it.
type LocationKind string

// Only an address appears in a feed by default.
const (
	LocationAddress LocationKind = "address"
	LocationPhone   LocationKind = "phone"
	LocationOnline  LocationKind = "online"
	LocationOther   LocationKind = "other"
)

// Location is where a meeting happens. A fact carries one if Kind is set. If it repeats
// the known Kind and Text without a JoinURL, the known JoinURL stays.
type Location struct {
	Kind    LocationKind `json:"kind,omitzero"`
	Text    string       `json:"text,omitzero"`
	JoinURL string       `json:"join_url,omitzero"`
}

// NoShow sets or lifts a booking's no-show mark. It has a time of its own,
// because a provider need not change the booking's updated_at for it.
type NoShow struct {
	Set bool      `json:"set"`
	At  time.Time `json:"at"`
	// Email, if given, limits the mark to a booking whose invitee has that address.
	Email string `json:"email,omitzero"`
}
