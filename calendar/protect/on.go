package protect

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/job"
	"slotkeeper/internal/platform/keyring"
	"slotkeeper/internal/platform/pg"
	"slotkeeper/webhook/source"
)

// Request says whose protection to change.
type Request struct {
	Source string
	// Host is an id or an address. Empty means every host whom the source's own token reaches.
	Host string
	// HostKey is that host's own API key, for a provider that acts only for a key's owner.
	HostKey string
	// Rotate gives the busy feeds new URLs.
	Rotate bool
	// Patience is how long to work before the rest is left to a running server. Zero means until all is done.
	Patience time.Duration
}

// ProtectionResult is how things stand at a source after a change.
type ProtectionResult struct {
	Source string `json:"source"`
	// Hosts are those whom the change was about.
	Hosts []HostProtection `json:"hosts" nullable:"false"`
	// Warning says what was not done, or not yet.
	Warning string `json:"warning,omitempty"`
}

const unfinishedWarning = "not all is done yet; the server goes on with it"

// TurnOn protects hosts at a source's provider, and asks the provider what it sees. It may be repeated.
// If the provider fails, protection stays on, and a running server keeps trying.
func (p *Protector) TurnOn(ctx context.Context, req Request) (ProtectionResult, error) {
	src, err := p.sources.Find(ctx, req.Source)
	if err != nil {
		return ProtectionResult{}, err
	}
	if err := checkRequest(src, &req); err != nil {
		return ProtectionResult{}, err
	}
	method := MethodOf(src)
	if method == ByFeed {
		if err := p.checkPublicURL(ctx, src); err != nil {
			return ProtectionResult{}, err
		}
	}
	var ids []uuid.UUID
	switch {
	case method == ByCalendar:
		ids, err = p.openCalendarChannels(ctx, src)
	case req.Host == "":
		ids, err = p.turnOnSource(ctx, src)
	default:
		ids, err = p.turnOnHost(ctx, src, req)
	}
	if err != nil {
		return ProtectionResult{}, err
	}
	if req.Rotate {
		if err := p.rotate(ctx, src, ids); err != nil {
			return ProtectionResult{}, err
		}
	}
	finished, err := p.tendNow(ctx, ids, req.Patience)
	if err != nil {
		return ProtectionResult{}, err
	}
	if !finished {
		return p.outcome(ctx, src, req.Host, unfinishedWarning)
	}
	if method.WritesToProvider() {
		failed, err := p.failuresOf(ctx, ids)
		if err != nil {
			return ProtectionResult{}, err
		}
		if failed != "" {
			return ProtectionResult{}, apperr.Upstream.Errorf("protection is on, but does not work for %s. "+
				"A running server keeps trying", failed)
		}
	}
	return p.outcome(ctx, src, req.Host, "")
}

// checkRequest refuses what a source's provider cannot do, and tidies the key.
func checkRequest(src *source.Source, req *Request) error {
	req.HostKey = keyring.Trim(req.HostKey)
	method := MethodOf(src)
	switch {
	case method == NoMethod:
		return apperr.Invalid.Errorf("%[1]s is a %[2]s source, which Slotkeeper cannot write to; have that system read "+
			"each host's feed, made with: slotkeeper feed add NAME --host HOST --busy-only --exclude-source %[1]s",
			src.Name, src.ProviderName())
	case req.HostKey != "" && method != ByFeed:
		return apperr.Invalid.Errorf("%s takes no key of a host's own: the source's API token serves for all", titleOf(src))
	case req.HostKey != "" && req.Host == "":
		return apperr.Invalid.Errorf("say which host the API key belongs to")
	case req.Rotate && method != ByFeed:
		return apperr.Invalid.Errorf("%s reads no feed, so there is no URL to renew", titleOf(src))
	}
	if wrapping := keyring.Wrapping(req.HostKey); wrapping != "" {
		return apperr.Invalid.Errorf("the API key %s; give the key alone", wrapping)
	}
	return nil
}

// turnOnSource returns the ids of all the channels that the source then has, or shares with another.
func (p *Protector) turnOnSource(ctx context.Context, src *source.Source) ([]uuid.UUID, error) {
	own, err := p.selectChannels(ctx, "source = $1 AND wanted", src.Name)
	if err != nil {
		return nil, err
	}
	if src.APIToken == "" && len(own) > 0 {
		return idsOf(own), nil
	}
	if src.APIToken == "" {
		return nil, apperr.Conflict.Errorf("%[1]s has no API token; give it one with `slotkeeper source set %[1]s "+
			"--api-token-file FILE`, or name a host and give their own key", src.Name)
	}
	// The provider is asked first, so that a token that does not work turns nothing on.
	users, err := p.usersOf(ctx, src)
	if err != nil {
		return nil, err
	}
	err = pgx.BeginTxFunc(ctx, p.db, pg.ReadCommitted, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `
			INSERT INTO protected_sources (source) VALUES ($1)
			ON CONFLICT (source) DO UPDATE SET except_keys = '{}'`, src.Name)
		if err != nil {
			return err
		}
		survey := surveyJob(src.Name)
		survey.Delay = surveyInterval
		return job.Enqueue(ctx, tx, survey)
	})
	if err != nil {
		return nil, fmt.Errorf("store that %s is protected: %w", src.Name, err)
	}
	if err := p.protectUsers(ctx, src, users); err != nil {
		return nil, err
	}
	namer, err := p.namer(ctx)
	if err != nil {
		return nil, err
	}
	all, err := p.selectChannels(ctx, "wanted AND (source = $1 OR id = ANY($2))", src.Name, namer.ids(src, keysOf(users)))
	if err != nil {
		return nil, err
	}
	return idsOf(all), nil
}

// turnOnHost returns the ids of the host's channels at the source.
func (p *Protector) turnOnHost(ctx context.Context, src *source.Source, req Request) ([]uuid.UUID, error) {
	keys, err := p.protectableKeys(ctx, src, req)
	if err != nil {
		return nil, err
	}
	namer, err := p.namer(ctx)
	if err != nil {
		return nil, err
	}
	ids := namer.ids(src, keys)
	err = pgx.BeginTxFunc(ctx, p.db, pg.ReadCommitted, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `
			UPDATE protected_sources SET except_keys = array(SELECT unnest(except_keys) EXCEPT SELECT unnest($2::text[]))
			WHERE source = $1`, src.Name, keys)
		if err != nil {
			return err
		}
		if _, err := openChannels(ctx, tx, namer, src, keys); err != nil {
			return err
		}
		if req.HostKey != "" {
			if err := p.storeHostKey(ctx, tx, ids[0], req.HostKey); err != nil {
				return err
			}
		}
		return job.Enqueue(ctx, tx, tendJobs(ids, src.Name, handOffDelay)...)
	})
	if err != nil {
		return nil, fmt.Errorf("store a host's protection at %s: %w", src.Name, err)
	}
	return ids, nil
}

func (p *Protector) rotate(ctx context.Context, src *source.Source, ids []uuid.UUID) error {
	return pgx.BeginTxFunc(ctx, p.db, pg.ReadCommitted, func(tx pgx.Tx) error {
		for _, id := range ids {
			if _, err := p.renewToken(ctx, tx, id); err != nil {
				return err
			}
		}
		return job.Enqueue(ctx, tx, tendJobs(ids, src.Name, handOffDelay)...)
	})
}

func idsOf(channels []channel) []uuid.UUID {
	ids := make([]uuid.UUID, len(channels))
	for i, c := range channels {
		ids[i] = c.ID
	}
	return ids
}
