package calendars

import (
	"net/http"
	"net/http/httptest"
	"strconv"
)

// Fault answers one call in place of the stand-in, usually badly.
type Fault func(exchange)

// exchange is a call that has not been answered yet.
type exchange struct {
	server *Server
	w      http.ResponseWriter
	r      *http.Request
}

// Matches for Spoil and Calls that mean the same at both services.
const (
	// Creation is a call that makes an event.
	Creation = "POST /api/"
	// Removal is a call that deletes one.
	Removal = "DELETE /api/"
	// Reading is a call that gets one event or a page of them.
	Reading = "GET /api/"
	// AnyAPICall is any call but those that sign in.
	AnyAPICall = " /api/"
	// SignIn is a call to the token endpoint.
	SignIn = "POST /login/"
)

// Pass answers as usual, so that a later call can be spoiled.
func Pass(call exchange) { call.server.answer(call.w, call.r) }

// Drop breaks the connection and does nothing. Go's client may then repeat a GET by itself.
func Drop(exchange) { panic(http.ErrAbortHandler) }

// LoseReply does what the call asks, and then breaks the connection.
func LoseReply(call exchange) {
	call.usualReply()
	Drop(call)
}

// FailAfterwards does what the call asks, and then answers 504 as a gateway would.
func FailAfterwards(call exchange) {
	call.usualReply()
	Status(http.StatusGatewayTimeout)(call)
}

// CutOff does what the call asks, and breaks the connection halfway through the reply.
func CutOff(call exchange) {
	body := call.usualReply().Body.Bytes()
	call.w.Header().Set("Content-Length", strconv.Itoa(len(body)+1))
	_, _ = call.w.Write(body[:len(body)/2])
}

// ThrottleForms is how many forms of Throttle each service has.
const ThrottleForms = 4

// Throttle refuses the call as one too many. Google's forms are 403 and 429, each with either of its two reasons.
// Graph's are 429 with a Retry-After of 1, of 2.128 and of nothing, and a 503 that names MailboxConcurrency.
func Throttle(form int) Fault {
	return func(call exchange) { call.server.dialect.throttle(call.w, form%ThrottleForms) }
}

// Status refuses the call with no particular reason.
func Status(status int) Fault { return Refuse(status, "unknownError") }

// Refuse refuses the call in the form of the calendar API, with Google's reason or Graph's code.
func Refuse(status int, code string) Fault {
	return func(call exchange) { call.server.dialect.refuse(call.w, status, code, http.StatusText(status)) }
}

// Handle answers with a handler of the test's own.
func Handle(handler http.HandlerFunc) Fault {
	return func(call exchange) { handler(call.w, call.r) }
}

// Body answers with a status and a body of the test's own, which is labeled as JSON.
func Body(status int, body string) Fault {
	return func(call exchange) {
		call.w.Header().Set("Content-Type", "application/json")
		call.w.WriteHeader(status)
		_, _ = call.w.Write([]byte(body))
	}
}

// Hold does what the call asks and signals on done, but sends the reply only when release closes.
// A test can kill the caller in between.
func Hold(done chan<- struct{}, release <-chan struct{}) Fault {
	return func(call exchange) {
		usual := call.usualReply()
		select {
		case done <- struct{}{}:
		case <-call.r.Context().Done():
		}
		select {
		case <-release:
			Body(usual.Code, usual.Body.String())(call)
		case <-call.r.Context().Done():
		}
	}
}

// Then runs fn, which may use the server and its calendars, and then answers as usual.
func Then(fn func()) Fault {
	return func(call exchange) {
		fn()
		Pass(call)
	}
}

// usualReply does what the call asks, and returns the reply without sending it.
func (call exchange) usualReply() *httptest.ResponseRecorder {
	recorder := httptest.NewRecorder()
	call.server.answer(recorder, call.r)
	return recorder
}
