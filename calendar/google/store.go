package google

import (
	"context"
	"net/http"
	"time"

	"slotkeeper/calendar"
	"slotkeeper/calendar/cloud"
)

// store implements cloud.Store. An event's name is its id.
//
// A deleted event is never brought back, although an update can do that. Google sometimes refuses, and an attempt
// that revived an id which the attempt before had passed over would leave two events.
type store struct {
	api       *cloud.API
	eventsURL string
	signer    signer
}

func (s store) Create(ctx context.Context, name string, entry calendar.Entry, _ bool) (string, error) {
	body := bodyOf(entry)
	body.ID = name
	err := s.write(ctx, name, cloud.Call{Method: http.MethodPost, URL: s.eventsURL, Body: body})
	if cloud.RefusalOf(err).Status == http.StatusConflict {
		return cloud.Adopt(ctx, s, name, entry)
	}
	if err != nil {
		return "", err
	}
	return name, nil
}

func (s store) Update(ctx context.Context, id string, entry calendar.Entry) (bool, error) {
	current, err := s.ours(ctx, id, entry.Mark)
	if err != nil || current == nil {
		return false, err
	}
	body := bodyOf(entry)
	// Google raises the sequence itself when an event moves, and has refused updates with a lower one.
	body.Sequence = current.Sequence
	call := cloud.Call{Method: http.MethodPut, URL: s.eventsURL + "/" + id, Body: body}
	if current.ETag != "" {
		// If the event is deleted just now, this turns a misleading 403 into a 412.
		call.Header = http.Header{"If-Match": {current.ETag}}
	}
	err = s.write(ctx, id, call)
	if isGone(err) {
		return false, nil
	}
	return err == nil, err
}

func (s store) Remove(ctx context.Context, id string, mark calendar.Mark) (bool, error) {
	current, err := s.ours(ctx, id, mark)
	if err != nil || current == nil {
		return false, err
	}
	err = s.api.Do(ctx, cloud.Call{Method: http.MethodDelete, URL: s.eventsURL + "/" + id}, nil)
	if isGone(err) {
		return false, nil
	}
	return err == nil, err
}

// Find stops at the first name that was never used, since they are used in order and stay taken.
func (s store) Find(ctx context.Context, names []string, _ calendar.Window) ([]string, error) {
	for _, name := range names {
		found, err := s.get(ctx, name)
		switch {
		case cloud.RefusalOf(err).Status == http.StatusNotFound:
			return nil, s.checkReach(ctx)
		case isGone(err):
		case err != nil:
			return nil, err
		case !found.deleted():
			return []string{name}, nil
		}
	}
	return nil, nil
}

// checkReach tells an event that is gone from a calendar that is no longer shared. Both give the same 404.
func (s store) checkReach(ctx context.Context) error {
	now := time.Now()
	_, err := s.page(ctx, calendar.Window{From: now, To: now.Add(time.Minute)}, "")
	return err
}

// ours returns an event if it exists and has the mark, and otherwise nil.
func (s store) ours(ctx context.Context, id string, mark calendar.Mark) (*event, error) {
	if !cloud.IsMark(cloud.MarkIn(id), mark) {
		return nil, nil
	}
	found, err := s.get(ctx, id)
	switch {
	case isGone(err):
		return nil, nil
	case err != nil:
		return nil, err
	case found.deleted() || found.mark() == nil:
		return nil, nil
	}
	return &found, nil
}

func (s store) get(ctx context.Context, id string) (event, error) {
	return s.exchange(ctx, id, cloud.Call{Method: http.MethodGet, URL: s.eventsURL + "/" + id})
}

func (s store) write(ctx context.Context, id string, call cloud.Call) error {
	_, err := s.exchange(ctx, id, call)
	return err
}

// exchange makes a call that is answered with the event of an id.
func (s store) exchange(ctx context.Context, id string, call cloud.Call) (event, error) {
	var reply event
	if err := s.api.Do(ctx, call, &reply); err != nil {
		return event{}, err
	}
	if reply.ID != id {
		return event{}, cloud.Unreadable(title, "it is not the event that was meant")
	}
	return reply, nil
}

func isGone(err error) bool {
	status := cloud.RefusalOf(err).Status
	return status == http.StatusNotFound || status == http.StatusGone
}
