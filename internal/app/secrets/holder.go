package secrets

import (
	"context"
	"crypto/hpke"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"slotkeeper/internal/app/instance"
	"slotkeeper/internal/platform/keyring"
	"slotkeeper/internal/platform/pg"
)

// Holder keeps a running server's key the same as its database's.
type Holder struct {
	site    *instance.Site
	db      pg.Querier
	key     *keyring.Key
	server  string
	id      uuid.UUID
	private hpke.PrivateKey
	mailbox mailbox
	// following keeps an earlier look at the database from undoing a later one.
	following sync.Mutex
}

// NewHolder returns the holder of key. db must have a connection free for a caller that is in a transaction.
func NewHolder(site *instance.Site, db pg.Querier, key *keyring.Key, server string) (*Holder, error) {
	private, err := kem.GenerateKey()
	if err != nil {
		return nil, fmt.Errorf("make the key pair through which a new secret key is received: %w", err)
	}
	box := mailbox{PublicKey: private.PublicKey().Bytes(), Proof: []byte(rand.Text())}
	return &Holder{site: site, db: db, key: key, server: server, id: uuid.New(), private: private, mailbox: box}, nil
}

// Join has rotations hand their keys to this server. It can be repeated.
func (h *Holder) Join(ctx context.Context) error {
	text, _ := json.Marshal(h.mailbox) // bytes always encode
	_, err := h.db.Exec(ctx, `INSERT INTO key_holders (id, server, sealed) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
		h.id, h.server, h.key.Seal(mailboxLabel(h.id), text))
	if err != nil {
		return fmt.Errorf("ask to be handed new keys: %w", err)
	}
	return nil
}

// RenewEvery is how often a server calls Renew.
const RenewEvery = 30 * time.Second

// LiveServers is an SQL expression for how many servers are running. One that has crashed keeps
// its row, which cannot be told from that of one that is cut off, but counts for only two more minutes.
const LiveServers = `(SELECT count(DISTINCT server) FROM key_holders WHERE joined_at > now() - interval '2 minutes')`

// Renew makes it as if the server had just joined, and so keeps it among the LiveServers.
func (h *Holder) Renew(ctx context.Context) error {
	if _, err := h.db.Exec(ctx, `UPDATE key_holders SET joined_at = now() WHERE id = $1`, h.id); err != nil {
		return fmt.Errorf("say that this server still runs: %w", err)
	}
	return nil
}

// Leave undoes Join.
func (h *Holder) Leave(ctx context.Context) error {
	if _, err := h.db.Exec(ctx, `DELETE FROM key_holders WHERE id = $1`, h.id); err != nil {
		return fmt.Errorf("stop being handed new keys: %w", err)
	}
	return nil
}

// ForgetServers is for a restored backup, whose servers are gone. One that still runs joins again.
func ForgetServers(ctx context.Context, q pg.Querier) error {
	if _, err := q.Exec(ctx, `DELETE FROM key_holders`); err != nil {
		return fmt.Errorf("forget the servers that ran at the time of the backup: %w", err)
	}
	return nil
}

// Follow changes over to the database's key: one that was handed over, one
// that was in use before, or one in the key's file. It fails if it is none of those.
func (h *Holder) Follow(ctx context.Context) error {
	h.following.Lock()
	defer h.following.Unlock()
	var handed []byte
	err := h.db.QueryRow(ctx, `SELECT handed FROM key_holders WHERE id = $1`, h.id).Scan(&handed)
	if err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return fmt.Errorf("look for a new key: %w", err)
	}
	if handed == nil {
		return h.site.UseKey(ctx, h.db, h.key)
	}
	text, err := hpke.Open(h.private, kdf, aead, h.mailbox.Proof, handed)
	if err != nil {
		return fmt.Errorf("decrypt the new key: %w", err)
	}
	next, err := keyring.ParseKey(string(text))
	if err != nil {
		return err
	}
	h.key.Add(next)
	if err := h.site.UseKey(ctx, h.db, h.key); err != nil {
		return err
	}
	_, err = h.db.Exec(ctx, `UPDATE key_holders SET handed = NULL, handed_at = NULL WHERE id = $1 AND handed = $2`,
		h.id, handed)
	if err != nil {
		return fmt.Errorf("say that the new key has arrived: %w", err)
	}
	return nil
}
