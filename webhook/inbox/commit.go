package inbox

import (
	"context"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"slotkeeper/webhook/inbox/spool"
)

const (
	// A group, which is stored in one transaction, holds at most this many deliveries and about this many bytes.
	maxGroup      = 256
	maxGroupBytes = 4 << 20
	// storeTimeout leaves time to spool and still answer within two seconds.
	storeTimeout = time.Second
)

// submit hands a delivery to Commit and waits. It returns Stored, Spooled, Duplicate or Unstored.
func (r *Receiver) submit(d *delivery) string {
	d.answered.Add(1)
	r.submitted <- d
	d.answered.Wait()
	if d.answer == "" {
		return Unstored
	}
	return d.answer
}

// Commit stores deliveries until ctx ends, which must be after the last request.
// Those that are waiting share a transaction. There is no timer, so a lone one is not delayed.
func (r *Receiver) Commit(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case first := <-r.submitted:
			group := r.gatherGroup(first)
			r.store(group)
			for _, d := range group {
				d.answered.Done()
			}
		}
	}
}

// gatherGroup adds to first the deliveries that are waiting already.
func (r *Receiver) gatherGroup(first *delivery) []*delivery {
	group := []*delivery{first}
	size := first.size()
	for len(r.submitted) > 0 && len(group) < maxGroup && size < maxGroupBytes {
		next := <-r.submitted
		group = append(group, next)
		size += next.size()
	}
	return group
}

// store puts a group in the database or else in the spool. Each delivery that is then on disk has its answer.
func (r *Receiver) store(group []*delivery) {
	skipDatabase := r.spooling.Load()
	if !skipDatabase {
		r.storeInDatabase(group)
	}
	left := unanswered(group)
	if len(left) == 0 {
		return
	}
	spooled := r.storeInSpool(r.spools.Waiting, left)
	if !spooled && skipDatabase {
		r.storeInDatabase(left) // it may be back, and there is nowhere else
	}
}

func unanswered(group []*delivery) []*delivery {
	var left []*delivery
	for _, d := range group {
		if d.answer == "" {
			left = append(left, d)
		}
	}
	return left
}

// storeInDatabase stores what it can of a group. If the database does not work, the receiver starts spooling.
func (r *Receiver) storeInDatabase(group []*delivery) {
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	if err := r.insertAll(ctx, group); err != nil {
		r.startSpooling(err)
	}
}

func (r *Receiver) startSpooling(cause error) {
	r.db.Reset() // its connections may lead to a server that is gone
	wasSpooling := r.spooling.Swap(true)
	if !wasSpooling {
		r.inbox.log.Warn("cannot store deliveries in the database; spooling them", "error", cause)
	}
}

// insertAll stores a group in as many statements as it takes, which is usually one. It fails
// only for an outage. A delivery that the database refuses is left without an answer, so
// that it goes to the spool, whose drain tries it again and logs the cause.
func (r *Receiver) insertAll(ctx context.Context, group []*delivery) error {
	insert := func(part []*delivery) error { return r.insert(ctx, part) }
	leaveUnanswered := func(*delivery, error) error { return nil }
	for len(group) > 0 {
		distinct, repeats := splitOffRepeats(group)
		if failure := insert(distinct); failure != nil {
			if err := bisect(distinct, failure, insert, leaveUnanswered); err != nil {
				return err
			}
		}
		group = repeats
	}
	return nil
}

// splitOffRepeats sets aside each delivery whose key an earlier one has, since a statement can write a row only once.
func splitOffRepeats(group []*delivery) (distinct, repeats []*delivery) {
	distinct = make([]*delivery, 0, len(group))
	taken := make(map[keyID]bool, len(group))
	for _, d := range group {
		key, hasKey := d.keyToTake()
		if hasKey && taken[key.keyID] {
			repeats = append(repeats, d)
			continue
		}
		if hasKey {
			taken[key.keyID] = true
		}
		distinct = append(distinct, d)
	}
	return distinct, repeats
}

// insert stores deliveries with distinct keys in one statement, answers them, and wakes the applier.
func (r *Receiver) insert(ctx context.Context, group []*delivery) error {
	// They go to the handoff before the commit, or the applier could look for them too early.
	r.inbox.handoff.put(group)
	duplicates, err := callReceive(ctx, r.db, group)
	if err != nil {
		for _, d := range group {
			r.inbox.handoff.drop(d.ID)
		}
		return err
	}
	for _, d := range group {
		if slices.Contains(duplicates, d.ID) {
			d.answer = Duplicate
			r.inbox.handoff.drop(d.ID)
		} else {
			d.answer = Stored
		}
	}
	if len(duplicates) < len(group) {
		r.inbox.Wake()
	}
	return nil
}

// storeInSpool reports whether the deliveries are now safe in the spool. If they are not, it logs why.
func (r *Receiver) storeInSpool(target *spool.Spool, group []*delivery) bool {
	records := make([][]byte, 0, len(group))
	for _, d := range group {
		record, err := json.Marshal(d)
		if err != nil {
			r.logSpoolError("cannot write to the spool", "delivery", d.ID, "error", err)
			return false
		}
		records = append(records, record)
	}
	if err := target.Append(records); err != nil {
		r.logSpoolError("cannot write to the spool", "error", err)
		return false
	}
	for _, d := range group {
		d.answer = Spooled
	}
	return true
}
