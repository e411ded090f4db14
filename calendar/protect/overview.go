package protect

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/google/uuid"

	"slotkeeper/booking/directory"
	"slotkeeper/calendar/connected"
	"slotkeeper/calendar/mirror"
	"slotkeeper/internal/platform/pg"
	"slotkeeper/provider/reconcile"
	"slotkeeper/webhook/source"
)

// facts are all that an Overview is made from.
type facts struct {
	roster
	now       time.Time
	namer     channelNamer
	channels  map[uuid.UUID]channel
	protected map[string]protectedSource
	calendars []*connected.Calendar
	// unmatched are the providers' calendars that may be hosts whom another source books.
	unmatched []reconcile.Match
	unread    []unreadSource
	// targets say how the writing of blocks and calendars fares.
	targets map[uuid.UUID]mirror.Status
}

// Overview says how things stand. It asks no provider.
func (p *Protector) Overview(ctx context.Context) (Overview, error) {
	f, err := p.gatherFacts(ctx)
	if err != nil {
		return Overview{}, err
	}
	var overview Overview
	for _, src := range f.sources {
		overview.Sources = append(overview.Sources, f.sourceStatus(src))
	}
	hosts := slices.DeleteFunc(f.business.Hosts(), func(host directory.Host) bool { return host.Removed })
	directory.TellApart(hosts)
	for _, host := range hosts {
		if statuses := f.hostStatuses(host); len(statuses) > 0 {
			person := ProtectedHost{ID: host.ID, Name: host.Label, Email: host.Email}
			overview.Hosts = append(overview.Hosts, HostProtection{Host: person, Providers: statuses})
		}
	}
	return overview, nil
}

func (p *Protector) gatherFacts(ctx context.Context) (*facts, error) {
	f := &facts{now: time.Now(), channels: map[uuid.UUID]channel{}}
	var channels []channel
	err := pg.Together(ctx,
		pg.Read(ctx, &channels, p.channels),
		pg.Read(ctx, &f.roster, p.loadRoster),
		pg.Read(ctx, &f.namer, p.namer),
		pg.Read(ctx, &f.protected, p.protectedSources),
		pg.Read(ctx, &f.calendars, p.writtenCalendars),
		pg.Read(ctx, &f.unmatched, p.reconciler.Unmatched),
		pg.Read(ctx, &f.unread, p.unreadSources),
		pg.Into(&f.targets, func() (map[uuid.UUID]mirror.Status, error) { return p.engine.Statuses(ctx) }),
	)
	if err != nil {
		return nil, err
	}
	for _, c := range channels {
		f.channels[c.ID] = c
	}
	return f, nil
}

func (f *facts) sourceStatus(src *source.Source) SourceStatus {
	state, isOn := f.protected[src.Name]
	status := SourceStatus{
		Name:     src.Name,
		Title:    titleOf(src),
		Method:   MethodOf(src),
		On:       isOn,
		HasToken: src.APIToken != "",
		Problem:  state.Problem,
	}
	for _, unread := range f.unread {
		if unread.Source == src.Name {
			status.Unread = unread.Problem
		}
	}
	for _, c := range f.channels {
		switch {
		case c.Source != src.Name || !status.Method.WritesToProvider():
		case c.Wanted:
			status.Hosts++
		default:
			status.Leftovers++
			status.Problem = cmp.Or(status.Problem, c.Proof.Problem)
		}
	}
	return status
}

// hostStatuses has one status for each user that a host is at a provider, however many sources know them.
func (f *facts) hostStatuses(host directory.Host) []ProviderProtection {
	var statuses []ProviderProtection
	positions := map[uuid.UUID]int{}
	for _, src := range f.sources {
		keys := keysAt(host, src.Name)
		for _, key := range keys {
			id := f.namer.id(src, key)
			// Two sources without an API have nothing to do with each other.
			if i, isListed := positions[id]; isListed && MethodOf(src) != NoMethod {
				statuses[i].Sources = append(statuses[i].Sources, src.Name)
				continue
			}
			status := f.status(host, src, key)
			status.Note = cmp.Or(noteFor(host, src, len(keys)), status.Note)
			if f.isUnmatched(host) {
				askWhose(&status, src)
			}
			positions[id] = len(statuses)
			statuses = append(statuses, status)
		}
	}
	return statuses
}

