package listen

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
	"github.com/google/uuid"

	"slotkeeper/booking/changelog"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/keyring"
	"slotkeeper/webhook/signature"
)

// Only its owner may read the state, since the secret lets anybody forge an event.
const (
	folderMode = 0o700
	fileMode   = 0o600
)

// position is the last event of the change log that has been dealt with.
type position struct {
	Seq int64 `json:"seq"`
	// ID tells that event from another with its number, as after a restore. It is zero if the event was not seen.
	ID uuid.UUID `json:"id,omitzero"`
	// Time is from when events are still owed, if the number turns out to mean nothing to the server.
	Time time.Time `json:"time,omitzero"`
	// Frame is the id of the stream's last frame, which also says how far the timed events have come.
	Frame string `json:"frame,omitempty"`
}

func positionOf(event changelog.Event) position {
	return position{Seq: event.Seq, ID: event.ID, Time: event.Timestamp}
}

// past returns the position after a frame. A timed event has no number, and so moves only the frame.
func (p position) past(done frame) position {
	if done.event.Origin != changelog.Clock {
		p = positionOf(done.event)
	}
	p.Frame = done.id
	return p
}

// loadSecret returns the folder's signing secret, and makes one the first time. All
// listeners share it, so that a handler keeps its secret when a port or the server changes.
func loadSecret(dir string) (string, error) {
	path := filepath.Join(dir, "secret")
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return "", fmt.Errorf("lock the secret: %w", err)
	}
	defer func() { _ = lock.Close() }() // the lock ends with the process at the latest

	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		text = []byte(signature.Standard.NewSecret() + "\n")
		err = renameio.WriteFile(path, text, fileMode)
	}
	if err != nil {
		return "", fmt.Errorf("keep the secret: %w", err)
	}
	secret := keyring.Trim(string(text))
	if err := signature.Standard.CheckSecret(secret); err != nil {
		return "", apperr.Invalid.Errorf("%s is damaged (%v): delete it to get a new secret", path, err)
	}
	return secret, nil
}

// positionFile keeps the position of one pair of a server and a handler. One listener holds it at a time.
type positionFile struct {
	path string
	lock *flock.Flock
}

// holdPositionFile names the file by a digest, as a URL can hold a password.
func holdPositionFile(dir, serverURL, handlerURL string) (*positionFile, error) {
	digest := sha256.Sum256([]byte(serverURL + " " + handlerURL))
	name := filepath.Join(dir, fmt.Sprintf("%x", digest[:8]))
	lock := flock.New(name + ".lock")
	isHeld, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock the position: %w", err)
	}
	if !isHeld {
		return nil, apperr.Conflict.Errorf("another `slotkeeper listen` forwards this server's events to this URL " +
			"already, and each would arrive twice: stop that one, or forward to another URL")
	}
	return &positionFile{path: name + ".json", lock: lock}, nil
}

func (f *positionFile) release() { _ = f.lock.Close() } // the lock ends with the process at the latest

// load reports false if no position has been saved yet.
func (f *positionFile) load() (position, bool, error) {
	text, err := os.ReadFile(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return position{}, false, nil
	}
	if err != nil {
		return position{}, false, fmt.Errorf("read the position: %w", err)
	}
	var saved position
	if err := json.Unmarshal(text, &saved); err != nil {
		return position{}, false, apperr.Invalid.Errorf(
			"%s is damaged (%v): say where to go on, with --after SEQ or --after now", f.path, err)
	}
	return saved, true, nil
}

func (f *positionFile) save(at position) error {
	text, err := json.Marshal(at)
	if err != nil {
		return fmt.Errorf("encode the position: %w", err)
	}
	if err := renameio.WriteFile(f.path, text, fileMode); err != nil {
		return fmt.Errorf("save the position: %w", err)
	}
	return nil
}
