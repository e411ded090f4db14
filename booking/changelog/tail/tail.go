// Package tail follows the change log for any number of event streams. Those
// that keep up share one read and one encoding of each event.
package tail

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"slotkeeper/booking/changelog"
	"slotkeeper/internal/platform/sse"
)

const (
	// batchSize is how many events one read takes, and so the most that a stalled stream keeps in memory.
	batchSize = 128
	// maxCachedBytes bounds the frames that streams share.
	maxCachedBytes = 2 << 20
	// readTimeout keeps a read that hangs from holding up the streams that share it.
	readTimeout = 10 * time.Second
)

var errRewound = errors.New("the database has gone back in time, so events already sent may be gone")

// Log is what a Tail needs of the change log.
type Log interface {
	Read(ctx context.Context, after int64, limit int) ([]changelog.Event, error)
	Watch() (changelog.Position, <-chan struct{})
}

// Sink is one open stream.
type Sink interface {
	Send(frames ...[]byte) error
	Ping() error
}

// Tail holds the newest events, ready to send.
type Tail struct {
	log Log
	// cacheLock guards cache. It is a channel so that a wait for it can be canceled,
	// and is never held while writing to a stream.
	cacheLock chan struct{}
	cache     frameCache
}

// New returns a tail of log. It costs nothing while no stream is open.
func New(log Log) *Tail { return &Tail{log: log, cacheLock: make(chan struct{}, 1)} }

// Follow sends every event numbered above after, in order, until ctx ends or
// something fails. Each stream goes at its own pace, so none waits for another.
func (t *Tail) Follow(ctx context.Context, sink Sink, after int64) error {
	return t.follow(ctx, sink, after, func(after int64, isOld bool) (int, error) {
		read := t.readShared
		if isOld {
			// An event from before this stream began may have been erased since it was cached.
			read = t.readFromLog
		}
		frames, err := read(ctx, after)
		if err != nil {
			return 0, err
		}
		return len(frames), sink.Send(frames...)
	}, nil)
}

// sendNext deals with some of the events numbered above after, and returns
// with how many. isOld says that they are from before the stream began.
type sendNext func(after int64, isOld bool) (int, error)

// whenCaughtUp sends what a stream gets besides the log, of which it has all up to seq. It returns when more is due.
type whenCaughtUp func(ctx context.Context, seq int64) (time.Time, error)

// follow is the loop of every stream. sendOthers may be nil.
func (t *Tail) follow(ctx context.Context, sink Sink, after int64, send sendNext, sendOthers whenCaughtUp) error {
	heartbeat := time.NewTicker(sse.Heartbeat)
	defer heartbeat.Stop()
	headAtStart, _ := t.log.Watch()
	for ctx.Err() == nil {
		head, changed := t.log.Watch()
		if head.Rewinds != headAtStart.Rewinds {
			return errRewound
		}
		if after >= head.Seq {
			var othersDue <-chan time.Time
			if sendOthers != nil {
				next, err := sendOthers(ctx, after)
				if err != nil {
					return err
				}
				othersDue = time.After(time.Until(next))
			}
			select {
			case <-changed:
			case <-othersDue:
			case <-ctx.Done():
			case <-heartbeat.C:
				if err := sink.Ping(); err != nil {
					return err
				}
			}
			continue
		}
		count, err := send(after, after < headAtStart.Seq)
		if err != nil {
			return err
		}
		after += int64(count)
	}
	return context.Cause(ctx)
}

// readShared returns the next frames through the cache. A stream that has fallen
// behind the cache reads the log by itself, without holding up the others.
func (t *Tail) readShared(ctx context.Context, after int64) ([][]byte, error) {
	frames, err := t.readThroughCache(ctx, after)
	if errors.Is(err, errBehindCache) {
		return t.readFromLog(ctx, after)
	}
	return frames, err
}

var errBehindCache = errors.New("the events are no longer cached")

// readThroughCache returns the next frames from the cache, and first adds them to it if they are new.
func (t *Tail) readThroughCache(ctx context.Context, after int64) ([][]byte, error) {
	select {
	case t.cacheLock <- struct{}{}:
		defer func() { <-t.cacheLock }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	head, _ := t.log.Watch()
	if head.Rewinds != t.cache.rewinds || after > t.cache.lastSeq() {
		// The cached frames are void, or too old for the next ones to follow without a gap.
		t.cache = frameCache{after: after, rewinds: head.Rewinds}
	}
	if after < t.cache.after {
		return nil, errBehindCache
	}
	if after < t.cache.lastSeq() {
		return t.cache.batchAfter(after), nil
	}
	frames, err := t.readFromLog(ctx, after)
	if err != nil {
		return nil, err
	}
	t.cache.add(frames)
	return frames, nil
}

func (t *Tail) readFromLog(ctx context.Context, after int64) ([][]byte, error) {
	events, err := t.readEvents(ctx, after)
	if err != nil {
		return nil, err
	}
	return framesOf(events, seqAsID)
}

// readEvents returns at least one event. The caller has seen an event numbered
// above after, so if there is none, the database has gone back in time.
func (t *Tail) readEvents(ctx context.Context, after int64) ([]changelog.Event, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	events, err := t.log.Read(ctx, after, batchSize)
	if err != nil {
		return nil, err
	}
	if len(events) == 0 {
		return nil, errRewound
	}
	return events, nil
}

func seqAsID(event changelog.Event) string { return strconv.FormatInt(event.Seq, 10) }

func framesOf(events []changelog.Event, idOf func(changelog.Event) string) ([][]byte, error) {
	frames := make([][]byte, len(events))
	for i, event := range events {
		var err error
		frames[i], err = frameOf(idOf(event), event)
		if err != nil {
			return nil, err
		}
	}
	return frames, nil
}

func frameOf(id string, event changelog.Event) ([]byte, error) {
	data, err := json.Marshal(event)
	if err != nil {
		return nil, fmt.Errorf("encode event %s: %w", id, err)
	}
	return sse.Frame(id, event.Type, string(data)), nil
}
