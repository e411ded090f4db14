package service

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"slotkeeper/internal/app/audit"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/app/backup"
	"slotkeeper/internal/app/instance"
	"slotkeeper/internal/platform/pg"
)

// Recovery says what is left to do after a restore, or a reset of the key.
type Recovery struct{ parts Parts }

// Gaps returns the times of which data may be missing, since a backup was restored.
func (svc *Recovery) Gaps(ctx context.Context, who auth.Actor) ([]backup.Gap, error) {
	if err := who.Need(auth.Reader); err != nil {
		return nil, err
	}
	return backup.Gaps(ctx, svc.parts.DB)
}

// DismissGap says that one of the Gaps has been dealt with.
func (svc *Recovery) DismissGap(ctx context.Context, who auth.Actor, id uuid.UUID) error {
	op := audit.Operation{Role: auth.Staff, Action: "dismiss-restore", Subject: audit.Subject{Kind: audit.Database}}
	return svc.parts.Audit.Do(ctx, who, op, func(audit.Details) error {
		return backup.DismissGap(ctx, svc.parts.DB, id)
	})
}

// LostSecret is one that was dropped when the key was reset, and has not been entered again.
type LostSecret struct {
	// Title says what it is, and Text what follows from its loss and what to do.
	Title string `json:"title"`
	Text  string `json:"text"`
	// Command mends it, and so does the page at Path, which URL leads to.
	Command string `json:"command"`
	Path    string `json:"-"`
	URL     string `json:"url"`
}

// lostLister lists the lost secrets of one kind.
type lostLister func(context.Context) ([]LostSecret, error)

// LostSecrets lists what must be entered again, the most pressing first.
func (svc *Recovery) LostSecrets(ctx context.Context, who auth.Actor) ([]LostSecret, error) {
	if err := who.Need(auth.Reader); err != nil {
		return nil, err
	}
	all := []LostSecret{}
	wasReset, err := instance.KeyWasReset(ctx, svc.parts.DB)
	if err != nil || !wasReset {
		return all, err
	}
	lists := []lostLister{
		svc.lostOfSignOn, svc.lostOfSources, svc.lostOfDestinations,
		svc.lostOfAccounts, svc.lostOfCalendars, svc.lostOfHosts,
	}
	lost, err := pg.Map(ctx, lists, func(list lostLister) ([]LostSecret, error) { return list(ctx) })
	if err != nil {
		return nil, fmt.Errorf("list the lost secrets: %w", err)
	}
	all = append(all, slices.Concat(lost...)...)
	for i := range all {
		all[i].URL = svc.parts.PublicURL() + all[i].Path
	}
	return all, nil
}
