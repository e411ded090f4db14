package source

import (
	"context"
	"log/slog"
	"reflect"
	"sync/atomic"
	"time"

	"slotkeeper/internal/platform/pg"
)

const (
	// readGap is the least time between two reads, however many requests call Await.
	readGap     = 100 * time.Millisecond
	readTimeout = 2 * time.Second
	// awaitTimeout ends Await while the database does not answer.
	awaitTimeout = 4 * readGap
)

// Digest is an SQL expression for a server's poll. When its value changes, call Cache.Wake.
const Digest = `(SELECT sha256(convert_to(string_agg(sources::text, '' ORDER BY name), 'UTF8')) FROM sources)`

// Cache holds the sources in memory, so that a request costs no query. It keeps a copy in
// a file, still sealed, so that a server can verify deliveries without its database.
type Cache struct {
	store   *Store
	db      pg.Querier
	current atomic.Pointer[snapshot]
	wake    chan struct{}

	file string
	// saved is what was last written to file. It is nil until then, which differs from having no sources.
	saved []row
	// verify, if set, checks that db is the database that file is for.
	verify func(context.Context) error
}

// snapshot is the sources as one read found them. It never changes, so readers need no lock.
type snapshot struct {
	rows   []row
	byName map[string]*Source
	// replaced is closed when the next read is in the cache, even if that found no change.
	replaced chan struct{}
}

// NewCache returns an empty cache of store, which reads through db and keeps its copy in file.
func NewCache(store *Store, db pg.Querier, file string) *Cache {
	c := &Cache{store: store, db: db, file: file, wake: make(chan struct{}, 1)}
	c.current.Store(&snapshot{replaced: make(chan struct{})})
	return c
}

// Get returns a source, or nil.
func (c *Cache) Get(name string) *Source { return c.current.Load().byName[name] }

// Await returns once the cache has every change that was made before the call, or after
// awaitTimeout. Run does the reading, so a flood of requests causes no flood of queries.
func (c *Cache) Await() {
	timeout := time.After(awaitTimeout)
	// The first read to end may have begun before the change, so wait for two.
	for range 2 {
		replaced := c.current.Load().replaced
		c.Wake()
		select {
		case <-replaced:
		case <-timeout:
			return
		}
	}
}

// Bind keeps the copy in another file from now on, and believes a change only if verify
// passes. Otherwise an empty database at the same address would make the sources unknown.
// Call it before Run.
func (c *Cache) Bind(file string, verify func(context.Context) error) {
	c.file = file
	c.saved = nil
	c.verify = verify
}

// Wake has Run read the sources. It never blocks.
func (c *Cache) Wake() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

// Run reads the sources whenever it is woken, until ctx ends. It repeats a read that fails.
func (c *Cache) Run(ctx context.Context, log *slog.Logger) {
	wasFailing := false
	pg.Every(ctx, readGap, func() {
		if !wasFailing {
			select {
			case <-c.wake:
			case <-ctx.Done():
				return
			}
		}
		readCtx, cancel := context.WithTimeout(ctx, readTimeout)
		defer cancel()
		err := c.Refresh(readCtx, log)
		if err != nil && !pg.IsOutage(err) && !wasFailing {
			log.Error("cannot read the sources", "error", err)
		}
		wasFailing = err != nil
	})
}

// Refresh reads the sources from the database. If the copy cannot be written, that is only logged.
func (c *Cache) Refresh(ctx context.Context, log *slog.Logger) error {
	rows, err := readRows(ctx, c.db)
	if err != nil {
		return err
	}
	if reflect.DeepEqual(rows, c.saved) {
		return c.publish(rows)
	}
	if c.verify != nil {
		if err := c.verify(ctx); err != nil {
			return err
		}
	}
	c.saved = rows
	if err := writeCopy(c.file, rows); err != nil {
		log.Warn("cannot keep a copy of the sources for starting without the database", "error", err)
	}
	return c.publish(rows)
}

// publish makes rows the cache's contents, and wakes those who wait in Await.
func (c *Cache) publish(rows []row) error {
	previous := c.current.Load()
	next := &snapshot{rows: rows, byName: previous.byName, replaced: make(chan struct{})}
	if !reflect.DeepEqual(rows, previous.rows) {
		sources, err := c.store.unsealAll(rows)
		if err != nil {
			return err
		}
		next.byName = make(map[string]*Source, len(sources))
		for _, s := range sources {
			next.byName[s.Name] = s
		}
	}
	old := c.current.Swap(next)
	close(old.replaced)
	return nil
}
