package staff

import (
	"fmt"
	"slices"
	"time"

	"slotkeeper/internal/platform/apperr"
	"slotkeeper/provider/reconcile"
)

const (
	// syncTimeout is how long "Sync now" waits for its result. Proxies often give up after 30 seconds.
	syncTimeout = 20 * time.Second
	// These are how many of sync's changes each page lists.
	repairsOnHomePage = 5
	repairsOnOwnPage  = 2000
)

func syncPath(sourceName string) string { return "/sources/" + sourceName + "/sync" }

// syncStatuses returns the status of each source that has an API token.
func (r *request) syncStatuses() ([]reconcile.Status, error) {
	statuses, err := r.app.Sync.Statuses(r.ctx, r.who)
	if err != nil {
		return nil, fmt.Errorf("read the status of syncs: %w", err)
	}
	return slices.DeleteFunc(statuses, func(s reconcile.Status) bool { return s.Mode == reconcile.ModeNone }), nil
}

// syncStatusOf returns a source's status, or nil if it has none.
func syncStatusOf(sourceName string, statuses []reconcile.Status) *reconcile.Status {
	for i := range statuses {
		if statuses[i].Source == sourceName {
			return &statuses[i]
		}
	}
	return nil
}

func (r *request) syncNow() error {
	name := r.Param("name")
	tally, err := r.app.Sync.NowWithin(r.ctx, r.who, name, syncTimeout)
	switch {
	case tally.Unfinished:
		text := "The sync of " + name + " goes on in the background. The top of Deliveries shows how it ends."
		return r.done(r.back(), text)
	case apperr.KindOf(err) == apperr.Upstream:
		return apperr.Upstream.Errorf("the sync of %s failed: %s", name, apperr.Message(err))
	case err != nil:
		return err
	}
	result := "nothing had to change"
	if tally.Changed > 0 {
		result = count(tally.Changed, "booking") + " changed"
	}
	return r.done(r.back(), fmt.Sprintf("Synced %s: checked %s, and %s.", name, count(tally.Checked, "booking"), result))
}

// repairs are the latest changes that sync made, and how many it made in the last week.
type repairs struct {
	Latest []reconcile.Repair
	Total  int
}

// Truncated reports whether there are more than Latest holds.
func (r repairs) Truncated() bool { return r.Total > len(r.Latest) }

func (r *request) loadRepairs(limit int) (repairs, error) {
	latest, err := r.app.Sync.Repairs(r.ctx, r.who, limit)
	if err != nil {
		return repairs{}, fmt.Errorf("list the repairs: %w", err)
	}
	total, err := r.app.Sync.CountRepairs(r.ctx, r.who)
	if err != nil {
		return repairs{}, fmt.Errorf("count the repairs: %w", err)
	}
	return repairs{Latest: latest, Total: total}, nil
}

type repairsPage struct {
	frame
	Repairs repairs
}

func (r *request) repairsPage() error {
	found, err := r.loadRepairs(repairsOnOwnPage)
	if err != nil {
		return err
	}
	return r.render("repairs", &repairsPage{
		frame:   frame{Title: "Put right for you", Section: "deliveries"},
		Repairs: found,
	})
}
