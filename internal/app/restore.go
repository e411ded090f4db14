package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/jackc/pgx/v5"

	"slotkeeper/booking/ledger"
	"slotkeeper/internal/app/backup"
	"slotkeeper/internal/app/followup"
	"slotkeeper/internal/app/instance"
	"slotkeeper/internal/app/secrets"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/keyring"
	"slotkeeper/provider/reconcile"
	"slotkeeper/webhook/inbox"
	"slotkeeper/webhook/outbox"
)

// RestoreOptions adjust Restore. The zero value is the usual way.
type RestoreOptions struct {
	// WithoutKey drops the secrets if the key that is given is not the backup's.
	WithoutKey bool
	// Moved says that no server has run since the backup was made, so that nothing is missing or was sent.
	Moved bool
}

// Restored is what a restore did.
type Restored struct {
	backup.Summary
	// KeyCopy is where the key was copied to, if it was.
	KeyCopy string `json:"key_copy,omitempty"`
	// Reset is nil unless the backup was restored without its key.
	Reset *KeyReset `json:"key_reset,omitempty"`
}

// Restore loads a backup into a database that has never been used.
func Restore(ctx context.Context, cfg Config, r io.Reader, opts RestoreOptions) (Restored, error) {
	archive, err := backup.Read(r)
	if err != nil {
		return Restored{}, err
	}
	var done Restored
	err = withDatabase(ctx, cfg.Location, func(site *instance.Site) error {
		if err := backup.RefuseUsed(ctx, site.DB); err != nil {
			return err
		}
		key, isRight, err := keyForRestore(cfg.Location, archive.KeyCheck, opts)
		if err != nil {
			return err
		}
		load := func(reset *secrets.Reset) (err error) {
			done.Summary, err = archive.Restore(ctx, site.DB, cfg.logger(), func(tx pgx.Tx) error {
				if err := ledger.TraceRestoredAppointments(ctx, tx, cfg.logger()); err != nil {
					return err
				}
				if err := prepareToGoOn(ctx, tx, archive.TakenAt, opts); err != nil || reset == nil {
					return err
				}
				return reset.Run(ctx, tx)
			})
			return err
		}
		if isRight {
			err = load(nil)
		} else {
			done.Reset = &KeyReset{}
			*done.Reset, err = withNewKey(ctx, cfg, key, func(reset secrets.Reset) error { return load(&reset) })
		}
		if err != nil {
			return err
		}
		done.KeyCopy, err = copyKeyToDataDir(cfg.Location, key)
		return err
	})
	return done, err
}

// keyForRestore returns the key at hand, if any, and whether the backup's secrets can be kept.
func keyForRestore(loc instance.Location, keyCheck []byte, opts RestoreOptions) (*keyring.Key, bool, error) {
	key, err := loc.ExistingKey()
	switch {
	case keyCheck == nil:
		return key, true, nil // The database was never opened, so it holds no secret.
	case errors.Is(err, instance.ErrNoKey) && loc.DatabaseURL == "":
		return nil, false, nil
	case errors.Is(err, instance.ErrNoKey):
		return nil, false, apperr.Invalid.Errorf("a backup does not hold the secret key: give it with " +
			"--secret-key-file or SLOTKEEPER_SECRET_KEY. For a private database it is the file secret.key in the old " +
			"data folder. If it is lost, give a new one (openssl rand -hex 32) and add " + withoutKeyCure)
	case err != nil:
		return nil, false, err
	}
	err = instance.CheckKey(key, keyCheck)
	if err != nil && !opts.WithoutKey {
		return nil, false, apperr.Invalid.Errorf("%w. A backup needs the key of the time when it was made. "+
			"If that is lost, add %s", err, withoutKeyCure)
	}
	return key, err == nil, nil
}

const withoutKeyCure = "--without-key, which keeps every booking and drops only the stored secrets"

// prepareToGoOn has every source synced and, unless the installation has only moved, allows
// for what the lost server did after the backup: its data is missing, and its mail has gone out.
func prepareToGoOn(ctx context.Context, tx pgx.Tx, takenAt time.Time, opts RestoreOptions) error {
	if err := secrets.ForgetServers(ctx, tx); err != nil {
		return err
	}
	if err := reconcile.SyncAfterRestore(ctx, tx, takenAt); err != nil {
		return err
	}
	if opts.Moved {
		return nil
	}
	if err := backup.NoteGap(ctx, tx, takenAt); err != nil {
		return err
	}
	for _, mark := range []func(context.Context, pgx.Tx) error{
		reconcile.MarkRestored, inbox.MarkRestored, outbox.RestartTimers, outbox.HoldOwed, followup.HoldOwed,
	} {
		if err := mark(ctx, tx); err != nil {
			return err
		}
	}
	return nil
}

// copyKeyToDataDir puts a key that came from a file where a private database's key is
// looked for, unless one is there. A key from the environment stays off the disk. It returns
// the copy's path, or nothing if it made none.
func copyKeyToDataDir(loc instance.Location, key *keyring.Key) (string, error) {
	if loc.DatabaseURL != "" || key == nil {
		return "", nil
	}
	if _, err := os.Lstat(loc.KeyFile()); !errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	info, err := os.Stat(loc.SecretKeyFile)
	if err != nil || !info.Mode().IsRegular() {
		return "", nil // No file was named, or it was a pipe.
	}
	if err := loc.WriteKeyFile([]byte(key.Text() + "\n")); err != nil {
		return "", fmt.Errorf("the backup is restored, but the key cannot be copied to %s: %w", loc.KeyFile(), err)
	}
	return loc.KeyFile(), nil
}
