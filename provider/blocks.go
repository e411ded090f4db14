package provider

import (
	"context"

	"slotkeeper/booking"
)

// Blocker is a Client that can close a host's time at the provider.
// A hostKey is the Key of the host's booking.Identity there.
type Blocker interface {
	// Blocks returns all of a host's blocks that overlap a span, ours and others', in order of time.
	// It returns all of them or an error, never a part. It has to read the host's past blocks
	// too, so it stays cheap only if ours are removed once they have ended.
	Blocks(ctx context.Context, hostKey string, within booking.Period) ([]Block, error)
	// AddBlock returns the new block as the provider has stored it. Each call makes another,
	// so after ErrUnanswered look for the notes among the Blocks before calling again.
	// A block cannot be changed: add its successor, and then remove it.
	AddBlock(ctx context.Context, hostKey string, span booking.Period, notes string) (Block, error)
	// RemoveBlock removes a block, whoever made it. One that is gone already is a success.
	RemoveBlock(ctx context.Context, id string) error
}

// Block is a time in which guests cannot book a host. It does not stop anyone from joining a class.
type Block struct {
	// ID is the provider's. The occurrences of a recurring block share it.
	ID string
	booking.Period
	// Notes are the only place for a mark that a block is ours. Those of others are private, and must not be stored.
	Notes string
	// Recurring marks an occurrence of a block that repeats. AddBlock makes none.
	Recurring bool
}

// HostLister is a Client that can name the account's hosts, also those whom nobody has booked yet.
type HostLister interface {
	// Hosts returns them all, as their bookings would name them.
	Hosts(ctx context.Context) ([]booking.Identity, error)
}

// ClassLister is a Client whose provider has classes that take a host's time before anyone signs up.
type ClassLister interface {
	// EmptyClasses returns every host's classes that overlap a span and have no sign-up, in order of time.
	EmptyClasses(ctx context.Context, within booking.Period) ([]Class, error)
}

// Class is one session of a class.
type Class struct {
	// Meeting is the URI that the meeting has once somebody signs up.
	Meeting string
	booking.Period
	Host booking.Identity
	// Service and ServiceID are what its bookings will have in booking.Details.
	Service   string
	ServiceID string
}
