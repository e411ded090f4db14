package protect

import (
	"context"
	"fmt"
	"time"

	"slotkeeper/booking"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/platform/input"
	"slotkeeper/internal/platform/job"
	"slotkeeper/provider"
	"slotkeeper/webhook/source"
)

const (
	readInterval = time.Minute
	readLength   = 180 * day
)

// holdsTime reports whether a source's provider can be asked for time that it holds without a booking.
func holdsTime(src *source.Source) bool { return MethodOf(src) == ByBlocks && src.APIToken != "" }

// ReadNow reads the blocks and the classes with no sign-up at a source's provider, if that has any.
// For a source that has been removed, it forgets them. A failure at the provider keeps the last result.
func (p *Protector) ReadNow(ctx context.Context, sourceName string) error {
	return p.jobs.Do(ctx, readJob(input.NormalName(sourceName)), nil)
}

// read is the job that keeps what one source's provider holds in the ledger.
func (p *Protector) read(ctx context.Context, run job.Run) error {
	r, err := p.loadRoster(ctx)
	if err != nil {
		return err
	}
	src := r.source(run.Key)
	if src == nil || !holdsTime(src) {
		return p.dropReaders(ctx, run.Key, nil)
	}
	reading := &sourceReading{Protector: p, source: src}
	// One source reads for its account, or each block would be there twice.
	if r.sourcesOnAccount(src)[0] == src.Name {
		err = reading.readAll(ctx)
	}
	switch {
	case isProvidersFailure(ctx, err):
		reading.failure = err
		err = p.markUnread(ctx, src)
	case err == nil:
		err = p.dropReaders(ctx, src.Name, reading.readers)
	}
	if err != nil {
		return err
	}
	if err := p.noteReadFailure(ctx, src.Name, reading.failure); err != nil {
		return err
	}
	return job.Snooze(readInterval)
}

// sourceReading is one reading of all that a source's provider holds.
type sourceReading struct {
	*Protector
	source *source.Source
	api    blockingClient
	names  channelNamer
	window booking.Period
	// classes are those with no sign-up, by their host's key. classesErr is why they could not be read.
	classes    map[string][]ledger.OutsideTime
	classesErr error
	// readers are the names of those that the source has now, and failure is why one of them has no new result.
	readers []string
	failure error
}

func (s *sourceReading) readAll(ctx context.Context) error {
	var err error
	s.api, err = clientAs[blockingClient](ctx, s.source, s.reconciler.ListingClient)
	if err != nil {
		return err
	}
	users, err := s.api.Hosts(ctx)
	if err != nil {
		return err
	}
	s.names, err = s.namer(ctx)
	if err != nil {
		return err
	}
	today := time.Now().UTC().Truncate(day)
	s.window = booking.Period{Start: today.Add(-day), End: today.Add(readLength + day)}
	if err := s.readClasses(ctx); err != nil {
		return err
	}
	r, err := s.loadRoster(ctx)
	if err != nil {
		return err
	}
	for _, user := range users {
		identity := r.identityAt(s.source, user.Key)
		if identity == 0 {
			continue // nobody has booked this calendar, so no host is known whom it could close
		}
		if err := s.readBlocks(ctx, user.Key, identity); err != nil {
			return err
		}
		if err := s.storeClasses(ctx, user.Key, identity); err != nil {
			return err
		}
	}
	return nil
}

// identityAt returns the identity of a user on a source's account. It is zero if there is none, or they are removed.
func (r roster) identityAt(src *source.Source, key string) booking.HostID {
	for _, name := range r.sourcesOnAccount(src) {
		if _, hasHost := r.hostOf(name, key); hasHost {
			identity, _ := r.business.Identify(name, key) // it has just been found
			return identity
		}
	}
	return 0
}

func (s *sourceReading) readClasses(ctx context.Context) error {
	lister, hasClasses := s.api.(provider.ClassLister)
	if !hasClasses {
		return nil
	}
	classes, err := lister.EmptyClasses(ctx, s.window)
	if isProvidersFailure(ctx, err) {
		s.classesErr = err
		s.failure = err
		return nil
	}
	if err != nil {
		return err
	}
	s.classes = map[string][]ledger.OutsideTime{}
	var teachers []booking.Identity
	for _, class := range classes {
		if s.classes[class.Host.Key] == nil {
			teachers = append(teachers, class.Host)
		}
		taken := ledger.OutsideTime{Key: booking.ID(class.Meeting), Start: class.Start, End: class.End}
		s.classes[class.Host.Key] = append(s.classes[class.Host.Key], taken)
	}
	return s.ledger.RegisterHosts(ctx, s.source.Name, teachers)
}

func (s *sourceReading) storeClasses(ctx context.Context, key string, identity booking.HostID) error {
	reading := ledger.Reading{
		Name:      classesReader(s.source.Name, key),
		Identity:  identity,
		ClassesOf: s.source.Name,
		Times:     s.classes[key],
	}
	if s.classesErr == nil && len(reading.Times) == 0 {
		return nil // most hosts give no classes, and need no reader
	}
	s.readers = append(s.readers, reading.Name)
	if s.classesErr != nil {
		return s.ledger.MarkUnread(ctx, reading)
	}
	return s.ledger.SetOutside(ctx, reading)
}

// readBlocks stores the blocks of others as outside busy time. Their notes are private, and are not kept.
func (s *sourceReading) readBlocks(ctx context.Context, key string, identity booking.HostID) error {
	reading := ledger.Reading{Name: blocksReader(s.source.Name, key), Identity: identity}
	s.readers = append(s.readers, reading.Name)
	blocks, err := s.api.Blocks(ctx, key, s.window)
	if isProvidersFailure(ctx, err) {
		s.failure = err
		return s.ledger.MarkUnread(ctx, reading)
	}
	if err != nil {
		return err
	}
	ours := s.names.id(s.source, key)
	for _, block := range blocks {
		if mark := markOf(block); mark != nil && mark.Writer == ours {
			continue
		}
		// The occurrences of a recurring block share its id.
		occurrence := booking.ID(fmt.Sprintf("block/%s/%d", block.ID, block.Start.Unix()))
		reading.Times = append(reading.Times, ledger.OutsideTime{Key: occurrence, Start: block.Start, End: block.End})
	}
	return s.ledger.SetOutside(ctx, reading)
}
