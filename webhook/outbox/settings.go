package outbox

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"slotkeeper/booking/changelog"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/keyring"
	"slotkeeper/internal/platform/pg"
)

// Settings is what somebody gives to add or change a destination.
type Settings struct {
	// URL may hold a user name and password. In a change, empty keeps it.
	URL string
	// Password belongs to the URL's user, if it is given separately. In a change, empty keeps it.
	Password string
	// NoPassword drops the user name and password that the destination has.
	NoPassword bool
	Options
	// Replaces, if set, is what Options was worked out from. Set fails with
	// changelog.ErrOvertaken if the destination no longer has those.
	Replaces *Options
}

// prepare checks settings, fills in their defaults and returns their URL.
// stored is the destination's URL so far, or nil for a new one.
func (o *Outbox) prepare(ctx context.Context, kindName string, settings *Settings, stored *url.URL) (*url.URL, error) {
	kind, err := o.findKind(kindName)
	if err != nil {
		return nil, err
	}
	address, err := parseURL(settings.URL)
	if err != nil {
		return nil, err
	}
	address.User, err = settings.userinfo(address, stored)
	if err != nil {
		return nil, err
	}
	if !settings.AllowPrivate {
		if err := o.guard.Check(ctx, address.Hostname()); err != nil {
			return nil, err
		}
	}
	if err := kind.Prepare(address, &settings.Options); err != nil {
		return nil, err
	}
	_, isMirror := kind.(Mirror)
	if isMirror && (stored == nil || !sameCalendar(address, stored)) {
		if err := o.refuseSharedCalendar(ctx, kindName, address); err != nil {
			return nil, err
		}
	}
	return address, nil
}

// parseURL reads a pasted URL. Its errors do not repeat it, as it may hold a secret.
func parseURL(text string) (*url.URL, error) {
	text = keyring.Trim(text)
	if len(text) > maxURLLength {
		return nil, apperr.Invalid.Errorf("the URL is longer than %d bytes", maxURLLength)
	}
	address, err := url.Parse(text)
	if err != nil || address.Scheme == "" || address.Hostname() == "" ||
		strings.ContainsFunc(address.RawQuery, unicode.IsSpace) {
		return nil, apperr.Invalid.Errorf("the URL should look like https://example.com/path or, for mail, " +
			"smtp://user@example.com:587, with spaces and special characters percent-encoded")
	}
	if address.Port() != "" {
		port, err := strconv.ParseUint(address.Port(), 10, 16)
		if err != nil || port == 0 {
			return nil, apperr.Invalid.Errorf("the URL's port must be from 1 to 65535")
		}
	}
	return address, nil
}

// userinfo returns the user name and password for address. What the settings leave out
// comes from the stored URL, but a password never passes to another server or user.
func (s *Settings) userinfo(address, stored *url.URL) (*url.Userinfo, error) {
	password := keyring.Trim(s.Password)
	if s.NoPassword {
		if password != "" {
			return nil, apperr.Invalid.Errorf("give a password or remove the password, not both")
		}
		return nil, nil
	}
	if stored == nil {
		stored = &url.URL{}
	}
	sameServer := strings.EqualFold(address.Hostname(), stored.Hostname())
	user := address.User.Username()
	if user == "" && sameServer {
		user = stored.User.Username()
	}
	_, urlHasPassword := address.User.Password()
	_, storedHasPassword := stored.User.Password()
	switch {
	case password != "" && user == "":
		return nil, apperr.Invalid.Errorf("a password needs a user name in the URL, as in %s://user@%s",
			address.Scheme, address.Host)
	case password != "":
		return url.UserPassword(user, password), nil
	case urlHasPassword || !storedHasPassword:
		return address.User, nil
	case sameServer && user == stored.User.Username():
		return stored.User, nil
	}
	return nil, apperr.Invalid.Errorf("the stored password is for another server or user, so it is not passed on: " +
		"give the password for this address (--password-file), or remove the password (--no-password)")
}

