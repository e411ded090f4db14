package cli

import (
	"fmt"
	"strings"

	"slotkeeper/internal/app/service"
)

type confirmFlags struct {
	ConfirmWhenFree   []string `env:"-" sep:"none" xor:"confirm" placeholder:"SERVICE" help:"Confirm the Cal.com requests for this service as soon as their time is free. Repeat the flag to give the whole list."`
	NoConfirmWhenFree bool     `env:"-" xor:"confirm" help:"Leave every request to staff again."`
}

func (f *confirmFlags) isGiven() bool { return f.ConfirmWhenFree != nil || f.NoConfirmWhenFree }

func describeConfirming(s service.Source) string {
	if len(s.ConfirmWhenFree) == 0 {
		return "Its requests wait for staff."
	}
	return fmt.Sprintf("Requests for %s are confirmed when their time is free, also those that wait now.",
		strings.Join(s.ConfirmWhenFree, ", "))
}
