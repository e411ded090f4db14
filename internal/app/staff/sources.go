package staff

import (
	"fmt"
	"slices"
	"strings"

	"slotkeeper/internal/app/service"
	"slotkeeper/internal/platform/pg"
	"slotkeeper/provider/reconcile"
	"slotkeeper/webhook"
	"slotkeeper/webhook/inbox"
)

const sourcesPath = "/settings/sources"

func sourcePath(name string) string { return sourcesPath + "/" + name }

// providerTitle is what people call a provider, such as "Cal.com" for "calcom".
func (r *request) providerTitle(name string) string { return r.app.Providers().Title(name) }

func (r *request) listSources() ([]service.Source, error) {
	sources, err := r.app.Sources.List(r.ctx, r.who)
	if err != nil {
		return nil, fmt.Errorf("list the sources: %w", err)
	}
	return sources, nil
}

// sourceOptions lists the sources for a filter.
func (r *request) sourceOptions(chosen string) ([]option, error) {
	if r.who.IsHost() {
		return r.ownSourceOptions(chosen)
	}
	sources, err := r.listSources()
	if err != nil {
		return nil, err
	}
	options := []option{{Text: "Any"}}
	for _, s := range sources {
		options = append(options, option{Value: s.Name, Text: s.Name})
	}
	return choose(options, chosen), nil
}

// sourceView is a source with how it is doing.
type sourceView struct {
	service.Source
	// Sync is nil if the source has no API token.
	Sync  *reconcile.Status
	State pill
}

// The states of a source with which nothing is wrong.
var (
	sourceWorking   = pill{"Working", "good"}
	sourceWaiting   = pill{"Waiting for a first delivery", "info"}
	sourceImporting = pill{"Importing", "info"}
)

// Healthy reports whether nothing is wrong with the source.
func (v sourceView) Healthy() bool {
	return v.State == sourceWorking || v.State == sourceWaiting || v.State == sourceImporting
}

func (r *request) sourceViews(sources ...service.Source) ([]sourceView, error) {
	var statuses []reconcile.Status
	var gaps []service.Gap
	var parked []inbox.ParkedCount
	var latestDismissed []bool
	err := pg.Together(r.ctx,
		pg.Into(&statuses, r.syncStatuses),
		pg.Into(&gaps, func() ([]service.Gap, error) { return r.app.Refusals.Gaps(r.ctx, r.who) }),
		pg.Into(&parked, func() ([]inbox.ParkedCount, error) { return r.app.Deliveries.ParkedCounts(r.ctx, r.who) }),
		pg.Into(&latestDismissed, func() ([]bool, error) { return pg.Map(r.ctx, sources, r.isLatestDismissed) }),
	)
	if err != nil {
		return nil, fmt.Errorf("find how the sources fare: %w", err)
	}
	views := make([]sourceView, len(sources))
	for i, s := range sources {
		view := sourceView{Source: s, Sync: syncStatusOf(s.Name, statuses)}
		view.State = view.worstState(gaps, parked, latestDismissed[i])
		views[i] = view
	}
	return views, nil
}

// isLatestDismissed reports whether staff have dismissed a source's latest delivery.
func (r *request) isLatestDismissed(s service.Source) (bool, error) {
	latest, err := r.app.Deliveries.List(r.ctx, r.who, inbox.Filter{Source: s.Name, Limit: 1})
	if err != nil {
		return false, fmt.Errorf("read the latest delivery from %s: %w", s.Name, err)
	}
	return len(latest.Deliveries) > 0 && latest.Deliveries[0].Resolution == inbox.Dismissed, nil
}

