package listen

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	ssereader "github.com/tmaxmax/go-sse"

	"slotkeeper/booking/changelog"
	"slotkeeper/internal/platform/sse"
)

const (
	apiPath = "/api/v1"
	// answerTimeout is how long the server may take to begin an answer.
	answerTimeout = 15 * time.Second
	// maxSilence is when a connection counts as dead, as it can be after a laptop has slept.
	maxSilence = 3 * sse.Heartbeat
	// maxEventBytes leaves room for a delivery of 1 MiB whose every character is escaped.
	maxEventBytes   = 16 << 20
	maxProblemBytes = 64 << 10
)

var errSilent = fmt.Errorf("it has sent nothing for %s", maxSilence)

// server calls the two routes of the API that serve events.
type server struct {
	url    *url.URL
	token  string
	client *http.Client
}

// newServer follows no redirect, which could lead to a sign-in page, or take the token elsewhere.
func newServer(address *url.URL, token string) *server {
	return &server{url: address, token: token, client: &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy:                 http.ProxyFromEnvironment,
			TLSHandshakeTimeout:   answerTimeout,
			ResponseHeaderTimeout: answerTimeout,
		},
	}}
}

// refusal is an answer of the API other than 200.
type refusal struct {
	Status int    `json:"status"`
	Detail string `json:"detail"`
}

func (r *refusal) Error() string { return fmt.Sprintf("it answered %d: %s", r.Status, r.Detail) }

// statusOf returns the status with which the API refused, or 0 for any other error.
func statusOf(err error) int {
	if refused, ok := errors.AsType[*refusal](err); ok {
		return refused.Status
	}
	return 0
}

// get returns the body of a 200 answer of the given media type.
func (s *server) get(ctx context.Context, path string, query url.Values, mediaType string) (io.ReadCloser, error) {
	address := s.url.JoinPath(apiPath, path)
	address.RawQuery = query.Encode()
	ctx, cancel := context.WithCancelCause(ctx)
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		cancel(nil)
		return nil, fmt.Errorf("prepare a request: %w", err)
	}
	req.Header.Set("Authorization", "Bearer "+s.token)
	resp, err := s.client.Do(req) //nolint:bodyclose // watchedBody closes it
	if err != nil {
		cancel(nil)
		return nil, errors.Unwrap(err) // the outer error only repeats the URL
	}
	body := &watchedBody{body: resp.Body, cancel: cancel}
	if resp.StatusCode == http.StatusOK && strings.HasPrefix(resp.Header.Get("Content-Type"), mediaType) {
		return body, nil
	}
	defer func() { _ = body.Close() }()
	if location := resp.Header.Get("Location"); location != "" {
		return nil, fmt.Errorf("it redirects to %s, and redirects are not followed", location)
	}
	var refused refusal
	err = json.NewDecoder(io.LimitReader(body, maxProblemBytes)).Decode(&refused)
	if err != nil || refused.Status != resp.StatusCode || refused.Detail == "" {
		return nil, fmt.Errorf("it answered %s, and not as Slotkeeper's API does", resp.Status)
	}
	return nil, &refused
}

// watchedBody ends a request whose answer falls silent. The time that the reader spends elsewhere does not count.
type watchedBody struct {
	body   io.ReadCloser
	cancel context.CancelCauseFunc
}

func (b *watchedBody) Read(into []byte) (int, error) {
	watchdog := time.AfterFunc(maxSilence, func() { b.cancel(errSilent) })
	defer watchdog.Stop()
	return b.body.Read(into)
}

func (b *watchedBody) Close() error {
	defer b.cancel(nil)
	return b.body.Close()
}

// list returns what the token may see of the next limit events after a number.
func (s *server) list(ctx context.Context, after int64, limit int) ([]changelog.Event, error) {
	query := url.Values{"after": {strconv.FormatInt(after, 10)}, "limit": {strconv.Itoa(limit)}}
	body, err := s.get(ctx, "events", query, "application/json")
	if err != nil {
		return nil, err
	}
	defer body.Close()
	var page struct {
		Data []changelog.Event `json:"data"`
	}
	if err := json.NewDecoder(body).Decode(&page); err != nil {
		return nil, fmt.Errorf("read a list of events: %w", err)
	}
	return page.Data, nil
}

// eventAt reports false if the event is pruned, or hidden from the token.
func (s *server) eventAt(ctx context.Context, seq int64) (changelog.Event, bool, error) {
	if seq == 0 {
		return changelog.Event{}, false, nil
	}
	events, err := s.list(ctx, seq-1, 1)
	if err != nil && statusOf(err) != http.StatusGone {
		return changelog.Event{}, false, err
	}
	if len(events) == 0 {
		return changelog.Event{}, false, nil
	}
	return events[0], true, nil
}

func (s *server) openStream(ctx context.Context, query url.Values) (io.ReadCloser, error) {
	return s.get(ctx, "events/stream", query, "text/event-stream")
}

// head returns the number of the newest event, with which a stream that has no position begins.
func (s *server) head(ctx context.Context) (int64, error) {
	stream, err := s.openStream(ctx, nil)
	if err != nil {
		return 0, err
	}
	defer stream.Close()
	for frame, err := range ssereader.Read(stream, nil) {
		if err != nil {
			return 0, fmt.Errorf("read the stream: %w", err)
		}
		seq, err := strconv.ParseInt(frame.LastEventID, 10, 64)
		if err != nil {
			return 0, errors.New("its stream does not begin with an event's number")
		}
		return seq, nil
	}
	return 0, errStreamEnded
}

var errStreamEnded = errors.New("the stream has ended")

// frame is one message of a stream. One with no body gives only a place to resume from.
type frame struct {
	id    string
	event changelog.Event
	// body is the event's JSON.
	body []byte
}

// eachFrame calls handle with each frame of a stream, until either fails. It never returns nil.
func eachFrame(stream io.Reader, handle func(frame) error) error {
	for message, err := range ssereader.Read(stream, &ssereader.ReadConfig{MaxEventSize: maxEventBytes}) {
		if err != nil {
			return fmt.Errorf("read the stream: %w", err)
		}
		if message.LastEventID == "" {
			continue
		}
		next := frame{id: message.LastEventID}
		if message.Data != "" {
			next.body = []byte(message.Data)
			if err := json.Unmarshal(next.body, &next.event); err != nil {
				return fmt.Errorf("read event %s: %w", next.id, err)
			}
		}
		if err := handle(next); err != nil {
			return err
		}
	}
	return errStreamEnded
}
