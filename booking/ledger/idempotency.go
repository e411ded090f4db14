package ledger

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/booking/changelog"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/pg"
)

// KeyLife is how long an idempotency key is remembered at least.
const KeyLife = 30 * 24 * time.Hour

// orderKey holds the digests of a request's idempotency key, and of the whole request.
type orderKey struct {
	id      [sha256.Size]byte
	request [sha256.Size]byte
}

func (k orderKey) isSet() bool { return k != orderKey{} }

// keyFor returns a cleaned request's key. Each actor's keys are their own.
func (b NewBooking) keyFor(actor string) (orderKey, error) {
	if b.IdempotencyKey == "" {
		return orderKey{}, nil
	}
	text, err := json.Marshal(b, json.Deterministic(true))
	if err != nil {
		return orderKey{}, apperr.Invalid.Errorf("the request is not valid text: %w", err)
	}
	return orderKey{id: sha256.Sum256([]byte(actor + "\n" + b.IdempotencyKey)), request: sha256.Sum256(text)}, nil
}

// FirstAnswer returns the booking that an earlier request with the same key made, or else the zero value.
func (l *Ledger) FirstAnswer(ctx context.Context, asked NewBooking, actor string) (Booked, error) {
	o, err := newOrder(asked, actor)
	if err != nil {
		return Booked{}, err
	}
	if err := answerRepeats(ctx, l.db, []*order{o}); err != nil {
		return Booked{}, err
	}
	if o.answer == nil {
		return Booked{}, o.refusal
	}
	return *o.answer, nil
}

// usedKey is a row of idempotency_keys.
type usedKey struct {
	Key     []byte
	Request []byte
	Booking uuid.UUID
	// Answer is nil once it has been erased.
	Answer []byte
}

// answerRepeats gives each order whose key has been used the first answer, or refuses it if it asks for something else.
func answerRepeats(ctx context.Context, q pg.Batcher, orders []*order) error {
	var keys [][]byte
	for _, o := range orders {
		if o.key.isSet() {
			keys = append(keys, o.key.id[:])
		}
	}
	if len(keys) == 0 {
		return nil
	}
	found, err := pg.Select[usedKey](ctx, q,
		`SELECT key, request, booking_id, answer FROM idempotency_keys WHERE key = ANY($1)`, keys)
	if err != nil {
		return fmt.Errorf("look for the idempotency keys: %w", err)
	}
	for _, o := range orders {
		index := slices.IndexFunc(found, func(used usedKey) bool { return bytes.Equal(used.Key, o.key.id[:]) })
		if index < 0 {
			continue
		}
		used := found[index]
		if !bytes.Equal(used.Request, o.key.request[:]) {
			o.refusal = apperr.Unprocessable.Errorf(
				"this idempotency key has been used for another request, which made the booking %s", used.Booking)
			continue
		}
		first, err := used.firstAnswer(ctx, q)
		if err != nil {
			return err
		}
		o.answer = &Booked{Booking: first, IsRepeat: true}
	}
	return nil
}

func (used usedKey) firstAnswer(ctx context.Context, q pg.Batcher) (booking.Booking, error) {
	if used.Answer == nil {
		return readBooking(ctx, q, used.Booking)
	}
	var first booking.Booking
	if err := json.Unmarshal(used.Answer, &first); err != nil {
		return first, fmt.Errorf("read the first answer about booking %s: %w", used.Booking, err)
	}
	return first, nil
}

// rememberAnswers stores the answers in the transaction that books, and forgets the keys that are too old.
func rememberAnswers(ctx context.Context, tx *changelog.Tx, orders []*order) error {
	var keys, requests [][]byte
	var bookings []uuid.UUID
	var answers []string
	for _, o := range orders {
		if !o.key.isSet() {
			continue
		}
		text, err := json.Marshal(o.answer.Booking)
		if err != nil {
			return fmt.Errorf("encode the answer about booking %s: %w", o.answer.ID, err)
		}
		keys = append(keys, o.key.id[:])
		requests = append(requests, o.key.request[:])
		bookings = append(bookings, o.answer.ID)
		answers = append(answers, string(text))
	}
	if len(keys) == 0 {
		return nil
	}
	_, err := tx.Exec(ctx, `
		WITH expired AS (DELETE FROM idempotency_keys WHERE at < $6)
		INSERT INTO idempotency_keys (key, request, booking_id, answer, at)
		SELECT *, $5::timestamptz FROM unnest($1::bytea[], $2::bytea[], $3::uuid[], $4::text[])`,
		keys, requests, bookings, answers, tx.Now, tx.Now.Add(-KeyLife))
	if err != nil {
		return fmt.Errorf("store the idempotency keys: %w", err)
	}
	return nil
}

// forgetAnswers drops the stored answers about bookings from which somebody has been erased.
func forgetAnswers(ctx context.Context, tx *changelog.Tx, bookings []uuid.UUID) error {
	_, err := tx.Exec(ctx, `UPDATE idempotency_keys SET answer = NULL WHERE booking_id = ANY($1)`, bookings)
	if err != nil {
		return fmt.Errorf("erase the stored answers: %w", err)
	}
	return nil
}
