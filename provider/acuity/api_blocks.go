package acuity

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"

	"slotkeeper/booking"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/provider"
	"slotkeeper/provider/rest"
)

const (
	blocksPath = "blocks"
	// timeLayout is how Acuity writes a time.
	timeLayout = "2006-01-02T15:04:05-0700"
)

var _ provider.Blocker = client{}

// calendarNumber returns a host's key as the number that Acuity wants. Given no number, Acuity would pick a calendar.
func (c client) calendarNumber(hostKey string) (int64, error) {
	number, err := strconv.ParseInt(hostKey, 10, 64)
	if err != nil || number <= 0 {
		return 0, apperr.Invalid.Errorf("%q is not the id of a calendar at %s", hostKey, c.api.Title)
	}
	return number, nil
}

func (c client) Blocks(ctx context.Context, hostKey string, within booking.Period) ([]provider.Block, error) {
	if _, err := c.calendarNumber(hostKey); err != nil {
		return nil, err
	}
	listed, err := c.listBlocks(ctx, hostKey, latestDateOf(within.End))
	if err != nil {
		return nil, err
	}
	var blocks []provider.Block
	for _, row := range listed {
		occurrences, err := row.occurrences(within)
		if err != nil {
			return nil, apperr.Upstream.Errorf("block %s of calendar %s at %s cannot be read: %w",
				row.ID, hostKey, c.api.Title, err)
		}
		blocks = append(blocks, occurrences...)
	}
	slices.SortFunc(blocks, compareBlocks)
	// If Acuity lists each occurrence of a recurring block, each has been worked out more than once.
	return slices.CompactFunc(blocks, func(a, b provider.Block) bool { return compareBlocks(a, b) == 0 }), nil
}

func compareBlocks(a, b provider.Block) int {
	return cmp.Or(a.Compare(b.Period), cmp.Compare(a.ID, b.ID))
}

func (c client) AddBlock(
	ctx context.Context, hostKey string, span booking.Period, notes string,
) (provider.Block, error) {
	calendarID, err := c.calendarNumber(hostKey)
	if err != nil {
		return provider.Block{}, err
	}
	if !span.End.After(span.Start) {
		return provider.Block{}, apperr.Invalid.Errorf("a block must end after it starts")
	}
	type body struct {
		Start      string `json:"start"`
		End        string `json:"end"`
		CalendarID int64  `json:"calendarID"`
		Notes      string `json:"notes"`
	}
	var added block
	_, err = c.do(ctx, rest.Call{
		Method: http.MethodPost,
		Path:   []string{blocksPath},
		Body: body{
			Start:      span.Start.UTC().Format(timeLayout),
			End:        span.End.UTC().Format(timeLayout),
			CalendarID: calendarID,
			Notes:      notes,
		},
	}, &added)
	if err != nil {
		return provider.Block{}, err
	}
	if !added.isComplete() {
		return provider.Block{}, c.api.UnreadableAfterWrite("it holds no block")
	}
	return added.during(added.span()), nil
}

func (c client) RemoveBlock(ctx context.Context, id string) error {
	_, err := c.do(ctx, rest.Call{Method: http.MethodDelete, Path: []string{blocksPath, id}}, nil)
	if errors.Is(err, provider.ErrMissing) {
		return nil
	}
	return err
}
