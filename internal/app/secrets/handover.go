package secrets

import (
	"context"
	"crypto/hpke"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"slotkeeper/internal/platform/keyring"
	"slotkeeper/internal/platform/pg"
)

// A new key reaches running servers through the database, where the old key must not
// open it. So each server makes a key pair that never leaves its memory, and a
// rotation encrypts the new key to each public half, with HPKE (RFC 9180).

const (
	// takeTimeout is how long a rotation waits for servers, which look at least twice a second.
	takeTimeout = 5 * time.Second
	takePoll    = 100 * time.Millisecond
	// writeGrace lets the writes end that were sealed just before their process changed over.
	writeGrace = time.Second
	// holderLife is how long a server that has not taken its key is thought able to come back.
	holderLife = 30 * 24 * time.Hour
)

var (
	kem  = hpke.MLKEM768X25519()
	kdf  = hpke.HKDFSHA256()
	aead = hpke.AES256GCM()
)

// mailbox is how to encrypt for one server. It is stored sealed, so only who
// has the current key can ask for the next one, or hand a server one.
type mailbox struct {
	PublicKey []byte `json:"public_key"`
	// Proof goes into the encryption, and shows that the sender could open the mailbox.
	Proof []byte `json:"proof"`
}

func mailboxLabel(id uuid.UUID) string { return "key-holder/" + id.String() }

// handOver leaves next in every server's row.
func handOver(ctx context.Context, tx pgx.Tx, key, next *keyring.Key) error {
	_, err := tx.Exec(ctx, `DELETE FROM key_holders WHERE handed_at < now() - $1::interval`, holderLife)
	if err != nil {
		return fmt.Errorf("forget the servers that have gone: %w", err)
	}
	type row struct {
		ID     uuid.UUID
		Sealed []byte
	}
	holders, err := pg.Select[row](ctx, tx, `SELECT id, sealed FROM key_holders`)
	if err != nil {
		return fmt.Errorf("list the running servers: %w", err)
	}
	for _, holder := range holders {
		text, err := key.Open(mailboxLabel(holder.ID), holder.Sealed)
		if err != nil {
			return err
		}
		handed, err := encryptFor(text, next)
		if err != nil {
			return fmt.Errorf("encrypt the new key for a server: %w", err)
		}
		_, err = tx.Exec(ctx, `UPDATE key_holders SET handed = $2, handed_at = coalesce(handed_at, now()) WHERE id = $1`,
			holder.ID, handed)
		if err != nil {
			return fmt.Errorf("hand a server the new key: %w", err)
		}
	}
	return nil
}

func encryptFor(mailboxJSON []byte, key *keyring.Key) ([]byte, error) {
	var box mailbox
	if err := json.Unmarshal(mailboxJSON, &box); err != nil {
		return nil, err
	}
	public, err := kem.NewPublicKey(box.PublicKey)
	if err != nil {
		return nil, err
	}
	return hpke.Seal(public, kdf, aead, box.Proof, []byte(key.Text()))
}

// Server is one to which a rotation has handed its key.
type Server struct {
	// Name is its machine's, and its data folder.
	Name   string `json:"name"`
	HasKey bool   `json:"has_key"`
}

// AwaitServers returns once the servers seal with the new key, or have had their time.
func AwaitServers(ctx context.Context, q pg.Querier) ([]Server, error) {
	deadline := time.Now().Add(takeTimeout)
	for {
		// A server that crashed has left its row, beside which its successor has put another.
		servers, err := pg.Select[Server](ctx, q, `
			SELECT DISTINCT ON (server) server, handed IS NULL FROM key_holders ORDER BY server, joined_at DESC`)
		if err != nil {
			return nil, fmt.Errorf("see which servers have the new key: %w", err)
		}
		isAwaited := slices.ContainsFunc(servers, func(s Server) bool { return !s.HasKey })
		if !isAwaited || time.Now().After(deadline) {
			time.Sleep(writeGrace)
			return servers, nil
		}
		time.Sleep(takePoll)
	}
}
