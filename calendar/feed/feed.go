// Package feed serves the ledger as iCalendar feeds at unguessable URLs. A feed
// is cached, and yet never stale on any replica.
package feed

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/semaphore"

	"slotkeeper/booking"
	"slotkeeper/booking/business"
	"slotkeeper/booking/changelog"
	"slotkeeper/booking/ledger"
	"slotkeeper/calendar"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/input"
	"slotkeeper/internal/platform/keyring"
	"slotkeeper/internal/platform/pg"
)

// A feed's address is Prefix, its token and Suffix. Some apps insist on the suffix.
const (
	Prefix = "/feeds/"
	Suffix = ".ics"
)

// Spec says what a feed shows.
type Spec struct {
	Name string `json:"name"`
	// Host is an e-mail or an id. With neither a host nor a room, the feed is everyone's.
	Host string `json:"host"`
	// Identity is the identity that Host named when it was chosen. The feed follows it through
	// merges and splits. It is zero for an address that no booking had named yet.
	Identity booking.HostID `json:"-"`
	// Room is a room's present name. That of a removed room ends in "(removed)".
	Room string `json:"room"`
	// RoomID is what is stored of the room, so that the feed follows a renaming.
	RoomID booking.RoomID  `json:"-"`
	Detail calendar.Detail `json:"detail" enum:"busy,standard,full"`
	// ExcludeSource names a source whose bookings are left out. Time off has no source, and always stays.
	ExcludeSource string `json:"exclude_source"`
	// Owner is the id of the user who made the feed for themselves, and with whom it ends. It never changes.
	Owner string `json:"-"`
}

// specColumns are the columns of a Spec, in the order of its fields. The room's name is not stored here.
const specColumns = `name, host, coalesce(identity_id, 0), '', coalesce(room_id, 0), detail, exclude_source,
	coalesce(owner_id::text, '')`

// Feed is a stored feed.
type Feed struct {
	Spec
	CreatedAt time.Time `json:"created_at"`
	Token     string    `json:"-"`
	// RoomRemoved says that the feed is empty for want of its room.
	RoomRemoved bool `json:"-"`
}

// Path is the feed's address below the public URL. It is a secret.
func (f Feed) Path() string { return Prefix + f.Token + Suffix }

// Ledger is where meetings and time off come from.
type Ledger interface {
	Business(ctx context.Context) (*business.Business, error)
	TimeOff(ctx context.Context, from, to time.Time) ([]ledger.TimeOff, error)
	PinnedHost(ctx context.Context, pinned booking.HostID, address string) (booking.HostID, error)
	MeetingHeads(ctx context.Context, host string, from, to time.Time) ([]ledger.MeetingHead, error)
	RoomMeetingHeads(ctx context.Context, room booking.RoomID, from, to time.Time) ([]ledger.MeetingHead, error)
	MeetingsByID(ctx context.Context, ids []uuid.UUID) ([]booking.Meeting, error)
	Closures(ctx context.Context, audience ledger.Audience, from time.Time) (ledger.Closures, error)
}

// Feeds is the feeds of one database.
type Feeds struct {
	db     *pgxpool.Pool
	key    *keyring.Key
	log    *changelog.Log
	ledger Ledger
	cache  *cache
	// busyCache holds the busy feeds by audience. It is apart, since anybody can ask the other for any name.
	busyCache *cache
	now       func() time.Time
	// buildLimit admits maxBuilds builds at a time.
	buildLimit *semaphore.Weighted
	checkOwner OwnerCheck
}

// New returns the feeds in db.
func New(db *pgxpool.Pool, key *keyring.Key, log *changelog.Log, l Ledger) *Feeds {
	return &Feeds{
		db:         db,
		key:        key,
		log:        log,
		ledger:     l,
		cache:      newCache(),
		busyCache:  newCache(),
		now:        time.Now,
		buildLimit: semaphore.NewWeighted(maxBuilds),
	}
}

// List returns the feeds by name.
func (s *Feeds) List(ctx context.Context) ([]Feed, error) { return s.read(ctx, "") }

// Get returns one feed.
func (s *Feeds) Get(ctx context.Context, name string) (Feed, error) {
	name, err := input.Name(name)
	if err != nil {
		return Feed{}, err
	}
	found, err := s.read(ctx, name)
	if err != nil {
		return Feed{}, err
	}
	if len(found) == 0 {
		return Feed{}, noFeed(name)
	}
	return found[0], nil
}

// Add makes a feed.
func (s *Feeds) Add(ctx context.Context, spec Spec) (Feed, error) {
	return s.writeAndGet(ctx, spec.Name, func(tx *changelog.Tx, name string) error {
		detail, err := calendar.ParseDetail(string(spec.Detail))
		if err != nil {
			return err
		}
		digest, sealed := s.newToken(name)
		_, err = tx.Exec(ctx, `
			INSERT INTO feeds (name, host, identity_id, room_id, detail, exclude_source, digest, sealed_token, owner_id)
			VALUES ($1, $2, nullif($3, 0), nullif($4, 0), $5, $6, $7, $8, nullif($9, '')::uuid)`,
			name, spec.Host, int32(spec.Identity), int32(spec.RoomID), detail, spec.ExcludeSource, digest, sealed,
			spec.Owner)
		if pg.IsUnique(err) {
			return apperr.Conflict.Errorf("a feed named %q exists already", name)
		}
		if err != nil {
			return fmt.Errorf("store feed %s: %w", name, err)
		}
		return nil
	})
}

