package cases

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"slotkeeper/internal/app/demo/bodies"
)

func TestMovesKeepTheFirstBookingsID(t *testing.T) {
	r := serve(t)
	r.eachProvider(t, "moved twice", func(w *world, p sender) story {
		a := w.booking("a", "09:00", "10:00")
		b := w.moved(a, "b", "11:00", "12:00")
		c := w.moved(b, "c", "13:00", "14:00")
		return story{[]delivery{p.created(a), p.created(b), p.created(c)}, func() {
			for _, each := range []bodies.Booking{a, b, c} {
				assert.Equal(w.t, w.get(a).ID, w.get(each).AppointmentID, each.ID)
			}
		}}
	})
}