func sameCalendar(a, b *url.URL) bool {
	return strings.EqualFold(a.Host, b.Host) &&
		a.User.Username() == b.User.Username() &&
		strings.TrimSuffix(a.Path, "/") == strings.TrimSuffix(b.Path, "/")
}

// refuseSharedCalendar keeps two destinations from deleting each other's entries.
func (o *Outbox) refuseSharedCalendar(ctx context.Context, kindName string, address *url.URL) error {
	other, err := o.WriterTo(ctx, kindName, address)
	if err != nil || other == "" {
		return err
	}
	return apperr.Conflict.Errorf("the destination %s writes to that calendar already, "+
		"and the two would delete each other's entries: change that one, or use another calendar", other)
}

// WriterTo names the destination of a kind that writes to the calendar at an address. It is empty if none does.
func (o *Outbox) WriterTo(ctx context.Context, kindName string, address *url.URL) (string, error) {
	rows, err := pg.Select[destinationRow](ctx, o.db, selectDestinations+`WHERE kind = $1`, kindName)
	if err != nil {
		return "", fmt.Errorf("list the destinations: %w", err)
	}
	for _, row := range rows {
		other, err := o.openTarget(row)
		if err != nil {
			return "", err
		}
		if sameCalendar(address, other.URL) {
			return row.Name, nil
		}
	}
	return "", nil
}

// Set replaces a destination's settings, and retries what waits at once.
func (o *Outbox) Set(ctx context.Context, name string, settings Settings) error {
	row, before, err := o.load(ctx, o.db, name)
	if err != nil {
		return err
	}
	if strings.TrimSpace(settings.URL) == "" {
		if err := before.needURL(); err != nil {
			return err
		}
	}
	settings.URL = cmp.Or(strings.TrimSpace(settings.URL), before.secrets.url)
	// This looks the host up in DNS, so it may not happen under the lock.
	address, err := o.prepare(ctx, row.Kind, &settings, before.URL)
	if err != nil {
		return err
	}
	urlChanged := address.String() != before.secrets.url
	mirror, isMirror := before.kind.(Mirror)
	if isMirror && !sameCalendar(address, before.URL) {
		if err := mirror.Invalidate(ctx, row.ID, nil); err != nil {
			return err
		}
	}
	return o.change(ctx, name, func(tx *changelog.Tx, to *Target) error {
		optionsChanged := settings.Replaces != nil && !reflect.DeepEqual(*settings.Replaces, to.Options)
		if optionsChanged || to.secrets.url != before.secrets.url {
			return changelog.ErrOvertaken
		}
		to.secrets.url = address.String()
		to.secrets.urlLost = false
		sealed, err := o.seal(to.Name, to.secrets)
		if err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `
			UPDATE destinations SET address = $2, sealed = $3, options = $4, stale = true WHERE id = $1`,
			to.ID, publicPart(address), sealed, settings.Options)
		if err != nil {
			return fmt.Errorf("store the settings of %s: %w", to.Name, err)
		}
		if err := setTimers(ctx, tx, to.ID, settings.Options); err != nil {
			return err
		}
		if err := resumeWithURL(ctx, tx, to.ID); err != nil {
			return err
		}
		// Successes and failures under the old settings say nothing about the new ones.
		mayBeFixed := row.Failures > 0 && !settings.sameRoute(to.Options)
		if urlChanged || mayBeFixed {
			if err := resetHealth(ctx, tx, to.ID, nil); err != nil {
				return err
			}
		}
		return retryNow(ctx, tx, to.ID)
	})
}

// sameRoute reports whether two sets of options agree in all that decides whether a message gets through.
func (o Options) sameRoute(other Options) bool {
	return o.AllowPrivate == other.AllowPrivate && o.From == other.From && slices.Equal(o.To, other.To)
}

const maxURLLength = 4096
