package outbox

import (
	"context"
	"fmt"
	"net/url"
	"strconv"

	"slotkeeper/booking/changelog"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/input"
	"slotkeeper/internal/platform/job"
	"slotkeeper/internal/platform/pg"
	"slotkeeper/webhook/signature"
)

// publicPart returns a URL's scheme and host. The rest may be a secret.
func publicPart(address *url.URL) string { return address.Scheme + "://" + address.Host }

// workerJob is the job that sends for a destination.
func workerJob(destination int32) job.Job {
	key := strconv.Itoa(int(destination))
	return job.Job{Kind: jobKind, Key: key, Queue: key}
}

// Add stores a destination, which gets the events from now on.
func (o *Outbox) Add(ctx context.Context, name, kindName string, settings Settings) (Credential, error) {
	name, err := input.Name(name)
	if err != nil {
		return Credential{}, err
	}
	kindName = input.Word(kindName)
	address, err := o.prepare(ctx, kindName, &settings, nil)
	if err != nil {
		return Credential{}, err
	}
	unsealed := secrets{url: address.String()}
	if _, isWebhook := o.cfg.Kinds[kindName].(Webhook); isWebhook {
		unsealed.signing.Secret = signature.Standard.NewSecret()
	}
	sealed, err := o.seal(name, unsealed)
	if err != nil {
		return Credential{}, err
	}
	defer o.cfg.Jobs.Wake()
	err = o.cfg.Log.Write(ctx, func(tx *changelog.Tx) error {
		var id int32
		err := tx.QueryRow(ctx, `
			INSERT INTO destinations (name, kind, address, sealed, options, seen)
			VALUES ($1, $2, $3, $4, $5, $6)
			RETURNING id`,
			name, kindName, publicPart(address), sealed, settings.Options, tx.Seq()).Scan(&id)
		if pg.IsUnique(err) {
			return apperr.Conflict.Errorf("a destination named %q exists already", name)
		}
		if err != nil {
			return fmt.Errorf("store the destination %s: %w", name, err)
		}
		if err := setTimers(ctx, tx, id, settings.Options); err != nil {
			return err
		}
		tx.Touch()
		return job.Enqueue(ctx, tx, workerJob(id))
	})
	if err != nil {
		return Credential{}, err
	}
	return Credential{Name: name, Secret: unsealed.signing.Secret}, nil
}

// change runs edit on a locked destination. It also ends any pause and raises
// the revision, so that the destination's worker, on whichever replica, reloads it.
func (o *Outbox) change(ctx context.Context, name string, edit func(tx *changelog.Tx, to *Target) error) error {
	defer o.cfg.Jobs.Wake()
	return o.cfg.Log.Write(ctx, func(tx *changelog.Tx) error {
		_, to, err := o.load(ctx, tx, name)
		if err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `UPDATE destinations SET revision = revision + 1, paused_until = NULL WHERE id = $1`,
			to.ID)
		if err != nil {
			return fmt.Errorf("mark the destination %s as changed: %w", to.Name, err)
		}
		if err := edit(tx, to); err != nil {
			return err
		}
		tx.Touch()
		return job.Enqueue(ctx, tx, workerJob(to.ID))
	})
}

// Enable starts or stops sending. Once started again, a destination gets what
// it missed, as far as the change log still has it.
func (o *Outbox) Enable(ctx context.Context, name string, on bool) error {
	return o.change(ctx, name, func(tx *changelog.Tx, to *Target) error {
		if !on {
			_, err := tx.Exec(ctx, `UPDATE destinations SET disabled = $2 WHERE id = $1`, to.ID, switchedOff)
			if err != nil {
				return fmt.Errorf("switch %s off: %w", to.Name, err)
			}
			return nil
		}
		if err := to.needURL(); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `UPDATE destinations SET disabled = '', stale = true WHERE id = $1`, to.ID)
		if err != nil {
			return fmt.Errorf("switch %s on: %w", to.Name, err)
		}
		return retryNow(ctx, tx, to.ID)
	})
}

// Remove deletes a destination, what it is owed and its attempts. What was sent stays where it is.
func (o *Outbox) Remove(ctx context.Context, name string) error {
	return o.change(ctx, name, func(tx *changelog.Tx, to *Target) error {
		if _, err := tx.Exec(ctx, `DELETE FROM destinations WHERE id = $1`, to.ID); err != nil {
			return fmt.Errorf("delete the destination %s: %w", to.Name, err)
		}
		return nil
	})
}
