package listen

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"

	"slotkeeper/booking/timed"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/input"
)

// probeSize is how many events one step of a search reads, so that a host's token is likely to see one.
const probeSize = 100

var errOtherHistory = errors.New("the server has another event with the position's number")

// startPosition returns where to begin: after the event that was asked for, or else where the last run stopped,
// or else now. Only a saved position needs no server, so that a URL that has never worked fails at once.
func (l *listener) startPosition(ctx context.Context, typedAfter string) (position, error) {
	after := input.Word(typedAfter)
	if after == "" {
		saved, isSaved, err := l.file.load()
		if err != nil || isSaved {
			return saved, err
		}
		after = "now"
	}
	seq, err := strconv.ParseUint(after, 10, 63)
	if err != nil && after != "now" {
		return position{}, apperr.Invalid.Errorf("--after takes an event's seq, 0 or now, and not %q", typedAfter)
	}
	head, err := l.server.head(ctx)
	if err != nil {
		return position{}, l.cannotFollow(err)
	}
	start := position{Seq: int64(seq)}
	if after == "now" {
		start = position{Seq: head, Time: time.Now()}
	}
	if start.Seq > head {
		return position{}, apperr.Invalid.Errorf("there is no event %d yet, as the last is %d", start.Seq, head)
	}
	start, err = l.identify(ctx, start)
	if err != nil {
		return position{}, l.cannotFollow(err)
	}
	return start, l.file.save(start)
}

// identify completes a position with its event, if the server shows that.
func (l *listener) identify(ctx context.Context, at position) (position, error) {
	event, isShown, err := l.server.eventAt(ctx, at.Seq)
	if err != nil || !isShown {
		return at, err
	}
	return positionOf(event), nil
}

// resume opens the stream after the position. If the server does not have that, it first finds another, and says so.
func (l *listener) resume(ctx context.Context) (io.ReadCloser, error) {
	stream, err := l.openAtPosition(ctx)
	var cause string
	switch {
	case statusOf(err) == http.StatusGone:
		cause = fmt.Sprintf("The server no longer keeps all events after %d, so the handler misses some.", l.at.Seq)
	case statusOf(err) == http.StatusConflict, errors.Is(err, errOtherHistory):
		cause = fmt.Sprintf("The server's history is not the one that was followed up to event %d, "+
			"as after a restore or a new demo.", l.at.Seq)
	default:
		return stream, err
	}
	found, err := l.findByTime(ctx, l.at.Time)
	if err != nil {
		return nil, err
	}
	l.at = found
	l.report.Notice(fmt.Sprintf("%s Going on with the later events that it has, after %d.", cause, l.at.Seq))
	return l.openAtPosition(ctx)
}

// openAtPosition checks the position's event after it has opened the stream, which a later rewind would end.
func (l *listener) openAtPosition(ctx context.Context) (io.ReadCloser, error) {
	options := l.handler.Options()
	query := url.Values{
		"after":  {cmp.Or(l.at.Frame, strconv.FormatInt(l.at.Seq, 10))},
		"before": options.Before,
	}
	if slices.Contains(options.Events, timed.Ended) {
		query.Set("ended", "true")
	}
	stream, err := l.server.openStream(ctx, query)
	if err != nil {
		return nil, err
	}
	event, isShown, err := l.server.eventAt(ctx, l.at.Seq)
	if isShown && l.at.ID != uuid.Nil && event.ID != l.at.ID {
		err = errOtherHistory
	}
	if err != nil {
		stream.Close()
		return nil, err
	}
	return stream, nil
}

// findByTime bisects the server's log for the position before its first event at or after since.
// Where the token is shown nothing, it goes back, since a repeat is better than a gap.
func (l *listener) findByTime(ctx context.Context, since time.Time) (position, error) {
	low := int64(0)
	high, err := l.server.head(ctx)
	if err != nil {
		return position{}, err
	}
	for low < high {
		middle := low + (high-low)/2
		events, err := l.server.list(ctx, middle, probeSize)
		isPruned := statusOf(err) == http.StatusGone
		if err != nil && !isPruned {
			return position{}, err
		}
		if isPruned || (len(events) > 0 && events[0].Timestamp.Before(since)) {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return l.identify(ctx, position{Seq: low, Time: since})
}
