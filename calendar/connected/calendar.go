package connected

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"slotkeeper/booking"
	"slotkeeper/booking/business"
	"slotkeeper/calendar"
	"slotkeeper/calendar/mirror"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/input"
	"slotkeeper/internal/platform/pg"
	"slotkeeper/webhook/source"
)

// The kinds of calendar that an address leads to. Any other kind is that of an account.
const (
	CalDAV = "caldav"
	ICS    = "ics"
)

// Calendar is one host's or room's calendar elsewhere.
type Calendar struct {
	// ID is also the Writer in the Mark of each entry that is written there.
	ID   uuid.UUID
	Name string
	// Identity is that of the host for which it was made, and zero for a room's.
	Identity booking.HostID
	Room     booking.RoomID
	Kind     string
	// Account is nil for the kinds CalDAV and ICS.
	Account      *Account
	Location     Location
	AllowPrivate bool
	Mode         mirror.Mode
	Detail       calendar.Detail
	// ExcludeProviders leaves out the bookings of all those providers' sources, whenever they were added.
	ExcludeProviders []string
	ExcludeSources   []string
	CreatedAt        time.Time
	// Removed says that it is only kept until our entries are gone from it.
	Removed bool

	revision int
	// invited says that it has waited for consent ever since it was added.
	invited bool
	// consent is zero unless the owner has given theirs.
	consent     uuid.UUID
	sealedToken []byte
}

// Writes reports whether taken time is to be written to the calendar.
func (c *Calendar) Writes() bool { return mirror.Target{Mode: c.Mode, Removed: c.Removed}.Writes() }

// Reads reports whether the calendar's own events are to close its host's or room's time.
func (c *Calendar) Reads() bool { return mirror.Target{Mode: c.Mode, Removed: c.Removed}.Reads() }

// IsUnused reports whether the calendar could never be opened, for want of consent, and so holds nothing of ours.
func (c *Calendar) IsUnused() bool { return c.invited && c.AwaitsConsent() }

// UsesConsent reports whether the calendar's owner must allow its use.
func (c *Calendar) UsesConsent() bool {
	return c.Account != nil && c.Account.SignIn.Method == calendar.ByConsent
}

// AwaitsConsent reports whether they have yet to do so.
func (c *Calendar) AwaitsConsent() bool { return c.UsesConsent() && c.consent == uuid.Nil }

// Revision changes whenever the calendar or its account does.
func (c *Calendar) Revision() string {
	if c.Account == nil {
		return fmt.Sprint(c.revision)
	}
	return fmt.Sprint(c.revision, ".", c.Account.revision)
}

// LeavesOut names the sources whose bookings are not written, given all the present ones.
func (c *Calendar) LeavesOut(sources []*source.Source) []string {
	names := slices.Clone(c.ExcludeSources)
	for _, s := range sources {
		if slices.Contains(c.ExcludeProviders, s.ProviderName()) {
			names = append(names, s.Name)
		}
	}
	return sortedSet(names)
}

// IsOwnerless reports whether the calendar's host or room has been removed.
func (c *Calendar) IsOwnerless(b *business.Business) bool {
	if c.Room != 0 {
		return b.Rooms.Get(c.Room).Removed
	}
	host, found := b.Host(c.Identity)
	return !found || host.Removed
}

// ErrAwaitsConsent is the error of opening a calendar that AwaitsConsent.
var ErrAwaitsConsent = apperr.Invalid.Errorf("its owner has yet to allow its use; send them the calendar's link")

// Open returns the calendar for use, and calls nobody. It is also a calendar.Writer, unless it is of the kind ICS.
// Keep it while the Revision stays the same, as it holds an access token.
func (s *Store) Open(c *Calendar) (calendar.Reader, error) {
	if c.AwaitsConsent() {
		return nil, ErrAwaitsConsent
	}
	if !c.UsesConsent() {
		return s.open(c, calendar.Access{})
	}
	token, err := s.key.Open(tokenLabel(c.ID), c.sealedToken)
	if err != nil {
		return nil, fmt.Errorf("decrypt the refresh token of %s: %w", c.Name, err)
	}
	stored := refreshToken{store: s, calendar: c.ID, consent: c.consent}
	return s.open(c, calendar.Access{
		RefreshToken:     string(token),
		TakeRefreshToken: stored.take,
		SaveRefreshToken: stored.save,
	})
}

