package api

import (
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"
	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/platform/apperr"
)

// maxMetadataFilters bounds the work of one list.
const maxMetadataFilters = 10

// OwnFilters is the part of a query by which a program finds its own users' bookings, and what is new to it.
type OwnFilters struct {
	Appointment string `query:"appointment_id" doc:"An appointment_id, to get a booking and all that replaced it"`
	Email       string `query:"email" doc:"The invitee's whole address"`
	// Metadata only declares the parameter. Huma would cut a key short at a bracket.
	Metadata     map[string]string `query:"metadata,deepObject" doc:"The exact value of each key, as metadata.KEY=VALUE or metadata[KEY]=VALUE"`
	UpdatedSince string            `query:"updated_since" doc:"Changed here at or after this time; UTC unless it has an offset. To poll, give the as_of of the last list"`

	query url.Values
}

// Resolve implements huma.Resolver.
func (o *OwnFilters) Resolve(ctx huma.Context) []error {
	address := ctx.URL()
	o.query = address.Query()
	return nil
}

// addTo refuses an empty id, e-mail or value, with which a program's unset variable would list everybody's bookings.
func (o *OwnFilters) addTo(filter *ledger.Filter) error {
	if o.query.Has("appointment_id") {
		id, err := uuid.Parse(strings.TrimSpace(o.Appointment))
		if err != nil {
			return apperr.Invalid.Errorf("%q is not an appointment_id, which is the id of a booking", o.Appointment)
		}
		filter.Appointment = &id
	}
	filter.Email = parseHost(booking.CleanText(o.Email))
	if o.query.Has("email") && !isWholeAddress(filter.Email) {
		return apperr.Invalid.Errorf("email: %q is not one whole address, such as ann@example.com; "+
			"to search for a part of one, use q", o.Email)
	}
	var err error
	if filter.Metadata, err = parseMetadata(o.query); err != nil {
		return err
	}
	filter.UpdatedSince, err = parseTime("updated_since", o.UpdatedSince)
	// A first poll may have no time yet, or its language's zero time. It needs an as_of all the same.
	if o.query.Has("updated_since") && filter.UpdatedSince.IsZero() {
		filter.UpdatedSince = time.Unix(0, 0)
	}
	return err
}

// isWholeAddress is more lenient than input.IsEmail, since a provider's form may have let a malformed address through.
func isWholeAddress(text string) bool {
	local, domain, _ := strings.Cut(text, "@")
	return local != "" && strings.ContainsFunc(domain, unicode.IsLetter) &&
		!strings.Contains(domain, "@") && !strings.ContainsAny(text, "<>:")
}

func parseMetadata(query url.Values) (map[string]string, error) {
	metadata := map[string]string{}
	for name := range query {
		key, isMetadata := strings.CutPrefix(name, "metadata[")
		if !isMetadata {
			continue
		}
		key = booking.CleanText(strings.TrimSuffix(key, "]"))
		value := booking.CleanText(query.Get(name))
		if key == "" || value == "" {
			return nil, apperr.Invalid.Errorf("metadata.%s needs a key and a value, as in metadata.user_id=42", key)
		}
		if _, isRepeat := metadata[key]; isRepeat {
			return nil, apperr.Invalid.Errorf("metadata.%s is given more than once", key)
		}
		metadata[key] = value
	}
	if len(metadata) > maxMetadataFilters {
		return nil, apperr.Invalid.Errorf("a list can be filtered by at most %d metadata keys", maxMetadataFilters)
	}
	return metadata, nil
}

// bracketMetadata rewrites metadata.KEY as metadata[KEY], which is the only form that OpenAPI can describe.
func bracketMetadata(ctx huma.Context, next func(huma.Context)) {
	address := humaecho.UnwrapV4(ctx).Request().URL
	isMetadata := func(p *huma.Param) bool { return p.Name == "metadata" }
	query, err := url.ParseQuery(address.RawQuery)
	// refuseLostValues, which comes next, reports a query that cannot be read.
	if err == nil && slices.ContainsFunc(ctx.Operation().Parameters, isMetadata) {
		rewritten := url.Values{}
		for name, values := range query {
			if key, hasDot := strings.CutPrefix(name, "metadata."); hasDot {
				name = "metadata[" + key + "]"
			}
			rewritten[name] = append(rewritten[name], values...)
		}
		address.RawQuery = rewritten.Encode()
	}
	next(ctx)
}