// Set changes what a feed shows from old to spec. Its URL stays. It fails with
// changelog.ErrOvertaken if the feed is no longer as old has it.
func (s *Feeds) Set(ctx context.Context, old, spec Spec) (Feed, error) {
	return s.writeAndGet(ctx, spec.Name, func(tx *changelog.Tx, name string) error {
		detail, err := calendar.ParseDetail(string(spec.Detail))
		if err != nil {
			return err
		}
		tag, err := tx.Exec(ctx, `
			UPDATE feeds
			SET host = $2, identity_id = nullif($3, 0), room_id = nullif($4, 0), detail = $5, exclude_source = $6
			WHERE name = $1 AND (host, coalesce(room_id, 0), detail, exclude_source) = ($7, $8, $9, $10)`,
			name, spec.Host, int32(spec.Identity), int32(spec.RoomID), detail, spec.ExcludeSource,
			old.Host, int32(old.RoomID), old.Detail, old.ExcludeSource)
		if err != nil {
			return fmt.Errorf("update feed %s: %w", name, err)
		}
		if tag.RowsAffected() == 0 {
			return changelog.ErrOvertaken
		}
		return nil
	})
}

// Rotate gives a feed a new URL. The old one stops working at once.
func (s *Feeds) Rotate(ctx context.Context, name string) (Feed, error) {
	return s.writeAndGet(ctx, name, func(tx *changelog.Tx, name string) error {
		digest, sealed := s.newToken(name)
		_, err := tx.Exec(ctx, `UPDATE feeds SET digest = $2, sealed_token = $3 WHERE name = $1`, name, digest, sealed)
		if err != nil {
			return fmt.Errorf("store the new token of feed %s: %w", name, err)
		}
		return nil
	})
}

// Remove removes a feed. Its URL stops working at once.
func (s *Feeds) Remove(ctx context.Context, name string) error {
	return s.write(ctx, name, func(tx *changelog.Tx, name string) error {
		tag, err := tx.Exec(ctx, `DELETE FROM feeds WHERE name = $1`, name)
		if err != nil {
			return fmt.Errorf("delete feed %s: %w", name, err)
		}
		if tag.RowsAffected() == 0 {
			return noFeed(name)
		}
		return nil
	})
}

// editFunc changes the stored feed with the given name.
type editFunc func(tx *changelog.Tx, name string) error

// write runs edit with the feed's name in its normal form. It raises the change log's
// revision, which is how the cache of every replica finds out that a feed has changed.
func (s *Feeds) write(ctx context.Context, name string, edit editFunc) error {
	name, err := input.Name(name)
	if err != nil {
		return err
	}
	return s.log.Write(ctx, func(tx *changelog.Tx) error {
		tx.Touch()
		return edit(tx, name)
	})
}

// writeAndGet is write, and returns the feed as it is afterwards.
func (s *Feeds) writeAndGet(ctx context.Context, name string, edit editFunc) (Feed, error) {
	if err := s.write(ctx, name, edit); err != nil {
		return Feed{}, err
	}
	return s.Get(ctx, name)
}

// read returns the named feed, or all for an empty name.
func (s *Feeds) read(ctx context.Context, name string) ([]Feed, error) {
	type row struct {
		Spec
		CreatedAt time.Time
		Sealed    []byte
	}
	rows, err := pg.Select[row](ctx, s.db, `
		SELECT `+specColumns+`, created_at, sealed_token FROM feeds
		WHERE $1 = '' OR name = $1
		ORDER BY name`, name)
	if err != nil {
		return nil, fmt.Errorf("read the feeds: %w", err)
	}
	b, err := s.ledger.Business(ctx)
	if err != nil {
		return nil, err
	}
	feeds := make([]Feed, len(rows))
	for i, r := range rows {
		token, err := s.key.Open(sealLabel(r.Name), r.Sealed)
		if err != nil {
			return nil, fmt.Errorf("decrypt the token of feed %s: %w", r.Name, err)
		}
		feeds[i] = Feed{Spec: r.Spec, CreatedAt: r.CreatedAt, Token: string(token)}
		feeds[i].nameRoom(b.Rooms)
	}
	return feeds, nil
}

// nameRoom fills in the name of the feed's room. That of a removed room is marked, because a new room
// may have taken it, and a change to the feed's other settings must not pass for choosing that room.
func (f *Feed) nameRoom(rooms business.Rooms) {
	if f.RoomID == 0 {
		return
	}
	room := rooms.Get(f.RoomID)
	f.Room = room.Name
	f.RoomRemoved = room.Removed
	if room.Removed {
		f.Room += " (removed)"
	}
}

func (s *Feeds) specByToken(ctx context.Context, token string) (Spec, error) {
	found, err := pg.Select[Spec](ctx, s.db,
		`SELECT `+specColumns+` FROM feeds WHERE digest = $1`, keyring.Digest(token))
	if err != nil {
		return Spec{}, fmt.Errorf("look up a feed by its token: %w", err)
	}
	if len(found) == 0 {
		return Spec{}, apperr.NotFound.Errorf(
			"there is no feed at this address; it may have been removed or given a new one")
	}
	if found[0].Owner != "" && s.checkOwner != nil {
		return found[0], s.checkOwner(ctx, found[0])
	}
	return found[0], nil
}

// newToken makes a token for a feed. It returns the digest by which a request
// finds the feed, and the encrypted token from which its URL is shown again.
func (s *Feeds) newToken(name string) (digest, sealed []byte) {
	token := keyring.Token()
	return keyring.Digest(token), s.key.Seal(sealLabel(name), []byte(token))
}

// sealLabel ties an encrypted token to its feed, so that it cannot be opened as another's.
func sealLabel(name string) string { return "feed/" + name }

func noFeed(name string) error { return apperr.NotFound.Errorf("there is no feed named %q", name) }
