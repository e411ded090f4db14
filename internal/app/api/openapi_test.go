package api_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/testkit/apptest"
	"slotkeeper/webhook/outbox"
)

// description is the served OpenAPI file, with an independent validator of its schemas.
type description struct {
	t        *testing.T
	text     string
	compiler *jsonschema.Compiler
}

// readDescription closes the objects of answers, so that a member that is not described is a fault too.
func readDescription(f *fixture) description {
	text := ask(f.t, http.MethodGet, f.URL+"/api/openapi.json").text(f.t)
	spec := parse[map[string]any](f.t, text)
	for _, schema := range spec["components"].(map[string]any)["schemas"].(map[string]any) {
		if object := schema.(map[string]any); object["properties"] != nil {
			object["additionalProperties"] = false
		}
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	require.NoError(f.t, compiler.AddResource("openapi.json", spec))
	return description{t: f.t, text: text, compiler: compiler}
}

// check says how a JSON value departs from the schema that ref names.
func (d description) check(ref string, value any) error {
	schema, err := d.compiler.Compile("openapi.json" + ref)
	require.NoError(d.t, err)
	return schema.Validate(value)
}

type schema struct {
	Ref      string `json:"$ref"`
	Required []string
}

func TestAnswersMatchTheDescription(t *testing.T) {
	f := newFixture(t, apptest.WithSenders)
	f.call(auth.Admin, "POST /feeds", `{"name": "desk"}`).created(t)
	f.addWebhook("crm", http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}), outbox.Options{})
	ann := f.book("ann", lee, ten)
	f.book("bob", lee, ten)
	f.cancel(f.book("cy", kim, ten))
	f.call(auth.Admin, "POST /rooms", `{"name": "Gym", "services": ["Visit"], "gap_minutes": 5}`).created(t)
	f.call(auth.Admin, "POST /time-off", `{"room": "Gym", "starts_at": "2130-03-04", "ends_at": "2130-03-05"}`).created(t)
	decode[any](t, f.call(auth.Admin, "PATCH /hosts/1", `{"hours": "9-5", "timezone": "Asia/Tokyo", "gap_minutes": 5}`))
	type operation struct {
		Responses map[string]struct {
			Content map[string]struct{ Schema schema }
		}
	}
	served := readDescription(f)
	spec := parse[struct {
		Paths      map[string]map[string]operation
		Components struct{ Schemas map[string]schema }
	}](t, served.text)

	paths := []string{
		"/bookings", "/bookings/{id}", "/hosts", "/deliveries", "/status", "/events", "/sync", "/audit",
		"/business", "/services", "/rooms", "/time-off", "/availability", "/sources", "/feeds", "/destinations",
	}
	for _, path := range paths {
		responses := spec.Paths["/api/v1"+path]["get"].Responses
		described := responses["200"].Content["application/json"].Schema
		require.NotEmpty(t, described.Ref, path)
		target := strings.Replace(path, "/bookings/{id}", pathOf(ann), 1)
		target = strings.Replace(target, "/availability", "/availability?minutes=30", 1)
		body := decode[any](t, f.as(auth.Admin, http.MethodGet, target))
		assert.NoError(t, served.check(described.Ref, body), path)
		assert.Contains(t, responses["default"].Content, "application/problem+json")
	}

	// The second booking is refused, with obstacles and suggestions.
	for _, c := range []struct{ path, status, body string }{
		{"/bookings", "201", visit("Dee", "2130-03-06 01:00", "2130-03-06 02:00")},
		{"/bookings", "default", visit("Eve", "2130-03-06 01:00", "2130-03-06 02:00")},
		{"/time-off", "201", `{"host": 1, "starts_at": "2130-03-06", "ends_at": "2130-03-07"}`},
		{"/rooms", "201", `{"name": "Van"}`},
		{"/sources", "201", `{"name": "shop", "provider": "calcom"}`},
		{"/feeds", "201", `{"name": "van", "room": "Van"}`},
	} {
		got := f.call(auth.Admin, "POST "+c.path, c.body)
		content := spec.Paths["/api/v1"+c.path]["post"].Responses[c.status].Content
		described := content[got.header.Get("Content-Type")].Schema
		require.NotEmpty(t, described.Ref, "%s answered %d", c.path, got.status)
		assert.NoError(t, served.check(described.Ref, parse[any](t, got.text(t))), c.path)
	}
	const replayed = "#/paths/~1api~1v1~1replay/post/responses/200/content/application~1json/schema"
	for _, body := range []string{`{"since": "1h"}`, `{"since": "1h", "destination": "crm"}`} {
		assert.NoError(t, served.check(replayed, parse[any](t, f.admin("POST /replay", body))), body)
	}
	assert.ElementsMatch(t, []string{"host", "starts_at", "ends_at", "invitee"},
		spec.Components.Schemas["NewBookingBody"].Required)
	assert.Equal(t, []string{"name"}, spec.Components.Schemas["InviteeBody"].Required)
}

func TestEveryBodyRefusesAnUnknownMember(t *testing.T) {
	f := newFixture(t)
	spec := decode[struct {
		Paths map[string]map[string]struct{ RequestBody json.RawMessage }
	}](t, ask(t, http.MethodGet, f.URL+"/api/openapi.json"))

	tried := 0
	for path, operations := range spec.Paths {
		for method, operation := range operations {
			if operation.RequestBody == nil {
				continue
			}
			route := strings.ToUpper(method) + " " + strings.NewReplacer("/api/v1", "", "{", "", "}", "").Replace(path)
			detail := f.call(auth.Admin, route, `{"forse": true}`).problem(t, http.StatusBadRequest)
			assert.Contains(t, detail, "body.forse: unexpected", route)
			tried++
		}
	}
	assert.NotZero(t, tried)
}