// open completes access, which has at most what consent needs.
func (s *Store) open(c *Calendar, access calendar.Access) (calendar.Reader, error) {
	if err := c.needSecrets(); err != nil {
		return nil, err
	}
	if c.Account == nil {
		adapter, err := s.Adapters.url(c.Kind)
		if err != nil {
			return nil, err
		}
		return adapter.Open(s.clients.of(c), c.Location.URL, c.Location.Password)
	}
	access.Client = s.clients.of(c)
	access.Account = c.Account.SignIn
	access.CalendarID = c.Location.CalendarID
	access.Owner = c.Location.Owner
	return c.Account.Adapter.Open(access)
}

// List lists the calendars by name.
func (s *Store) List(ctx context.Context) ([]*Calendar, error) { return s.read(ctx, s.db, `true`) }

// Find returns the calendar that has a name.
func (s *Store) Find(ctx context.Context, name string) (*Calendar, error) {
	name = input.NormalName(name)
	return s.readOne(ctx, apperr.NotFound.Errorf("there is no calendar named %q", name), `name = $1`, name)
}

// Get returns the calendar that has an id. It is NotFound once that has been removed.
func (s *Store) Get(ctx context.Context, id uuid.UUID) (*Calendar, error) {
	return s.readOne(ctx, errRemoved, `c.id = $1`, id)
}

var errRemoved = apperr.NotFound.Errorf("the calendar has been removed")

func (s *Store) readOne(ctx context.Context, notFound error, condition string, args ...any) (*Calendar, error) {
	found, err := s.read(ctx, s.db, condition, args...)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, notFound
	}
	return found[0], nil
}

func (s *Store) read(ctx context.Context, q pg.Querier, condition string, args ...any) ([]*Calendar, error) {
	rows, _ := pg.Reader(ctx, q).Query(ctx, `
		SELECT c.id, name, coalesce(identity_id, 0), coalesce(room_id, 0), kind, coalesce(account, ''), c.sealed,
		       allow_private, mode, detail, exclude_providers, exclude_sources, created_at, revision,
		       invited, removed, consent.id, consent.sealed
		FROM calendars c LEFT JOIN calendar_consents consent ON consent.calendar = c.id
		WHERE `+condition+`
		ORDER BY name`, args...) // CollectRows reports the error
	accountNames := map[uuid.UUID]string{}
	calendars, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (*Calendar, error) {
		var c Calendar
		var account string
		var sealed []byte
		err := row.Scan(&c.ID, &c.Name, &c.Identity, &c.Room, &c.Kind, &account, &sealed,
			&c.AllowPrivate, &c.Mode, &c.Detail, &c.ExcludeProviders, &c.ExcludeSources, &c.CreatedAt, &c.revision,
			&c.invited, &c.Removed, &c.consent, &c.sealedToken)
		if err != nil {
			return nil, err
		}
		if account != "" {
			accountNames[c.ID] = account
		}
		c.Location, err = unseal[Location](s.key, locationLabel(c.ID), sealed)
		return &c, err
	})
	if err != nil {
		return nil, fmt.Errorf("read the calendars: %w", err)
	}
	if len(accountNames) == 0 {
		return calendars, nil
	}
	accounts, err := s.accounts(ctx, q)
	if err != nil {
		return nil, err
	}
	for _, c := range calendars {
		if name, hasAccount := accountNames[c.ID]; hasAccount {
			c.Account, err = findAccount(accounts, name)
			if err != nil {
				return nil, err
			}
		}
	}
	return calendars, nil
}

func locationLabel(id uuid.UUID) string { return "calendar/" + id.String() }
