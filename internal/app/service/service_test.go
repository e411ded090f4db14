package service_test

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/testkit/apptest"
	"slotkeeper/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// readOnly lists, by service, the operations that change nothing. All others must write to the audit log.
var readOnly = map[string]string{
	"Access":       "Bearer SignedIn HasAdmin Link",
	"Actions":      "Offered CanRefresh Preview",
	"Alerts":       "List Review",
	"Audit":        "List Choices",
	"Bookings":     "List All Get Conflicts StillExpected Standings CountConflicts Meetings",
	"Business":     "Get Whole Time",
	"Catalog":      "List Named",
	"Desk":         "FreeTimes Freedom KnownGuests OutsideTimes Notices",
	"Rooms":        "List Get Locations Meetings Preview Plan",
	"TimeOff":      "List Preview Outcome",
	"Deliveries":   "List Get Parked ParkedCounts Guests",
	"Destinations": "List Get Health Events Attempts Undelivered",
	"Events":       "Range List Follow FollowTimed Watch",
	"Feeds":        "Document List Get",
	"FollowUp":     "Get Cases Mailing Untold Draft CallList Template Example",
	"Health":       "Status Check",
	"Hosts":        "List Get SharedAddresses UnmatchedCalendars OnRemoval Widening",
	"Protection":   "Feed Overview",
	"Recovery":     "Gaps LostSecrets",
	"Refusals":     "List Gaps",
	"Reports":      "Summary Guest",
	"SignOn":       "Ways Get OwnUser",
	"Sources":      "List Get ServiceNames",
	"Sync":         "CountRepairs Statuses Notices Repairs",
	"Tokens":       "List",
	"Users":        "List Grants",

	"CalendarAccounts": "List Get Service",
	"Calendars":        "List Get Links ConsentRequest",
}

// withoutActor lists the operations by which somebody becomes an actor, or stops
// being one. TestWhoComesAndGoesIsRecorded checks their entries.
var withoutActor = []string{
	"Access.SignIn", "Access.SignOut", "Access.Redeem", "Access.SetupURL",
	"Calendars.BeginConsent", "Calendars.FinishConsent", // The tests of consent check these.
	"SignOn.Begin", "SignOn.Finish", // The staff page's tests check these.
}

// An entry is written before anything is looked at, so even a call with empty arguments must leave one.
func TestEveryChangingOperationChecksItsRoleAndWritesOneEntry(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.WithSenders)
	countEntries := func() int {
		var count int
		require.NoError(t, app.DB.QueryRow(t.Context(), `SELECT count(*) FROM audit_entries`).Scan(&count))
		return count
	}
	for field, service := range reflect.ValueOf(*app.Set).Fields() {
		reads := strings.Fields(readOnly[field.Name])
		for _, name := range reads {
			assert.True(t, service.MethodByName(name).IsValid(), "readOnly names %s.%s, which is gone", field.Name, name)
		}
		for method, operation := range service.Methods() {
			name := field.Name + "." + method.Name
			if slices.Contains(reads, method.Name) || slices.Contains(withoutActor, name) {
				continue
			}
			before := countEntries()
			err := callWithEmptyArguments(t.Context(), operation, auth.Actor{Name: "token crm", Role: auth.Reader})
			assert.ErrorContains(t, err, "has the reader role", name)
			assert.Equal(t, before, countEntries(), "%s records what it did not allow", name)

			_ = callWithEmptyArguments(t.Context(), operation, auth.Operator) // Most refuse the arguments.
			assert.Equal(t, before+1, countEntries(),
				"%s must run inside audit.Log.Do or, if it changes nothing, be listed in readOnly", name)
		}
	}
}

// callWithEmptyArguments returns the operation's error. If it returns an iterator, that is run.
func callWithEmptyArguments(ctx context.Context, operation reflect.Value, who auth.Actor) error {
	var args []reflect.Value
	for param := range operation.Type().Ins() {
		switch param {
		case reflect.TypeFor[context.Context]():
			args = append(args, reflect.ValueOf(ctx))
		case reflect.TypeFor[auth.Actor]():
			args = append(args, reflect.ValueOf(who))
		default:
			args = append(args, reflect.Zero(param))
		}
	}
	if operation.Type().IsVariadic() {
		args = args[:len(args)-1]
	}
	var err error
	for _, result := range operation.Call(args) {
		if result.Kind() != reflect.Func {
			err, _ = reflect.TypeAssert[error](result)
			continue
		}
		for _, yielded := range result.Seq2() {
			err, _ = reflect.TypeAssert[error](yielded)
		}
	}
	return err
}
