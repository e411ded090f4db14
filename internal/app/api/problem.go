package api

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"slotkeeper/booking/availability"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/pg"
	"slotkeeper/provider/reconcile"
)

// Problem is an error as RFC 9457 has it.
type Problem struct {
	Type        string                  `json:"type" doc:"Always about:blank: the status is the kind of problem"`
	Title       string                  `json:"title"`
	Status      int                     `json:"status"`
	Detail      string                  `json:"detail" doc:"The cause and, where there is one, the cure"`
	Obstacles   []availability.Obstacle `json:"obstacles,omitempty" doc:"What is in the way, if a time is taken"`
	Suggestions []availability.FreeTime `json:"suggestions,omitzero" doc:"Up to three free times, if a time is taken"`
	MovedTo     *uuid.UUID              `json:"moved_to,omitempty" doc:"The id of the booking that replaced the one asked about"`
}

const problemType = "application/problem+json"

func newProblem(status int, detail string) *Problem {
	return &Problem{Type: "about:blank", Title: http.StatusText(status), Status: status, Detail: detail}
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus implements huma.StatusError.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType implements huma.ContentTypeFilter.
func (*Problem) ContentType(string) string { return problemType }

// GetHeaders implements huma.HeadersError.
func (p *Problem) GetHeaders() http.Header {
	header := http.Header{}
	switch p.Status {
	case http.StatusUnauthorized:
		header.Set(echo.HeaderWWWAuthenticate, "Bearer")
	case http.StatusServiceUnavailable, http.StatusTooManyRequests:
		header.Set(echo.HeaderRetryAfter, "5")
	}
	return header
}

// What huma refuses by itself gets the same status and shape as what the services refuse.
func init() {
	huma.NewError = func(status int, detail string, causes ...error) huma.StatusError {
		if status == http.StatusUnprocessableEntity {
			status = http.StatusBadRequest
		}
		if errors.Join(causes...) != nil && status < http.StatusInternalServerError {
			detail = describeCauses(causes)
		}
		return newProblem(status, detail)
	}
}

// maxCauses is how many of a request's mistakes a problem names.
const maxCauses = 10

// describeCauses says where each mistake is. It leaves out the value that huma quotes, which can be the whole body.
func describeCauses(causes []error) string {
	var texts []string
	for _, cause := range causes[:min(len(causes), maxCauses)] {
		if detail, ok := errors.AsType[*huma.ErrorDetail](cause); ok {
			texts = append(texts, detail.Location+": "+detail.Message)
		} else if cause != nil {
			texts = append(texts, cause.Error())
		}
	}
	return strings.Join(texts, "; ")
}

// problem is what a client may read of err. What it may not is logged.
func (a *api) problem(operation string, err error) *Problem {
	err = pg.Explain(err)
	if apperr.KindOf(err) == apperr.Internal {
		a.app.Log().Error("cannot answer a request", "operation", operation, "error", err)
	}
	p := newProblem(apperr.KindOf(err).Status(), apperr.Message(err))
	if taken, ok := errors.AsType[*ledger.TakenError](err); ok {
		p.Suggestions = taken.Suggestions
		p.Obstacles = taken.Obstacles
	}
	if moved, ok := errors.AsType[*reconcile.MovedError](err); ok {
		p.MovedTo = &moved.To
	}
	return p
}

func writeProblem(c echo.Context, p *Problem) {
	header := c.Response().Header()
	maps.Copy(header, p.GetHeaders())
	header.Set(echo.HeaderContentType, problemType)
	_ = c.JSON(p.Status, p) // It fails only if the client has gone.
}

// routingProblems answers for an unknown path or method below /api/.
func routingProblems(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		err := next(c)
		refusal, ok := errors.AsType[*echo.HTTPError](err)
		req := c.Request()
		if !ok {
			return err
		}
		detail := fmt.Sprintf("there is no route %s %s; /api/openapi.json lists them all", req.Method, req.URL.Path)
		writeProblem(c, newProblem(refusal.Code, detail))
		return nil
	}
}
