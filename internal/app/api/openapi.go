package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"
)

// humaConfig leaves out huma's own pages, which load scripts from elsewhere.
func humaConfig() huma.Config {
	return huma.Config{
		OpenAPI: &huma.OpenAPI{
			Info: &huma.Info{
				Title:   "Slotkeeper",
				Version: "1",
				Description: "Bookings from every source as one ledger. A reader token can read; " +
					"a preview, or a change to a booking or to time off, needs the staff or admin role; " +
					"any other change, the set-up and the audit log need the admin role. " +
					"A host token gets only what is its host's.",
			},
			Components: &huma.Components{
				SecuritySchemes: map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}},
			},
			Security: []map[string][]string{{"token": {}}},
		},
		Formats: map[string]huma.Format{"application/json": jsonFormat, "json": jsonFormat},
		// A mistyped filter would otherwise list everything.
		RejectUnknownQueryParameters: true,
	}
}

// serveDescription serves the OpenAPI description, which it encodes when first asked.
func serveDescription(spec *huma.OpenAPI) echo.HandlerFunc {
	describeEvents(spec)
	refineAnswers(spec.Components.Schemas)
	refineParameters(spec)
	encoded := sync.OnceValues(func() ([]byte, error) { return json.Marshal(spec) })
	return func(c echo.Context) error {
		text, err := encoded()
		if err != nil {
			return fmt.Errorf("encode the API's description: %w", err)
		}
		return c.JSONBlob(http.StatusOK, text)
	}
}
