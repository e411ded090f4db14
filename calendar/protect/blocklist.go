package protect

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/calendar"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/provider"
	"slotkeeper/provider/rest"
)

// blockNotes is all that a block says. The provider's staff read it, and the mark at its end is how we know it again.
const blockNotes = "Taken elsewhere. Slotkeeper removes this block when the time is free again. [slotkeeper %s %s]"

var markInNotes = regexp.MustCompile(`\[slotkeeper ([0-9a-f-]{36}) ([0-9a-f-]{36})\]`)

// markOf returns the mark in a block's notes, or nil if no Slotkeeper wrote it.
func markOf(block provider.Block) *calendar.Mark {
	match := markInNotes.FindStringSubmatch(block.Notes)
	if match == nil {
		return nil
	}
	writer, writerErr := uuid.Parse(match[1])
	key, keyErr := uuid.Parse(match[2])
	if writerErr != nil || keyErr != nil {
		return nil
	}
	return &calendar.Mark{Writer: writer, Key: key}
}

// blockList makes one host's blocks at a provider look like a calendar.
type blockList struct {
	hostKey string
	// forListing and forWriting each return a client for one use.
	forListing func(ctx context.Context) (provider.Blocker, error)
	forWriting func(ctx context.Context) (provider.Blocker, error)
}

var (
	_ calendar.Reader = blockList{}
	_ calendar.Writer = blockList{}
)

// List implements calendar.Reader. A block whose mark staff have taken out is theirs from then on.
func (l blockList) List(ctx context.Context, window calendar.Window) ([]calendar.Item, error) {
	api, err := l.forListing(ctx)
	if err != nil {
		return nil, asFailure(err)
	}
	blocks, err := api.Blocks(ctx, l.hostKey, booking.Period{Start: window.From, End: window.To})
	if err != nil {
		return nil, asFailure(err)
	}
	items := make([]calendar.Item, len(blocks))
	for i, block := range blocks {
		items[i] = calendar.Item{ID: block.ID, Start: block.Start, End: block.End, Busy: true, Mark: markOf(block)}
	}
	return items, nil
}

// Put implements calendar.Writer. A block cannot be changed, so a changed entry gets
// a new one, with another ID. That is made before the old one goes, so that no time is open meanwhile.
func (l blockList) Put(ctx context.Context, entry calendar.Entry, handle calendar.Handle) (string, error) {
	api, err := l.forWriting(ctx)
	if err != nil {
		return "", asFailure(err)
	}
	span := booking.Period{Start: entry.Start.Truncate(time.Second), End: entry.End.Truncate(time.Second)}
	var existing []provider.Block
	if handle.Unsure || handle.ID != "" {
		existing, err = l.marked(ctx, api, entry.Mark, span)
		if err != nil {
			return "", asFailure(err)
		}
	}
	var kept provider.Block
	isRight := func(block provider.Block) bool { return block.Compare(span) == 0 && !block.Recurring }
	if i := slices.IndexFunc(existing, isRight); i >= 0 {
		kept = existing[i]
	} else {
		kept, err = api.AddBlock(ctx, l.hostKey, span, fmt.Sprintf(blockNotes, entry.Writer, entry.Key))
		if rest.HasStatus(err, http.StatusBadRequest, http.StatusUnprocessableEntity) {
			return "", &calendar.Failure{Kind: calendar.Rejected, Text: apperr.Message(err)}
		}
		if err != nil {
			return "", asFailure(err)
		}
	}
	surplus := slices.DeleteFunc(blockIDs(existing, handle), func(id string) bool { return id == kept.ID })
	if err := removeBlocks(ctx, api, surplus); err != nil {
		return "", asFailure(err)
	}
	return kept.ID, nil
}

// Delete implements calendar.Writer.
func (l blockList) Delete(ctx context.Context, mark calendar.Mark, handle calendar.Handle) error {
	api, err := l.forWriting(ctx)
	if err != nil {
		return asFailure(err)
	}
	var unanswered []provider.Block
	if handle.Unsure {
		// The times of a block that may have been made are not given.
		const years = 10
		anyTime := booking.Period{Start: time.Now().AddDate(-1, 0, 0), End: time.Now().AddDate(years, 0, 0)}
		unanswered, err = l.marked(ctx, api, mark, anyTime)
		if err != nil {
			return asFailure(err)
		}
	}
	return asFailure(removeBlocks(ctx, api, blockIDs(unanswered, handle)))
}

// Concurrency implements calendar.Writer. The account's rate limit is kept by the clients.
func (blockList) Concurrency() int { return 3 }

// marked returns the blocks in a span that have a mark.
func (l blockList) marked(
	ctx context.Context, api provider.Blocker, mark calendar.Mark, within booking.Period,
) ([]provider.Block, error) {
	blocks, err := api.Blocks(ctx, l.hostKey, within)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(blocks, func(block provider.Block) bool {
		found := markOf(block)
		return found == nil || *found != mark
	}), nil
}

// blockIDs returns the ids of the blocks and that of the handle, each once.
func blockIDs(blocks []provider.Block, handle calendar.Handle) []string {
	var ids []string
	if handle.ID != "" {
		ids = append(ids, handle.ID)
	}
	for _, block := range blocks {
		if !slices.Contains(ids, block.ID) {
			ids = append(ids, block.ID)
		}
	}
	return ids
}

func removeBlocks(ctx context.Context, api provider.Blocker, ids []string) error {
	for _, id := range ids {
		if err := api.RemoveBlock(ctx, id); err != nil {
			return err
		}
	}
	return nil
}

// asFailure turns a provider's error into a calendar's. It returns nil, and an error of our own, as they are.
func asFailure(err error) error {
	if apperr.KindOf(err) == apperr.Internal {
		return err
	}
	failure := &calendar.Failure{Kind: calendar.Temporary, Text: apperr.Message(err)}
	switch {
	case errors.Is(err, provider.ErrToken), errors.Is(err, provider.ErrDenied):
		failure.Kind = calendar.NeedsAdmin
	case rest.HasStatus(err, http.StatusTooManyRequests):
		failure.Kind = calendar.Throttled
	}
	return failure
}
