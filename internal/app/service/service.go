// Package service is what the product can do, a small service a subject. The
// command line, the API and the staff page all call these operations, and each
// checks its caller's role here, once. It holds no SQL.
//
// An operation that only reads calls Actor.Need. Any other describes itself in
// an audit.Operation and runs inside audit.Log.Do, which checks the role and
// writes the entry. A test holds every exported method to one of the two.
//
// Both refuse hosts, and tokens that get less of each booking. An operation is opened to
// them by scope.Of or doScoped, and then passes what it takes and returns through the View.
package service

import (
	"github.com/jackc/pgx/v5/pgxpool"

	"slotkeeper/booking/changelog"
	"slotkeeper/booking/changelog/tail"
	"slotkeeper/booking/ledger"
	"slotkeeper/calendar/connected"
	"slotkeeper/calendar/feed"
	"slotkeeper/calendar/mirror"
	"slotkeeper/calendar/protect"
	"slotkeeper/internal/app/alerts"
	"slotkeeper/internal/app/audit"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/app/sso"
	"slotkeeper/internal/platform/job"
	"slotkeeper/provider/autoconfirm"
	"slotkeeper/provider/reconcile"
	"slotkeeper/webhook/inbox"
	"slotkeeper/webhook/outbox"
	"slotkeeper/webhook/source"
)

// Parts are the stores and workers that the services are built on.
type Parts struct {
	DB         *pgxpool.Pool
	Jobs       *job.Runner
	Access     *auth.Store
	SignOn     *sso.Client
	Audit      *audit.Log
	Changes    *changelog.Log
	Tail       *tail.Tail
	Ledger     *ledger.Ledger
	Sources    *source.Store
	Inbox      *inbox.Inbox
	Reconciler *reconcile.Reconciler
	Confirmer  *autoconfirm.Confirmer
	Outbox     *outbox.Outbox
	Feeds      *feed.Feeds
	Mirror     *mirror.Engine
	Calendars  *connected.Store
	Protector  *protect.Protector
	// PublicURL returns the base of the URLs given to people and providers.
	PublicURL func() string
	// Spooled counts the deliveries in this process's spool.
	Spooled func() int
	// Draining counts those of them that are on their way into the database, and not stuck.
	Draining func() int
}

// Set is all the services.
type Set struct {
	Access           *Access
	Actions          *Actions
	Alerts           *Alerts
	Audit            *Audit
	Bookings         *Bookings
	Business         *Business
	CalendarAccounts *CalendarAccounts
	Calendars        *Calendars
	Catalog          *Catalog
	Deliveries       *Deliveries
	Desk             *Desk
	Destinations     *Destinations
	Events           *Events
	Feeds            *Feeds
	FollowUp         *FollowUp
	Health           *Health
	Hosts            *Hosts
	Privacy          *Privacy
	Protection       *Protection
	Recovery         *Recovery
	Refusals         *Refusals
	Reports          *Reports
	Rooms            *Rooms
	SignOn           *SignOn
	Sources          *Sources
	Sync             *Sync
	TimeOff          *TimeOff
	Tokens           *Tokens
	Trials           *Trials
	Users            *Users
}

