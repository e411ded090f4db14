package protect

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"slotkeeper/internal/platform/pg"
	"slotkeeper/webhook/source"
)

// channel is a row of the table channels, which says what each column is.
type channel struct {
	ID          uuid.UUID
	Source      string
	HostKey     string
	Wanted      bool
	Proof       proof
	SealedKey   []byte
	SealedToken []byte
	Installed   []byte
	Memo        string
}

// selectChannels returns the channels that meet an SQL condition.
func (p *Protector) selectChannels(ctx context.Context, condition string, args ...any) ([]channel, error) {
	channels, err := pg.Select[channel](ctx, p.db, `
		SELECT id, source, host_key, wanted, proof, sealed_key, sealed_token, installed, memo FROM channels
		WHERE `+condition+`
		ORDER BY source, host_key`, args...)
	if err != nil {
		return nil, fmt.Errorf("read the channels to providers: %w", err)
	}
	return channels, nil
}

func (p *Protector) channels(ctx context.Context) ([]channel, error) {
	return p.selectChannels(ctx, "true")
}

func (p *Protector) channelsOf(ctx context.Context, sourceName string) ([]channel, error) {
	return p.selectChannels(ctx, "source = $1", sourceName)
}

func (p *Protector) channelsByID(ctx context.Context, ids ...uuid.UUID) ([]channel, error) {
	return p.selectChannels(ctx, "id = ANY($1)", ids)
}

// channelNamer gives the id of the channel to a user at a source's provider, whether or not there is one.
type channelNamer struct{ installation uuid.UUID }

func (n channelNamer) id(src *source.Source, key string) uuid.UUID {
	return uuid.NewSHA1(n.installation, []byte("channel\x00"+src.AssumedAccount()+"\x00"+key))
}

func (n channelNamer) ids(src *source.Source, keys []string) []uuid.UUID {
	ids := make([]uuid.UUID, len(keys))
	for i, key := range keys {
		ids[i] = n.id(src, key)
	}
	return ids
}

func (p *Protector) namer(ctx context.Context) (channelNamer, error) {
	var namer channelNamer
	row := pg.Reader(ctx, p.db).QueryRow(ctx, `SELECT installation FROM changelog_head`)
	if err := row.Scan(&namer.installation); err != nil {
		return channelNamer{}, fmt.Errorf("read the installation's id: %w", err)
	}
	return namer, nil
}

// openChannels makes a source's channels to the users with these keys, and wants again any that are being
// removed. One that another source on the account keeps stays as it is. It returns the ids of those that it changed.
func openChannels(
	ctx context.Context, q pg.Querier, namer channelNamer, src *source.Source, keys []string,
) ([]uuid.UUID, error) {
	opened, err := pg.Column[uuid.UUID](ctx, q, `
		INSERT INTO channels (id, source, host_key)
		SELECT DISTINCT id, $1, host_key FROM unnest($2::uuid[], $3::text[]) given (id, host_key) ORDER BY id
		ON CONFLICT (id) DO UPDATE SET wanted = true, source = excluded.source, proof = '{}' WHERE NOT channels.wanted
		RETURNING id`, src.Name, namer.ids(src, keys), keys)
	if err != nil {
		return nil, fmt.Errorf("store the channels of %s: %w", src.Name, err)
	}
	return opened, nil
}

// closeChannels marks channels for removal, which their jobs carry out.
func closeChannels(ctx context.Context, q pg.Querier, ids ...uuid.UUID) error {
	_, err := q.Exec(ctx, `UPDATE channels SET wanted = false, proof = '{}' WHERE id = ANY($1) AND wanted`, ids)
	if err != nil {
		return fmt.Errorf("mark channels for removal: %w", err)
	}
	return nil
}

// saveProof stores nothing if the channel has been turned on or off since it was read.
func (p *Protector) saveProof(ctx context.Context, c channel) error {
	_, err := p.db.Exec(ctx, `UPDATE channels SET proof = $2 WHERE id = $1 AND wanted = $3`, c.ID, c.Proof, c.Wanted)
	if err != nil {
		return fmt.Errorf("store what the provider sees: %w", err)
	}
	return nil
}

// protectedSource is a row of the table protected_sources.
type protectedSource struct {
	Source     string
	HostKeys   []string
	ExceptKeys []string
	Problem    string
	Failures   int
}

// protectedSources returns them by name.
func (p *Protector) protectedSources(ctx context.Context) (map[string]protectedSource, error) {
	rows, err := pg.Select[protectedSource](ctx, p.db,
		`SELECT source, host_keys, except_keys, problem, failures FROM protected_sources`)
	if err != nil {
		return nil, fmt.Errorf("read which sources are protected: %w", err)
	}
	byName := make(map[string]protectedSource, len(rows))
	for _, row := range rows {
		byName[row.Source] = row
	}
	return byName, nil
}
