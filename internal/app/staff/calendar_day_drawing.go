package staff

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/internal/app/staff/clock"
	"slotkeeper/internal/app/staff/timegrid"
)

const (
	// shortestChip is the least time that a meeting is drawn to last, so that its text fits.
	shortestChip = 15 * time.Minute
	// A free stretch is cut into openings of openingStep, none shorter than shortestOpening.
	openingStep     = 30 * time.Minute
	shortestOpening = 10 * time.Minute
	// sharedBreadth is how much of their column the meetings of a host
	// who allows overlaps take. The rest stays free to be clicked.
	sharedBreadth = 0.85
	maxLanes      = 3
)

// Sizes in the day view, in pixels. They must agree with the stylesheet.
const (
	hourHeight     = 84
	chipLineHeight = 16.2
	chipPadding    = 6
)

// dayGrid is the day view: hours downwards, and a column for each host and room.
type dayGrid struct {
	MeetingCount int
	Height       int
	Ticks        []tick
	// Now is how far along the axis the present is, or 0 if it is not on the axis.
	Now     float64
	Columns []dayColumn
}

// FirstRoom is the id of the first room's column, or empty.
func (g dayGrid) FirstRoom() string {
	for _, column := range g.Columns {
		if column.IsRoom {
			return column.ID
		}
	}
	return ""
}

type dayColumn struct {
	ID, Name string
	// Summary is the host's hours, or what the room takes.
	Summary     string
	IsRoom      bool
	TimeOffLink string
	// Lanes is how many meetings it has side by side at most, up to maxLanes. The stylesheet widens it for them.
	Lanes        int
	OutsideHours []timegrid.Box
	TimeOff      []timeOffChip
	Busy         []busyChip
	// Entries are in order of time, which is the order in which Tab reaches them.
	Entries []dayEntry
}

// busyChip is time that is taken elsewhere. Its title is never known.
type busyChip struct {
	timegrid.Box
	What, When string
}

// dayEntry is a meeting or an opening. Exactly one of its pointers is set.
type dayEntry struct {
	Chip    *chip
	Opening *opening
	start   time.Time
}

// opening is a piece of a host's free time, which leads to the booking form.
type opening struct {
	timegrid.Box
	Link, Time string
	// First marks the start of a free stretch. Tab stops only there, and the arrow keys reach the rest.
	First bool
}

// Middle is how far along the axis its label goes.
func (o opening) Middle() float64 { return o.Along + o.Length/2 }

// dayDrawing is what all the columns of a day are drawn by.
type dayDrawing struct {
	viewer clock.Clock
	day    clock.Day
	scope  calendarScope
	axis   timegrid.Axis
	noGap  map[uuid.UUID][]string
	// truncated says that some meetings are not drawn, so that an empty place need not be free.
	truncated bool
}

func (d dayDrawing) height() int { return hourHeight * len(d.axis.Hours()) }

func (d dayDrawing) grid(agendas []*agenda) dayGrid {
	grid := dayGrid{Height: d.height(), Ticks: hourTicks(d.viewer, d.axis)}
	if d.axis.Contains(d.viewer.Now) {
		grid.Now = d.axis.At(d.viewer.Now)
	}
	for _, a := range agendas {
		grid.Columns = append(grid.Columns, d.column(a))
	}
	return grid
}

func (d dayDrawing) column(a *agenda) dayColumn {
	shown := booking.Period(d.axis)
	column := dayColumn{
		ID:      strings.ReplaceAll(a.resource.String(), " ", "-"),
		Name:    a.name,
		Summary: d.summary(a),
		IsRoom:  a.resource.IsRoom(),
		Entries: d.chips(a),
	}
	for _, entry := range column.Entries {
		column.Lanes = max(column.Lanes, min(int(math.Round(1/entry.Chip.Breadth)), maxLanes))
	}
	for _, span := range a.outsideHours(shown) {
		column.OutsideHours = append(column.OutsideHours, d.axis.Box(span))
	}
	for _, off := range a.timeOff {
		if timeOffSpan(off).Overlaps(shown) {
			drawn := newTimeOffChip(d.viewer, d.day, off)
			drawn.Box = d.axis.Box(timeOffSpan(off))
			column.TimeOff = append(column.TimeOff, drawn)
		}
	}
	column.Busy = d.busyChips(a)
	if a.isHost() {
		column.TimeOffLink = params{"host": a.resource.Host().String(), "date": d.day.String()}.link(newTimeOffPath)
	}
	if a.resource.IsRoom() && !d.scope.ownOnly {
		column.TimeOffLink = params{"room": a.name, "date": d.day.String()}.link(newTimeOffPath)
	}
	if a.isHost() && !d.truncated {
		column.Entries = append(column.Entries, d.openings(a)...)
	}
	slices.SortStableFunc(column.Entries, func(x, y dayEntry) int { return x.start.Compare(y.start) })
	return column
}

