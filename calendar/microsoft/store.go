package microsoft

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"time"

	"slotkeeper/calendar"
	"slotkeeper/calendar/cloud"
)

// An event whose id was never heard is looked for this far around the present.
const (
	searchBack  = 31 * day
	searchAhead = 400 * day
)

// store implements cloud.Store. An event's name starts its transaction id.
type store struct {
	api         *cloud.API
	mailboxURL  string
	calendarURL string
}

func (s store) Create(ctx context.Context, name string, entry calendar.Entry, again bool) (string, error) {
	now, err := s.api.Now(ctx)
	if err != nil {
		return "", err
	}
	body := bodyOf(entry)
	body.TransactionID = transactionID(name, now)
	created, err := s.exchange(ctx, cloud.Call{Method: http.MethodPost, URL: s.calendarURL + "/events", Body: body})
	if refusal := cloud.RefusalOf(err); refusal.Code == "ErrorDuplicateTransactionId" {
		return cloud.Adopt(ctx, s, errorBodyOf(refusal).Error.ExistingID, entry)
	}
	if err != nil || !again {
		return created.ID, err
	}
	// Graph answers a repeat with the first event, and it is not known that it stops once that is deleted.
	current, err := s.ours(ctx, created.ID, entry.Mark)
	if err != nil || current == nil {
		return "", err
	}
	return created.ID, nil
}

func (s store) Update(ctx context.Context, id string, entry calendar.Entry) (bool, error) {
	current, err := s.ours(ctx, id, entry.Mark)
	if err != nil || current == nil {
		return false, err
	}
	if current.Type == "seriesMaster" || current.Canceled {
		// No documented change undoes either, so the event makes way for a new one.
		_, err := s.delete(ctx, id)
		return false, err
	}
	err = s.api.Do(ctx, cloud.Call{Method: http.MethodPatch, URL: s.eventURL(id), Body: bodyOf(entry)}, nil)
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
	return s.delete(ctx, id)
}

func (s store) delete(ctx context.Context, id string) (bool, error) {
	err := s.api.Do(ctx, cloud.Call{Method: http.MethodDelete, URL: s.eventURL(id)}, nil)
	if isGone(err) {
		return false, nil
	}
	return err == nil, err
}

// Find lists the calendar, since Graph cannot filter by transaction id. It does
// not look only where the event is likely to be, because it may have moved since.
func (s store) Find(ctx context.Context, names []string, likely calendar.Window) ([]string, error) {
	now := time.Now()
	usual := calendar.Window{From: now.Add(-searchBack), To: now.Add(searchAhead)}
	ids, err := s.findIn(ctx, usual, names)
	isElsewhere := likely.To.After(likely.From) && (likely.From.Before(usual.From) || likely.To.After(usual.To))
	if err != nil || len(ids) > 0 || !isElsewhere {
		return ids, err
	}
	return s.findIn(ctx, likely, names)
}

func (s store) findIn(ctx context.Context, window calendar.Window, names []string) ([]string, error) {
	events, err := s.view(ctx, window, originFields)
	if err != nil {
		return nil, err
	}
	var ids []string
	for id, name := range originalNames(events) {
		if slices.Contains(names, name) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids, nil
}

// ours returns an event if it exists and has the mark, and otherwise nil.
func (s store) ours(ctx context.Context, id string, mark calendar.Mark) (*event, error) {
	found, err := s.exchange(ctx, cloud.Call{Method: http.MethodGet, URL: s.eventURL(id)})
	switch {
	case isGone(err):
		return nil, nil
	case err != nil:
		return nil, err
	case !cloud.IsMark(cloud.MarkIn(found.name()), mark):
		return nil, nil
	}
	return &found, nil
}

// exchange makes a call that is answered with an event.
func (s store) exchange(ctx context.Context, call cloud.Call) (event, error) {
	var reply event
	if err := s.api.Do(ctx, call, &reply); err != nil {
		return event{}, err
	}
	if reply.ID == "" {
		return event{}, cloud.Unreadable(title, "it is not an event")
	}
	return reply, nil
}

func (s store) eventURL(id string) string { return s.mailboxURL + "/events/" + url.PathEscape(id) }
