package api

import (
	"reflect"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"slotkeeper/booking"
	"slotkeeper/booking/report"
	"slotkeeper/internal/app/auth"
	"slotkeeper/provider"
)

const schemaPrefix = "#/components/schemas/"

func words[T ~string](all ...T) []any {
	values := make([]any, len(all))
	for i, word := range all {
		values[i] = string(word)
	}
	return values
}

// answerWords has the values of the types that are a closed set of words, wherever an answer has one.
// The kinds of alert, of history entry and of audited subject grow with the product, and stay strings.
var answerWords = map[reflect.Type][]any{
	reflect.TypeFor[booking.Status]():       words(booking.Statuses...),
	reflect.TypeFor[booking.Outcome]():      words(booking.Outcomes...),
	reflect.TypeFor[booking.DecisionKind](): words(booking.DecisionKinds...),
	reflect.TypeFor[provider.Action]():      words(provider.Actions...),
	reflect.TypeFor[booking.State]():        words(booking.Pending, booking.Confirmed, booking.Canceled),
	reflect.TypeFor[booking.CancelKind](): words(
		booking.KindCanceled, booking.KindRescheduled, booking.KindRejected, booking.KindReleased),
	reflect.TypeFor[booking.LocationKind](): words(
		booking.LocationAddress, booking.LocationPhone, booking.LocationOnline, booking.LocationOther, ""),
	reflect.TypeFor[auth.ActorKind](): words(
		auth.KindUser, auth.KindToken, auth.KindCommandLine, auth.KindVisitor, auth.KindAutomatic),
}

// refineAnswers says of answers what huma does not, such as that an object may gain members. The types of
// requests, whose names end in Body, stay as they are: huma checks requests against them, and a mistyped
// member must not be ignored.
func refineAnswers(schemas huma.Registry) {
	for name, schema := range schemas.Map() {
		goType := schemas.TypeFromRef(schemaPrefix + name)
		if goType == nil || strings.HasSuffix(name, "Body") {
			continue
		}
		schema.AdditionalProperties = nil
		for _, field := range reflect.VisibleFields(goType) {
			member, options, _ := strings.Cut(field.Tag.Get("json"), ",")
			if property := schema.Properties[member]; property != nil {
				schema.Properties[member] = refineMember(property, field.Type, strings.Contains(options, "omit"))
			}
		}
	}
}

// refineMember gives a member its words, and says whether it can be null. One that is left out when empty cannot.
func refineMember(member *huma.Schema, goType reflect.Type, isOmitted bool) *huma.Schema {
	isPointer := goType.Kind() == reflect.Pointer
	if isPointer {
		goType = goType.Elem()
	}
	if member.Enum == nil {
		member.Enum = answerWords[goType]
	}
	switch {
	case isOmitted:
		member.Nullable = false
	case isPointer && member.Ref != "":
		return &huma.Schema{AnyOf: []*huma.Schema{member, {Type: "null"}}}
	case isPointer:
		member.Nullable = true
		if member.Enum != nil && !slices.Contains(member.Enum, nil) {
			member.Enum = slices.Concat(member.Enum, []any{nil})
		}
	}
	return member
}

// parameterTypes has, by operation and name, the parameters that a handler takes as text,
// so as to read them as people type them. A program is better served by the exact type.
var parameterTypes = map[string]*huma.Schema{
	"list-bookings status":    {Type: huma.TypeArray, Items: oneWordOf(booking.Statuses)},
	"list-bookings no_show":   {Type: huma.TypeBoolean},
	"list-deliveries outcome": oneWordOf(booking.Outcomes),
	"list-events after":       {Type: huma.TypeInteger, Format: "int64"},
	"preview-deed deed":       oneWordOf(provider.Actions),
	"get-summary by":          oneWordOf(report.Groupings),
}

func oneWordOf[T ~string](all []T) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Enum: words(all...)}
}

// refineParameters replaces schemas rather than changing them, since huma checks requests against those that it made.
func refineParameters(spec *huma.OpenAPI) {
	for _, path := range spec.Paths {
		if path.Get == nil {
			continue
		}
		for _, parameter := range path.Get.Parameters {
			exact := *parameter.Schema
			if listed, isListed := parameterTypes[path.Get.OperationID+" "+parameter.Name]; isListed {
				exact = *listed
			}
			exact.Nullable = false // a query has no null
			parameter.Schema = &exact
		}
	}
}
