package changelog

import (
	"errors"

	"slotkeeper/internal/platform/apperr"
)

// ErrOvertaken is for an edit that was worked out before Write took the lock, from settings that have changed since.
// Storing it would undo that change.
var ErrOvertaken = apperr.Conflict.Errorf("nothing was changed, as somebody else changed it just then; try again")

// maxEditTries is more than the number of people and programs that change one thing at one moment.
const maxEditTries = 10

// RedoIfOvertaken runs edit, which must read what it changes, until it does not fail with ErrOvertaken.
func RedoIfOvertaken[T any](edit func() (T, error)) (T, error) {
	for try := 1; ; try++ {
		result, err := edit()
		if !errors.Is(err, ErrOvertaken) || try == maxEditTries {
			return result, err
		}
	}
}
