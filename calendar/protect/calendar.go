package protect

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/booking/ledger"
	"slotkeeper/calendar/connected"
	"slotkeeper/internal/platform/job"
	"slotkeeper/provider"
	"slotkeeper/webhook/source"
)

// week is how much time one call can ask a provider about, if it reads calendars.
const week = 7 * day

// errNoCalendar ends an attempt for a host who no longer has a calendar.
var errNoCalendar = errors.New("the host has no calendar that the provider could read")

// writtenCalendars returns the hosts' calendars that are written, of the kinds that a provider can read.
func (p *Protector) writtenCalendars(ctx context.Context) ([]*connected.Calendar, error) {
	all, err := p.calendars.List(ctx)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(all, func(c *connected.Calendar) bool {
		return c.Identity == 0 || c.Account == nil || !c.Writes()
	}), nil
}

// calendarsOf picks a host's calendars, but for those whose owner has yet to allow their use.
func (r roster) calendarsOf(host booking.HostID, all []*connected.Calendar) []*connected.Calendar {
	return slices.DeleteFunc(slices.Clone(all), func(c *connected.Calendar) bool {
		return r.business.HostID(c.Identity) != host || c.IsUnused()
	})
}

// basisOf is the proof.Basis of evidence about these calendars.
func basisOf(calendars []*connected.Calendar) string {
	ids := make([]string, len(calendars))
	for i, c := range calendars {
		ids[i] = c.ID.String()
	}
	slices.Sort(ids)
	return strings.Join(ids, " ")
}

// surveyCalendars is the survey of a source whose provider reads calendars. It needs
// no admin's word, since it writes nothing: its channels only hold the evidence.
func (p *Protector) surveyCalendars(ctx context.Context, src *source.Source) error {
	calendars, err := p.writtenCalendars(ctx)
	if err != nil || len(calendars) == 0 {
		return err
	}
	if _, err := p.openCalendarChannels(ctx, src); err != nil {
		return err
	}
	return job.Snooze(surveyInterval)
}

// openCalendarChannels gives a channel to each of a source's users who has a calendar, and returns the ids of all.
func (p *Protector) openCalendarChannels(ctx context.Context, src *source.Source) ([]uuid.UUID, error) {
	if src.APIToken == "" {
		return nil, nil
	}
	calendars, err := p.writtenCalendars(ctx)
	if err != nil {
		return nil, err
	}
	r, err := p.loadRoster(ctx)
	if err != nil {
		return nil, err
	}
	var keys []string
	for _, c := range calendars {
		if host, found := r.business.Host(c.Identity); found && !host.Removed && !c.IsUnused() {
			keys = append(keys, keysAt(host, src.Name)...)
		}
	}
	namer, err := p.namer(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := openChannels(ctx, p.db, namer, src, keys); err != nil {
		return nil, err
	}
	ids := namer.ids(src, keys)
	return ids, job.Ensure(ctx, p.db, tendJobs(ids, src.Name, 0)...)
}

// watchCalendar asks the provider what it sees in the host's calendars.
func (a *attempt) watchCalendar(ctx context.Context) (observation, error) {
	all, err := a.writtenCalendars(ctx)
	if err != nil {
		return observation{}, err
	}
	calendars := a.roster.calendarsOf(a.audience.Resource.Host(), all)
	if len(calendars) == 0 {
		return observation{}, errNoCalendar
	}
	if basis := basisOf(calendars); basis != a.channel.Proof.Basis {
		a.channel.Proof = proof{Basis: basis}
	}
	closures, err := a.comingClosures(ctx, a.audience)
	if err != nil {
		return observation{}, err
	}
	edges, err := a.tellingEdges(ctx, calendars, closures)
	if err != nil {
		return observation{}, err
	}
	if len(edges) == 0 && a.canWait() {
		return observation{}, errNothingNew
	}
	api, err := clientAs[provider.BusyReader](ctx, a.source, a.reconciler.ListingClient)
	if err != nil {
		return observation{}, err
	}

	windows := weeksToCompare(closures, edges)
	var seen []booking.Period
	for _, window := range windows {
		times, err := api.OutsideBusyTimes(ctx, a.channel.HostKey, window)
		if err != nil {
			return observation{}, err
		}
		seen = append(seen, times...)
	}
	closures, err = a.stillClosed(ctx, a.audience, closures)
	if err != nil {
		return observation{}, err
	}
	result := observation{mayLag: true, witness: witnessAmong(edges, seen)}
	for _, window := range windows {
		taken := clip(closures, window)
		result.compared = result.compared || len(taken) > 0
		result.missing = append(result.missing, unseen(taken, seen)...)
	}
	result.leftOut = a.leftOutSource(calendars, closures, result.missing)
	return result, nil
}

// leftOutSource names a source with a missing meeting that none of the calendars is set to hold, if there is one.
func (a *attempt) leftOutSource(
	calendars []*connected.Calendar, closures []ledger.Closure, missing []booking.Period,
) string {
	for _, closure := range closures {
		name := closure.Head.Source
		holdsIt := func(c *connected.Calendar) bool { return !slices.Contains(c.LeavesOut(a.roster.sources), name) }
		isMissing := overlapsAny(booking.Period{Start: closure.Start, End: closure.End}, missing)
		if isMissing && !slices.ContainsFunc(calendars, holdsIt) {
			return name
		}
	}
	return ""
}

// weeksToCompare returns the week of the next taken time, and that of the next edge if it is a later one.
func weeksToCompare(closures []ledger.Closure, edges []edge) []booking.Period {
	if len(closures) == 0 {
		return []booking.Period{windowFrom(time.Now(), week)} // this shows at least that the provider answers
	}
	weeks := []booking.Period{windowFrom(closures[0].Start, week)}
	if len(edges) > 0 && !edges[0].at.Before(weeks[0].End) {
		weeks = append(weeks, windowFrom(edges[0].at, week))
	}
	return weeks
}