// busyChips joins busy times that overlap, since they have no titles to tell them apart by.
func (d dayDrawing) busyChips(a *agenda) []busyChip {
	var chips []busyChip
	add := func(what string, span booking.Period) {
		if span.Overlaps(booking.Period(d.axis)) {
			when := d.viewer.PartOf(d.day, span.Start, span.End)
			chips = append(chips, busyChip{Box: d.axis.Box(span), What: what, When: when})
		}
	}
	var busy []booking.Period
	for _, t := range a.outside {
		if t.ClassOf == "" {
			busy = append(busy, booking.Period{Start: t.Start, End: t.End})
		} else {
			add("Class, no sign-up", booking.Period{Start: t.Start, End: t.End})
		}
	}
	for _, period := range booking.Covered(busy, 1) {
		add("Busy", period)
	}
	return chips
}

func (d dayDrawing) summary(a *agenda) string {
	wholeDay := daySpan(d.day)
	isAway := len(a.timeOff) > 0 && len(wholeDay.Without(a.absences(wholeDay))) == 0
	switch {
	case a.resource == 0:
		return ""
	case isAway:
		return newTimeOffChip(d.viewer, d.day, a.timeOff[0]).Label()
	case a.resource.IsRoom() && a.capacity > 1:
		return fmt.Sprintf("Takes %d at once", a.capacity)
	case a.resource.IsRoom():
		return "One at a time"
	case !a.hasHours:
		return "No hours set"
	case len(a.working) == 0:
		return "Not working"
	}
	start := a.working[0].Start
	end := a.working[len(a.working)-1].End
	if !start.After(wholeDay.Start) || !end.Before(wholeDay.End) {
		return d.viewer.PartOf(d.day, start, end)
	}
	return d.viewer.Hour(start) + " – " + d.viewer.Hour(end)
}

func (d dayDrawing) chips(a *agenda) []dayEntry {
	var entries []dayEntry
	height := float64(d.height())
	for i, box := range d.axis.Arrange(spansOf(a.meetings), shortestChip) {
		meeting := a.meetings[i]
		drawn := newChip(d.viewer, d.day, meeting)
		drawn.Box = box
		drawn.Lines = int((box.Length*height - chipPadding) / chipLineHeight)
		if d.day.Is(d.viewer.DayOf(meeting.Start)) {
			drawn.Start = d.viewer.Brief(meeting.Start)
			_, end, _ := strings.Cut(drawn.When, " – ")
			drawn.When = drawn.Start + " – " + end
		}
		drawn.NoGap = strings.Join(d.noGap[meeting.ID], ", ")
		if a.resource.IsRoom() {
			drawn.Title = drawn.Hosts
		}
		if a.capacity == 0 && len(a.working) > 0 {
			drawn.Across *= sharedBreadth
			drawn.Breadth *= sharedBreadth
		}
		// A meeting at another location still takes its time, so it stays, in gray.
		if !d.scope.isAtLocation(meeting) && !isTakenMeeting(meeting) {
			drawn.Tone = "plain"
			drawn.Title = cmp.Or(booking.OneLine(meeting.Bookings[0].Location), "No location")
		}
		entries = append(entries, dayEntry{Chip: &drawn, start: meeting.Start})
	}
	return entries
}

func (d dayDrawing) openings(a *agenda) []dayEntry {
	var entries []dayEntry
	for _, stretch := range a.free(booking.Period(d.axis)) {
		// The form takes whole minutes.
		stretch.Start = stretch.Start.Add(time.Minute - time.Nanosecond).Truncate(time.Minute)
		if stretch.Length() < shortestOpening {
			continue
		}
		for i, piece := range d.axis.Cut(stretch, openingStep, shortestOpening) {
			form := params{"host": a.resource.Host().String(), "at": exactTime(piece.Start), "location": d.scope.location}
			if left := stretch.End.Sub(piece.Start); left < defaultVisit {
				form["minutes"] = strconv.Itoa(int(left.Minutes()))
			}
			drawn := opening{Box: d.axis.Box(piece), Link: form.link(bookPath), Time: d.viewer.Time(piece.Start), First: i == 0}
			entries = append(entries, dayEntry{Opening: &drawn, start: piece.Start})
		}
	}
	return entries
}
