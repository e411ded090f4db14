package api

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"slotkeeper/booking/changelog"
)

// eventType describes one type of event. Its example has the type's name.
type eventType struct {
	summary string
	example changelog.Event
	// data is the Go type of its data.
	data reflect.Type
	// isUnlisted says that the change log does not have it, so that GET /events never gives it.
	isUnlisted bool
}

// describeEvents gives each type of event a schema and an entry under webhooks. It makes Event the union of
// those that the change log has, and OutgoingEvent that of all, so that a client can tell data by type.
func describeEvents(spec *huma.OpenAPI) {
	schemas := spec.Components.Schemas
	envelope := schemas.Schema(reflect.TypeFor[changelog.Event](), false, "")
	listed := newUnion("An event of the change log. Later versions may add types")
	outgoing := newUnion("The body of an outgoing webhook. Later versions may add types")
	spec.Webhooks = map[string]*huma.PathItem{}
	for _, event := range eventTypes() {
		name := event.schemaName()
		schemas.Map()[name] = event.schema(envelope, schemas)
		spec.Webhooks[event.example.Type] = &huma.PathItem{Post: event.webhook()}
		addToUnion(outgoing, event)
		if !event.isUnlisted {
			addToUnion(listed, event)
		}
	}
	schemas.Map()["Event"] = listed
	schemas.Map()["OutgoingEvent"] = outgoing
	// Huma leaves out a schema that nothing refers to.
	spec.Extensions = map[string]any{"x-outgoing-event": &huma.Schema{Ref: schemaPrefix + "OutgoingEvent"}}
}

func newUnion(description string) *huma.Schema {
	return &huma.Schema{
		Description:   description,
		Discriminator: &huma.Discriminator{PropertyName: "type", Mapping: map[string]string{}},
	}
}

func addToUnion(union *huma.Schema, event eventType) {
	ref := schemaPrefix + event.schemaName()
	union.OneOf = append(union.OneOf, &huma.Schema{Ref: ref})
	union.Discriminator.Mapping[event.example.Type] = ref
}

// schemaName is BookingCreatedEvent for booking.created.
func (e eventType) schemaName() string {
	name := ""
	for word := range strings.SplitSeq(e.example.Type, ".") {
		name += strings.ToUpper(word[:1]) + word[1:]
	}
	return name + "Event"
}

// envelopeDocs says what the members that all events have mean.
var envelopeDocs = map[string]string{
	"id":        "The same at every attempt: drop repeats by it",
	"seq":       "Its number in the change log, or 0 if it is not from there",
	"timestamp": "When it happened, or was due",
	"origin":    "What caused it",
}

// schema narrows the schema that all events share to this type.
func (e eventType) schema(envelope *huma.Schema, schemas huma.Registry) *huma.Schema {
	members := maps.Clone(envelope.Properties)
	for name, description := range envelopeDocs {
		members[name].Description = description
	}
	members["before"].Description = "The lead time at which it was due, such as 24h"
	if e.example.Before == "" {
		delete(members, "before")
	}
	members["type"] = &huma.Schema{Type: huma.TypeString, Enum: words(e.example.Type)}
	members["data"] = schemas.Schema(e.data, true, "")
	return &huma.Schema{
		Type:        huma.TypeObject,
		Description: e.summary,
		Properties:  members,
		Required:    slices.Sorted(maps.Keys(members)),
	}
}

// webhook describes the request that a destination gets.
func (e eventType) webhook() *huma.Operation {
	body := &huma.MediaType{Schema: &huma.Schema{Ref: schemaPrefix + e.schemaName()}, Example: e.example}
	return &huma.Operation{
		OperationID: "on-" + strings.ReplaceAll(e.example.Type, ".", "-"),
		Summary:     e.summary,
		Description: "Signed as Standard Webhooks specifies, and sent at least once.",
		Security:    []map[string][]string{}, // it carries no API token
		Parameters: []*huma.Param{
			webhookHeader("webhook-id", "The event's id", e.example.ID.String()),
			webhookHeader("webhook-timestamp", "When this attempt was signed, in seconds since 1970", "1803132131"),
			webhookHeader("webhook-signature",
				"`v1,` and the HMAC-SHA256 of `ID.TIMESTAMP.BODY` in base64. "+
					"For a day after a new secret there are several, with spaces between",
				"v1,Q2bq0cGk1m7Zr8yVxT4uHn5eLw9sJd3aPf6iKo0RtYc="),
		},
		RequestBody: &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{"application/json": body}},
		Responses: map[string]*huma.Response{
			"2XX":     {Description: "The event is taken, if this comes within 10 seconds"},
			"410":     {Description: "The destination is switched off"},
			"default": {Description: "The event is sent again, for three days"},
		},
	}
}

func webhookHeader(name, description, example string) *huma.Param {
	return &huma.Param{
		Name:        name,
		In:          "header",
		Description: description,
		Required:    true,
		Schema:      &huma.Schema{Type: huma.TypeString},
		Example:     example,
	}
}
