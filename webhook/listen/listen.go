// Package listen follows a server's event stream from another machine, and posts each event to
// a handler there as a webhook destination would. It needs no database: its state is a few files.
package listen

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"
	"unicode"

	"slotkeeper/booking/changelog"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/netguard"
	"slotkeeper/webhook/outbox"
)

// The wait before another try doubles from firstWait to longestWait. It stays short, as somebody is watching.
const (
	firstWait   = 250 * time.Millisecond
	longestWait = 4 * time.Second
)

// Config is what to follow and where to post it, as typed.
type Config struct {
	Server, Token string
	ForwardTo     string
	// Options choose the events, as they do for a webhook destination.
	Options outbox.Options
	// After is the number of the event to begin after, or "now". Empty means where the last run stopped.
	After string
	// StateDir keeps the secret and the positions.
	StateDir string
}

// Start is what a listener has set out to do.
type Start struct {
	Server    string   `json:"server"`
	ForwardTo string   `json:"forward_to"`
	Secret    string   `json:"secret"`
	After     int64    `json:"after"`
	Events    []string `json:"events"`
}

// Reporter hears what a listener does.
type Reporter interface {
	Started(Start)
	// Attempted is called when the handler takes an event, and when it fails in another way than the time before.
	Attempted(changelog.Event, outbox.Attempt)
	Notice(text string)
}

type listener struct {
	server  *server
	handler *outbox.Forwarder
	file    *positionFile
	report  Reporter
	// at can be ahead of the file, by events that were not asked for.
	at position
	// stuck is the event that the handler has not taken, if there is one.
	stuck stuckEvent
}

// Run forwards events until ctx ends. They go one at a time and in order, each until the handler takes it.
// A server that has been followed before is waited for, unless it refuses the token.
func Run(ctx context.Context, cfg Config, report Reporter) error {
	serverURL, err := parseServer(cfg.Server)
	if err != nil {
		return err
	}
	handlerURL, err := parseHandler(cfg.ForwardTo)
	if err != nil {
		return err
	}
	if cfg.Token == "" || strings.ContainsFunc(cfg.Token, unicode.IsSpace) {
		return apperr.Invalid.Errorf("the token's file should hold an API token, and nothing else")
	}
	handler, err := outbox.NewForwarder(handlerURL, cfg.Options)
	if err != nil {
		return err
	}
	defer handler.Close()

	if err := os.MkdirAll(cfg.StateDir, folderMode); err != nil {
		return fmt.Errorf("make the folder for the secret and the position (--state-dir): %w", err)
	}
	secret, err := loadSecret(cfg.StateDir)
	if err != nil {
		return err
	}
	handler.SignWith(secret)
	file, err := holdPositionFile(cfg.StateDir, serverURL.String(), handlerURL.String())
	if err != nil {
		return err
	}
	defer file.release()

	if serverURL.Scheme == "http" && !netguard.IsLoopback(serverURL.Hostname()) {
		report.Notice("With http://, the token and the guests' details cross the network unencrypted.")
	}
	l := &listener{server: newServer(serverURL, cfg.Token), handler: handler, file: file, report: report}
	defer l.server.client.CloseIdleConnections()
	l.at, err = l.startPosition(ctx, cfg.After)
	if ctx.Err() != nil {
		return nil // being stopped is no failure
	}
	if err != nil {
		return err
	}
	report.Started(Start{
		Server:    serverURL.String(),
		ForwardTo: handlerURL.Redacted(),
		Secret:    secret,
		After:     l.at.Seq,
		Events:    handler.Options().Events,
	})
	return l.follow(ctx)
}

// follow opens the stream again whenever it ends, and whenever the handler has not taken an event.
func (l *listener) follow(ctx context.Context) error {
	wait := firstWait
	toldOf := ""
	for {
		stream, err := l.resume(ctx)
		wasOpen := err == nil
		if wasOpen {
			if toldOf != "" {
				l.report.Notice(fmt.Sprintf("The server is back. Going on after event %d.", l.at.Seq))
			}
			toldOf = ""
			err = eachFrame(stream, func(next frame) error { return l.forward(ctx, next) })
			stream.Close()
			if l.stuck.failures <= 1 {
				wait = firstWait
			}
			// If saving is what ended the stream, it fails here again, and ends the run.
			if err := l.file.save(l.at); err != nil {
				return err
			}
		}
		if ctx.Err() != nil {
			return nil
		}
		if isTokenRefused(err) {
			return l.cannotFollow(err)
		}
		// That a stream has ended is no news: the server drops one that waits long for the handler.
		hasEnded := wasOpen && (isDropped(err) || errors.Is(err, errNotTaken))
		if !hasEnded && err.Error() != toldOf {
			toldOf = err.Error()
			l.report.Notice(fmt.Sprintf("Cannot follow %s: %v. Trying again.", l.server.url, err))
		}
		if sleep(ctx, wait) != nil {
			return nil
		}
		wait = min(2*wait, longestWait)
	}
}

func isTokenRefused(err error) bool {
	return statusOf(err) == http.StatusUnauthorized || statusOf(err) == http.StatusForbidden
}

func isDropped(err error) bool {
	return errors.Is(err, errStreamEnded) || errors.Is(err, io.ErrUnexpectedEOF)
}

func (l *listener) cannotFollow(err error) error {
	hint := "check --url, and that the server runs"
	if isTokenRefused(err) {
		hint = "check --token-file"
	}
	return fmt.Errorf("cannot follow %s (%s): %w", l.server.url, hint, err)
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
