package api

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"

	"slotkeeper/booking"
	"slotkeeper/booking/changelog"
	"slotkeeper/booking/changelog/tail"
	"slotkeeper/booking/timed"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/platform/input"
	"slotkeeper/internal/platform/sse"
)

func (a *api) eventRoutes() {
	route(a, get("/events", "list-events", "List the change log, oldest first"), a.listEvents)

	stream := get("/events/stream", "stream-events", "Follow the change log as server-sent events")
	stream.Responses = map[string]*huma.Response{"200": {
		Description: "A frame for each event: its type as event, and the event's JSON as data. " +
			"Its id is the event's seq, or opaque if timed events are asked for",
		Content: map[string]*huma.MediaType{"text/event-stream": {Schema: &huma.Schema{Type: huma.TypeString}}},
	}}
	route(a, stream, a.streamEvents)
}

type eventQuery struct {
	After string `query:"after" doc:"The seq of the last event that you have. Without it, the list starts at the oldest that is kept"`
	Paging
}

func (a *api) listEvents(ctx context.Context, who auth.Actor, q *eventQuery) (list[changelog.Event], error) {
	kept, err := a.app.Events.Range(ctx, who)
	if err != nil {
		return list[changelog.Event]{}, err
	}
	after, err := parseSeq(cmp.Or(q.Cursor, q.After), kept.Pruned)
	if err != nil {
		return list[changelog.Event]{}, err
	}
	events, next, err := a.app.Events.List(ctx, who, after, q.Limit)
	if err != nil {
		return list[changelog.Event]{}, err
	}
	if next == 0 {
		return listOf(events, ""), nil
	}
	return listOf(events, strconv.FormatInt(next, 10)), nil
}

type streamQuery struct {
	LastEventID string   `header:"Last-Event-ID" doc:"The id of the last frame that you have. It overrides after"`
	After       string   `query:"after" doc:"The seq of the last event that you have. Without a position, the stream starts now"`
	Before      []string `query:"before,explode" doc:"Also send booking.upcoming this long before each booking, such as 24h; several by repeating it"`
	Ended       string   `query:"ended" doc:"true to also send booking.ended"`
}

func (q *streamQuery) schedule() (timed.Schedule, error) {
	ended, err := input.OptionalBool(q.Ended, "ended")
	if err != nil {
		return nil, err
	}
	return timed.ParseSchedule(q.Before, booking.Or(ended))
}

// place returns where a stream is to begin, and whether the query says all of that. What it leaves out is now.
func (q *streamQuery) place(head int64, isTimed bool) (from tail.Place, isGiven bool, err error) {
	asked := cmp.Or(q.LastEventID, q.After)
	if given, isPlace := tail.ParsePlace(asked); isPlace {
		return given, true, nil
	}
	seq, err := parseSeq(asked, head)
	return tail.Place{Seq: seq, Cue: timed.LastOf(time.Now())}, asked != "" && !isTimed, err
}

// streamEvents checks all it can before the first byte, while a refusal can still have a status.
func (a *api) streamEvents(ctx context.Context, who auth.Actor, q *streamQuery) (func(huma.Context), error) {
	kept, err := a.app.Events.Range(ctx, who)
	if err != nil {
		return nil, err
	}
	schedule, err := q.schedule()
	if err != nil {
		return nil, err
	}
	isTimed := len(schedule) > 0
	from, isGiven, err := q.place(kept.Seq, isTimed)
	if err != nil {
		return nil, err
	}
	// Listing refuses a position from which events would be missed.
	if _, _, err := a.app.Events.List(ctx, who, from.Seq, 1); err != nil {
		return nil, err
	}
	token, _ := ctx.Value(tokenKey{}).(string)
	ctx, err = a.streams.admit(ctx, token, who, a.app.Access.Bearer)
	if err != nil {
		return nil, err
	}
	follow := func(w http.ResponseWriter) error {
		stream, err := sse.Open(w)
		if err != nil {
			return err
		}
		if !isGiven {
			id := strconv.FormatInt(from.Seq, 10)
			if isTimed {
				id = from.String()
			}
			// With this id, a client that reconnects before its first event has a position too.
			if err := stream.Send(fmt.Appendf(nil, "id: %s\n\n", id)); err != nil {
				return err
			}
		}
		if isTimed {
			return a.app.Events.FollowTimed(ctx, who, from, schedule, stream)
		}
		return a.app.Events.Follow(ctx, who, from.Seq, stream)
	}
	return func(c huma.Context) {
		err := follow(humaecho.UnwrapV4(c).Response().Writer)
		// The client learns of a lasting cause from the answer to its next attempt.
		a.app.Log().Debug("an event stream ended", "cause", err)
	}, nil
}
