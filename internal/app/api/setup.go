package api

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"
	"github.com/go-json-experiment/json"

	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/keyring"
)

func (a *api) setupRoutes() {
	a.sourceRoutes()
	a.feedSetupRoutes()
	a.destinationRoutes()
	a.replayRoutes()
}

// OutlastsClient reports whether a request is to go on when its client hangs up. A change to the set-up
// takes several steps, some at a provider, and a replay can take longer than a proxy waits.
func OutlastsClient(r *http.Request) bool {
	rest, isAPI := strings.CutPrefix(r.URL.Path, base+"/")
	subject, _, _ := strings.Cut(rest, "/")
	isSetup := slices.Contains([]string{"sources", "feeds", "destinations", "replay"}, subject)
	return isAPI && isSetup && r.Method != http.MethodGet
}

// setupRoute is route for the set-up, which is for admins, and whose errors name members rather than flags.
func setupRoute[In, Body any](a *api, op huma.Operation, handle func(context.Context, auth.Actor, *In) (Body, error)) {
	route(a, a.forAdmins(op), func(ctx context.Context, who auth.Actor, in *In) (Body, error) {
		body, err := handle(ctx, who, in)
		return body, inAPITerms(err)
	})
}

// forAdmins refuses all others, also where the service has a part for them, such as a host's own feeds on the page.
func (a *api) forAdmins(op huma.Operation) huma.Operation {
	op.Summary += "; for admins"
	op.Middlewares = append(op.Middlewares, func(ctx huma.Context, next func(huma.Context)) {
		if err := actorOf(ctx.Context()).Need(auth.Admin); err != nil {
			writeProblem(humaecho.UnwrapV4(ctx), a.problem(op.OperationID, err))
			return
		}
		next(ctx)
	})
	return op
}

// members are texts of a body by name. One that is left out is nil.
type members map[string]*string

// refuseBlank keeps a script's empty variable from meaning "keep it" or "make one up".
func refuseBlank(given members) error {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if text := given[name]; text != nil && keyring.Trim(*text) == "" {
			return apperr.Invalid.Errorf("%s is given, but empty", name)
		}
	}
	return nil
}

// textList is a list of strings. One string stands for a list of it, as it does after a flag.
type textList []string

// Schema implements huma.SchemaProvider.
func (textList) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{AnyOf: []*huma.Schema{
		{Type: huma.TypeArray, Items: &huma.Schema{Type: huma.TypeString}},
		{Type: huma.TypeString},
	}}
}

// UnmarshalJSON implements json.Unmarshaler.
func (l *textList) UnmarshalJSON(text []byte) error {
	var single string
	if json.Unmarshal(text, &single) == nil {
		*l = textList{single}
		return nil
	}
	return json.Unmarshal(text, (*[]string)(l))
}
