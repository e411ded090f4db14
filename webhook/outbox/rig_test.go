package outbox

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/booking/changelog"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/platform/job"
	"slotkeeper/internal/platform/keyring"
	"slotkeeper/internal/platform/pg"
	"slotkeeper/internal/testkit/pgtest"
	"slotkeeper/internal/testkit/wait"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var testKey, _ = keyring.ParseKey(keyring.NewKey())

// rig is one replica's outbox. It retries at once, twice, and then after an hour.
type rig struct {
	*Outbox
	t *testing.T
}

func newRig(t *testing.T) rig {
	t.Parallel()
	return replica(t, pgtest.New(t))
}

func replica(t *testing.T, db *pgxpool.Pool) rig {
	logger := slog.New(slog.NewTextHandler(t.Output(), nil))
	log := changelog.New(db)
	o := New(Config{
		DB:     db,
		Log:    log,
		Key:    testKey,
		Jobs:   job.NewRunner(db, logger),
		Logger: logger,
		Kinds: map[string]Kind{
			"webhook": Webhook{},
			"slack":   Slack{Ledger: ledger.New(db, log), PublicURL: func() string { return "https://desk.example" }},
		},
	})
	o.timing = timing{
		retries:    []time.Duration{time.Millisecond, time.Millisecond, time.Hour},
		firstPause: time.Millisecond,
		maxPause:   10 * time.Millisecond,
	}
	return rig{o, t}
}

// start sends until the returned function is called or the test ends.
func (r rig) start() func() {
	ctx, cancel := context.WithCancel(context.Background())
	var wg sync.WaitGroup
	wg.Go(func() { r.cfg.Jobs.Run(ctx) })
	wg.Go(func() {
		pg.Every(ctx, 100*time.Millisecond, func() { // as a server's poll does
			_, _ = r.cfg.Log.Head(ctx)
			r.cfg.Jobs.Wake()
		})
	})
	stop := func() { cancel(); wg.Wait() }
	r.t.Cleanup(stop)
	return stop
}

func (r rig) add(name string, to *receiver) Credential {
	c, err := r.Add(r.t.Context(), name, "webhook", Settings{URL: to.URL, Options: Options{AllowPrivate: true}})
	require.NoError(r.t, err)
	return c
}

func (r rig) log(eventType string, origin changelog.Origin, data string, subjects ...string) {
	require.NoError(r.t, r.cfg.Log.Write(r.t.Context(), func(tx *changelog.Tx) error {
		for _, s := range subjects {
			tx.Append(eventType, origin, s, []byte(data))
		}
		return nil
	}))
}

// book logs an event for each subject, with the subject as its data.
func (r rig) book(subjects ...string) {
	require.NoError(r.t, r.cfg.Log.Write(r.t.Context(), func(tx *changelog.Tx) error {
		for _, s := range subjects {
			tx.Append(booking.EventCreated, changelog.Webhook, s, []byte(`"`+s+`"`))
		}
		return nil
	}))
}

func (r rig) until(name string, ok func(Destination) bool) (d Destination) {
	r.t.Helper()
	wait.For(r.t, "the state of "+name, func() bool {
		var err error
		d, err = r.Get(r.t.Context(), name)
		return err == nil && ok(d)
	})
	return d
}

func (r rig) drained(name string) Destination {
	r.t.Helper()
	return r.until(name, func(d Destination) bool { return d.Waiting == 0 && d.Behind == 0 })
}

type request struct {
	changelog.Event
	header http.Header
	body   []byte
}

func (q request) about(subject string) bool { return string(q.Data) == `"`+subject+`"` }

// receiver keeps the requests that it gets, and answers 200 unless answer says otherwise.
type receiver struct {
	*httptest.Server
	mu  sync.Mutex
	got []request
}

func newReceiver(t *testing.T, answer func(http.ResponseWriter, request)) *receiver {
	r := &receiver{}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, err := io.ReadAll(req.Body)
		assert.NoError(t, err)
		q := request{header: req.Header, body: body}
		assert.NoError(t, json.Unmarshal(body, &q.Event))
		r.mu.Lock()
		r.got = append(r.got, q)
		r.mu.Unlock()
		if answer != nil {
			answer(w, q)
		}
	}))
	t.Cleanup(r.Close)
	return r
}

func (r *receiver) requests() []request {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.got)
}

func (r *receiver) seqs() (seqs []int64) {
	for _, q := range r.requests() {
		seqs = append(seqs, q.Seq)
	}
	return seqs
}