// New builds the services, and the monitor that raises the alerts which they find.
func New(p Parts) (*Set, *alerts.Monitor) {
	sources := &Sources{
		calendars:  p.Calendars,
		audit:      p.Audit,
		ledger:     p.Ledger,
		sources:    p.Sources,
		inbox:      p.Inbox,
		reconciler: p.Reconciler,
		confirmer:  p.Confirmer,
		outbox:     p.Outbox,
		protector:  p.Protector,
		publicURL:  p.PublicURL,
	}
	finder := &troubleFinder{ledger: p.Ledger, inbox: p.Inbox, reconciler: p.Reconciler, outbox: p.Outbox}
	finder.protector = p.Protector
	finder.calendars = newCalendars(p)
	monitor := alerts.New(p.DB, p.Changes, p.Jobs, finder.find)

	catchUp := newCatchUp(p)

	set := &Set{Sources: sources}
	set.Access = &Access{audit: p.Audit, access: p.Access, publicURL: p.PublicURL}
	set.Actions = &Actions{scoper: newScoper(p), reconciler: p.Reconciler, catchUp: catchUp}
	p.Confirmer.WorkAt(automaticDesk(set.Actions))
	set.Alerts = &Alerts{monitor: monitor, outbox: p.Outbox}
	set.Audit = &Audit{audit: p.Audit}
	set.Bookings = &Bookings{
		scoper:    newScoper(p),
		inbox:     p.Inbox,
		confirmer: p.Confirmer,
		providers: p.Sources.Providers,
	}
	set.Business = &Business{audit: p.Audit, ledger: p.Ledger}
	set.CalendarAccounts = &CalendarAccounts{audit: p.Audit, store: p.Calendars, publicURL: p.PublicURL}
	set.Calendars = finder.calendars
	set.Catalog = &Catalog{audit: p.Audit, ledger: p.Ledger, confirmer: p.Confirmer}
	set.Desk = &Desk{scoper: newScoper(p), reconciler: p.Reconciler, catchUp: catchUp}
	set.Deliveries = &Deliveries{audit: p.Audit, inbox: p.Inbox}
	set.Destinations = &Destinations{audit: p.Audit, ledger: p.Ledger, outbox: p.Outbox, calendars: p.Calendars}
	set.Events = &Events{changes: p.Changes, tail: p.Tail, ledger: p.Ledger}
	set.Feeds = &Feeds{scoper: newScoper(p), access: p.Access, sources: p.Sources, feeds: p.Feeds, publicURL: p.PublicURL}
	set.FollowUp = newFollowUp(p, set.Actions)
	p.Feeds.CheckOwnersWith(set.Feeds.checkOwner)
	set.Health = &Health{
		audit:      p.Audit,
		ledger:     p.Ledger,
		inbox:      p.Inbox,
		reconciler: p.Reconciler,
		sources:    sources,
		spooled:    p.Spooled,
	}
	set.Hosts = &Hosts{scoper: newScoper(p), access: p.Access, reconciler: p.Reconciler, protector: p.Protector}
	set.Privacy = &Privacy{audit: p.Audit, access: p.Access, ledger: p.Ledger, inbox: p.Inbox, outbox: p.Outbox}
	set.Protection = &Protection{audit: p.Audit, hosts: set.Hosts, protector: p.Protector}
	set.Recovery = &Recovery{parts: p}
	set.Refusals = &Refusals{audit: p.Audit, inbox: p.Inbox, reconciler: p.Reconciler}
	set.Reports = &Reports{ledger: p.Ledger}
	set.Rooms = &Rooms{audit: p.Audit, ledger: p.Ledger}
	set.SignOn = &SignOn{audit: p.Audit, access: p.Access, client: p.SignOn, publicURL: p.PublicURL}
	set.Sync = &Sync{
		audit:      p.Audit,
		sources:    p.Sources,
		reconciler: p.Reconciler,
		protector:  p.Protector,
		publicURL:  p.PublicURL,
	}
	set.TimeOff = &TimeOff{scoper: newScoper(p)}
	set.Tokens = &Tokens{audit: p.Audit, access: p.Access, ledger: p.Ledger}
	set.Trials = &Trials{audit: p.Audit, ledger: p.Ledger, sources: p.Sources, inbox: p.Inbox, reconciler: p.Reconciler}
	set.Users = &Users{audit: p.Audit, access: p.Access, ledger: p.Ledger, feeds: p.Feeds, publicURL: p.PublicURL}
	set.Privacy.followUp = set.FollowUp.desk
	set.Sources.followUp = set.FollowUp.desk
	return set, monitor
}
