package tail

import (
	"context"
	"time"

	"slotkeeper/booking/changelog"
	"slotkeeper/internal/platform/sse"
)

// Filter returns what one stream is to get of some events.
type Filter func(ctx context.Context, events []changelog.Event) ([]changelog.Event, error)

// FollowFiltered is Follow for a stream that gets only part of the log, and so shares no frames with others.
func (t *Tail) FollowFiltered(ctx context.Context, sink Sink, after int64, filter Filter) error {
	return t.follow(ctx, sink, after, t.sendFiltered(ctx, sink, filter, seqAsID), nil)
}

func (t *Tail) sendFiltered(ctx context.Context, sink Sink, filter Filter, idOf func(changelog.Event) string) sendNext {
	quietSince := time.Now()
	return func(after int64, _ bool) (int, error) {
		events, err := t.readEvents(ctx, after)
		if err != nil {
			return 0, err
		}
		shown, err := filter(ctx, events)
		if err != nil {
			return 0, err
		}
		frames, err := framesOf(shown, idOf)
		switch {
		case err != nil:
			return 0, err
		case len(frames) > 0:
			quietSince = time.Now()
			err = sink.Send(frames...)
		case time.Since(quietSince) > sse.Heartbeat:
			// A busy log leaves no pause for the usual heartbeat.
			quietSince = time.Now()
			err = sink.Ping()
		}
		return len(events), err
	}
}
