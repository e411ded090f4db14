package cloud

import (
	"context"

	"slotkeeper/calendar"
)

// Store is the steps of a write, as one service takes them.
type Store interface {
	// Create makes an event under a name, and returns its id. If an event of that name exists, it is brought up
	// to date instead. The id is empty if the name is spent. again says that it may have been tried before.
	Create(ctx context.Context, name string, entry calendar.Entry, again bool) (id string, err error)
	// Update rewrites an event. It reports false if the event is gone or lacks the entry's mark.
	Update(ctx context.Context, id string, entry calendar.Entry) (found bool, err error)
	// Remove deletes an event. It reports false if the event is gone or lacks the mark.
	Remove(ctx context.Context, id string, mark calendar.Mark) (found bool, err error)
	// Find returns the ids of the events that were created under any of the names. It fails if the calendar
	// is out of reach. likely is where such an event would be, or the zero Window if that is not known.
	Find(ctx context.Context, names []string, likely calendar.Window) (ids []string, err error)
}

// Put is calendar.Writer's Put.
func Put(ctx context.Context, store Store, entry calendar.Entry, handle calendar.Handle) (string, error) {
	id, err := Adopt(ctx, store, handle.ID, entry)
	if err != nil || id != "" {
		return id, err
	}

	names := namesFor(entry.Mark, handle)
	// An earlier Put may have replaced the missing event, which the caller cannot know.
	again := handle.Unsure || handle.ID != ""
	if again {
		id, err := adoptByName(ctx, store, names, entry)
		if err != nil || id != "" {
			return id, err
		}
	}
	for _, name := range names {
		id, err := store.Create(ctx, name, entry, again)
		if err != nil || id != "" {
			return id, err
		}
	}
	return "", Fail(calendar.Rejected,
		"the entry was deleted %d times as soon as it was made; see whether another program tidies the calendar",
		len(names))
}

// adoptByName brings up to date what an earlier attempt created, and returns its id, or "" if there is none.
func adoptByName(ctx context.Context, store Store, names []string, entry calendar.Entry) (string, error) {
	ids, err := store.Find(ctx, names, calendar.Window{From: entry.Start, To: entry.End})
	if err != nil {
		return "", err
	}
	for _, id := range ids {
		adopted, err := Adopt(ctx, store, id, entry)
		if err != nil || adopted != "" {
			return adopted, err
		}
	}
	return "", nil
}

// Adopt brings the event of an id up to date, and returns that id.
// It returns "" if the id is empty, or if the event is gone or lacks the entry's mark.
func Adopt(ctx context.Context, store Store, id string, entry calendar.Entry) (string, error) {
	if id == "" {
		return "", nil
	}
	found, err := store.Update(ctx, id, entry)
	if err != nil || !found {
		return "", err
	}
	return id, nil
}

// Delete is calendar.Writer's Delete.
func Delete(ctx context.Context, store Store, mark calendar.Mark, handle calendar.Handle) error {
	if handle.ID != "" {
		found, err := store.Remove(ctx, handle.ID, mark)
		if err != nil {
			return err
		}
		if found && !handle.Unsure {
			return nil
		}
	}
	ids, err := store.Find(ctx, namesFor(mark, handle), calendar.Window{})
	if err != nil {
		return err
	}
	for _, id := range ids {
		if _, err := store.Remove(ctx, id, mark); err != nil {
			return err
		}
	}
	return nil
}