// worstState is the worst that can be said of the source. gaps and parked are those of all sources.
func (v sourceView) worstState(gaps []service.Gap, parked []inbox.ParkedCount, latestDismissed bool) pill {
	hasGap := slices.ContainsFunc(gaps, func(gap service.Gap) bool { return gap.Source == v.Name })
	stillRefused := slices.ContainsFunc(gaps, func(gap service.Gap) bool { return gap.Source == v.Name && gap.Run > 0 })
	hasParked := slices.ContainsFunc(parked, func(c inbox.ParkedCount) bool { return c.Source == v.Name })
	hasSynced := v.Sync != nil && v.Sync.SyncedAt != nil
	switch {
	case stillRefused:
		return pill{"Deliveries refused", "bad"}
	case v.Sync != nil && v.Sync.Troubled():
		return pill{"Sync failing", "bad"}
	case hasParked:
		return pill{"Deliveries not used", "bad"}
	case hasGap:
		return pill{"Bookings may be missing", "warn"}
	case latestDismissed:
		return pill{"Last delivery not used", "warn"}
	case v.Sync != nil && v.Sync.Importing:
		return sourceImporting
	case v.LastDeliveryAt != nil || hasSynced:
		return sourceWorking
	default:
		return sourceWaiting
	}
}

func (r *request) providerInfos() []webhook.Info {
	var infos []webhook.Info
	for _, p := range r.app.Providers() {
		infos = append(infos, p.Info())
	}
	return infos
}

type sourcesPage struct {
	frame
	Sources   []sourceView
	Providers []webhook.Info
}

func (r *request) sourcesPage() error {
	sources, err := r.listSources()
	if err != nil {
		return err
	}
	views, err := r.sourceViews(sources...)
	if err != nil {
		return err
	}
	return r.render("sources", &sourcesPage{
		frame:     liveFrame("Sources", "settings"),
		Sources:   views,
		Providers: r.providerInfos(),
	})
}

type newSourcePage struct {
	frame
	Info webhook.Info
}

func (r *request) newSourcePage() error {
	for _, info := range r.providerInfos() {
		if info.Name == r.field("provider") {
			return r.render("source_new", &newSourcePage{
				frame: frame{Title: "New source: " + info.Title, Section: "settings"},
				Info:  info,
			})
		}
	}
	return errNoPage
}

type sourcePage struct {
	frame
	Source   sourceView
	Troubles []trouble
	// Unreachable says that a hosted provider is unlikely to post to the webhook's address.
	Unreachable bool
	// Subscribed says that Slotkeeper has set up the provider's webhooks itself.
	Subscribed  bool
	MaxDaysBack int
	// ConfirmChoices are the services that can be confirmed when free.
	ConfirmChoices []option
}

func (r *request) sourcePage() error {
	s, err := r.app.Sources.Get(r.ctx, r.who, r.Param("name"))
	if err != nil {
		return fmt.Errorf("read the source: %w", err)
	}
	views, err := r.sourceViews(s)
	if err != nil {
		return err
	}
	view := views[0]
	troubles, err := r.troublesOnSourcePage(s.Name)
	if err != nil {
		return err
	}
	confirmChoices, err := r.confirmChoices(s)
	if err != nil {
		return err
	}
	return r.render("source", &sourcePage{
		frame:          pollingSettingsFrame(s.Name),
		Source:         view,
		Troubles:       troubles,
		Unreachable:    !strings.HasPrefix(s.WebhookURL, "https://"),
		Subscribed:     view.Sync != nil && view.Sync.Mode == reconcile.ModeSubscribed,
		MaxDaysBack:    reconcile.MaxDaysBack,
		ConfirmChoices: confirmChoices,
	})
}

// troublesOnSourcePage lists one source's troubles. They get no link to
// the page that they are on, and no Sync button, since that page has its own.
func (r *request) troublesOnSourcePage(name string) ([]trouble, error) {
	all, err := r.sourceTroubles()
	if err != nil {
		return nil, err
	}
	var troubles []trouble
	for _, t := range all {
		if t.Source != name {
			continue
		}
		t.SyncPath = ""
		if t.Link == sourcePath(name) {
			t.Link = ""
		}
		troubles = append(troubles, t)
	}
	return troubles, nil
}