func (f *facts) isUnmatched(host directory.Host) bool {
	return slices.ContainsFunc(f.unmatched, func(m reconcile.Match) bool { return m.Calendar.ID == host.ID })
}

// askWhose is for a calendar that may be another host's. If all else is in place, saying so is what is left to do.
func askWhose(status *ProviderProtection, src *source.Source) {
	status.Note = "If this calendar is another host's, neither blocks the other until the two are merged."
	if status.Step != nil && status.Step.Kind == TakeTime {
		status.Problem = ""
		status.Step = newStep(MatchHost, src)
	}
}

func noteFor(host directory.Host, src *source.Source, users int) string {
	switch {
	case host.AllowOverlap:
		return "They see several guests at once, so their meetings block nothing."
	case users > 1 && MethodOf(src) == ByCalendar:
		return "They are several users at " + src.Name + ", and Slotkeeper does not show one's bookings to the others."
	}
	return ""
}

// leftOutNote names the other providers' sources that book a host, and that none of their calendars is set to hold.
// A proof says nothing of those, as it can rest on any other entry.
func (f *facts) leftOutNote(host directory.Host, src *source.Source, calendars []*connected.Calendar) string {
	var names []string
	for _, other := range f.sources {
		holdsIt := func(c *connected.Calendar) bool { return !slices.Contains(c.LeavesOut(f.sources), other.Name) }
		booksHost := other.ProviderName() != src.ProviderName() && len(keysAt(host, other.Name)) > 0
		if booksHost && !slices.ContainsFunc(calendars, holdsIt) {
			names = append(names, other.Name)
		}
	}
	if len(calendars) == 0 || len(names) == 0 {
		return ""
	}
	return "Their calendar leaves out " + english.WordSeries(names, "and") + ", so " + titleOf(src) +
		" sees those bookings only if their own provider adds them to it."
}

func (f *facts) status(host directory.Host, src *source.Source, key string) ProviderProtection {
	status := ProviderProtection{
		Provider: src.ProviderName(),
		Title:    titleOf(src),
		Sources:  []string{src.Name},
		Method:   MethodOf(src),
	}
	c, hasChannel := f.channels[f.namer.id(src, key)]
	if keeper := f.source(c.Source); keeper != nil {
		src = keeper
	}
	status.Source = src.Name

	var v verdict
	switch {
	case status.Method == NoMethod:
		v = verdict{state: Caught, step: ReadFeed}
	case status.Method == ByCalendar:
		calendars := f.calendarsOf(host.ID, f.calendars)
		status.On = len(calendars) > 0
		if c.Proof.Basis != basisOf(calendars) {
			c.Proof = proof{}
		}
		v = f.judgeCalendars(src, calendars, c.Proof)
		status.Note = f.leftOutNote(host, src, calendars)
	case !c.Wanted:
		status.Leftover = hasChannel
		v = f.judgeOff(src, key, c)
		c.Proof = proof{}
	default:
		status.On = true
		v = f.judgeEvidence(src, c.Proof).despite(f.targets[c.ID], CheckAgain, GiveToken)
	}
	status.State = v.state
	status.Problem = v.problem
	if v.state != Protected {
		status.Step = newStep(v.step, src)
	}
	// Who owns the source's own key is not known until protection is turned on.
	_, isSourceOn := f.protected[src.Name]
	if v.step == GiveKey && !status.On && !isSourceOn && src.APIToken != "" {
		status.Step.Text = "Turn protection on if the key of " + src.Name + " is this host's, or else give theirs."
	}
	status.ProvedAt = timeOrNil(c.Proof.ProvedAt)
	status.CheckedAt = timeOrNil(c.Proof.AskedAt)
	return status
}

func timeOrNil(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return new(t.UTC())
}
