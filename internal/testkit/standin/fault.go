package standin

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

// Pass answers as usual, so that a later call can be spoiled.
func Pass(call exchange) { call.server.answer(call.w, call.r) }

// Throttle answers 429 in the provider's own form.
func Throttle(call exchange) { call.server.dialect.throttle(call.w) }

// CutOff breaks the connection halfway through the reply.
func CutOff(call exchange) {
	body := call.usualReply().Body.Bytes()
	call.w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	_, _ = call.w.Write(body[:len(body)/2])
}

// Status refuses the call.
func Status(status int) Fault {
	return func(call exchange) { call.server.dialect.refuse(call.w, status, http.StatusText(status)) }
}

// Body answers 200 with a body of the test's own.
func Body(body string) Fault {
	return func(call exchange) { _, _ = call.w.Write([]byte(body)) }
}

// Delay makes the reply at once and signals on made, but sends it only when release closes.
func Delay(made chan<- struct{}, release <-chan struct{}) Fault {
	return func(call exchange) {
		usual := call.usualReply()
		made <- struct{}{}
		select {
		case <-release:
			call.w.WriteHeader(usual.Code)
			_, _ = usual.Body.WriteTo(call.w)
		case <-call.r.Context().Done():
		}
	}
}

// Then runs fn while no other call is being answered, and then answers as usual.
func Then(fn func()) Fault {
	return func(call exchange) {
		call.server.Edit(fn)
		Pass(call)
	}
}

// usualReply does what the call asks, and returns the reply without sending it.
func (call exchange) usualReply() *httptest.ResponseRecorder {
	recorder := httptest.NewRecorder()
	call.server.answer(recorder, call.r)
	return recorder
}
