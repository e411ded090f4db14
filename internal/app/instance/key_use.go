package instance

import (
	"context"
	"fmt"
	"os"

	"slotkeeper/internal/app/backup"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/keyring"
	"slotkeeper/internal/platform/pg"
)

// The labels of instance.key_check and instance.sealed_old_key.
const (
	KeyCheckLabel = "instance"
	OldKeyLabel   = "instance/old-key"
)

// LostKeyCure is the way out when the key cannot be found.
const LostKeyCure = "If it is lost, `slotkeeper key reset` keeps every booking and drops only the stored secrets"

// CheckKey refuses a key that did not seal check, the column instance.key_check.
// Of several, it chooses the one that did.
func CheckKey(key *keyring.Key, check []byte) error { return key.Choose(KeyCheckLabel, check) }

// StoredKeyCheck returns nil if Slotkeeper has never used the database.
func (s *Site) StoredKeyCheck(ctx context.Context) ([]byte, error) {
	used, err := backup.Used(ctx, s.DB)
	if err != nil || !used {
		return nil, err
	}
	var check []byte
	if err := s.DB.QueryRow(ctx, `SELECT key_check FROM instance`).Scan(&check); err != nil {
		return nil, fmt.Errorf("read the key check: %w", err)
	}
	return check, nil
}

// UseKey makes key seal and open as the database requires just now.
func (s *Site) UseKey(ctx context.Context, q pg.Querier, key *keyring.Key) error {
	var check, sealedOld []byte
	err := q.QueryRow(ctx, `SELECT key_check, sealed_old_key FROM instance`).Scan(&check, &sealedOld)
	if err != nil {
		return fmt.Errorf("read which key the database needs: %w", err)
	}
	if err := s.chooseKey(key, check); err != nil {
		return err
	}
	if sealedOld == nil {
		return nil
	}
	text, err := key.OpenWithHeld(OldKeyLabel, sealedOld)
	if err != nil {
		return err
	}
	old, err := keyring.ParseKey(string(text))
	if err != nil {
		return err
	}
	key.Add(old)
	return nil
}

// chooseKey is CheckKey, with a second look at the key's file, which may have been replaced since it was read.
func (s *Site) chooseKey(key *keyring.Key, check []byte) error {
	if CheckKey(key, check) == nil {
		return nil
	}
	s.location.readKeyAgain(key)
	if err := CheckKey(key, check); err != nil {
		return apperr.Invalid.Errorf("%w. %s", err, LostKeyCure)
	}
	return nil
}

// readKeyAgain adds to key what its file holds by now.
func (loc Location) readKeyAgain(key *keyring.Key) {
	if info, err := os.Stat(loc.SecretKeyFile); err == nil && !info.Mode().IsRegular() {
		return // A pipe has been read already, and would block.
	}
	if fresh, err := loc.ExistingKey(); err == nil {
		key.Add(fresh)
	}
}

// KeyWasReset reports whether secrets have ever been dropped, so that some may have to be entered again.
func KeyWasReset(ctx context.Context, q pg.Querier) (bool, error) {
	var wasReset bool
	if err := pg.Reader(ctx, q).QueryRow(ctx, `SELECT secrets_dropped FROM instance`).Scan(&wasReset); err != nil {
		return false, fmt.Errorf("read whether the key has been reset: %w", err)
	}
	return wasReset, nil
}
