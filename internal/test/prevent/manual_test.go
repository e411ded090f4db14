//go:build long

package prevent_test

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"slotkeeper/calendar/protect"
	"slotkeeper/internal/testkit/calendars"
	"slotkeeper/internal/testkit/harness"
	"slotkeeper/internal/testkit/standin"
)

// pageCommands returns the words of each command in the shell blocks of a page of the manual.
func pageCommands(t *testing.T, path string) [][]string {
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	var commands [][]string
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		reader := csv.NewReader(strings.NewReader(block[1]))
		reader.Comma = ' '
		reader.FieldsPerRecord = -1
		lines, err := reader.ReadAll()
		require.NoError(t, err)
		commands = append(commands, lines...)
	}
	return commands
}

func TestThePageForClinicsEndsProtected(t *testing.T) {
	t.Parallel()
	const lee = 1 // host 0 owns the sources' tokens
	c := &clinic{
		t:        t,
		Instance: harness.New(t, ""),
		calendly: standin.Calendly(t),
		calcom:   standin.Calcom(t),
		acuity:   standin.Acuity(t),
		google:   calendars.Google(t),
	}
	for host := range lee + 1 {
		c.calendars = append(c.calendars, c.google.AddCalendar(emailOf(host)))
		for i, api := range c.providers() {
			api.Edit(func() { api.HostCount = lee + 1 })
			lastWeek := time.Now().Add(-7*day + time.Duration(i)*time.Hour)
			api.Book(standin.Meeting{Host: host, Start: lastWeek}, "Early Bird")
			api.Take()
		}
	}
	c.calendly.Edit(func() { c.calendly.Calendar = c.readCalendar })
	c.Start()
	c.Token = c.AddToken("test", "admin")

	token := harness.File(t, standin.Token)
	ours := strings.NewReplacer(
		"calendly.txt", token, "calcom.txt", token, "acuity.txt", token,
		"12345678", standin.User,
		"lee@example.com", emailOf(lee),
		"lee.txt", harness.File(t, standin.HostToken(lee)),
		"DAY", time.Now().Add(120*day).Format(time.DateOnly),
	)
	for _, words := range pageCommands(t, "../../../docs/clinic.md") {
		args := words[1:]
		for i := range args {
			args[i] = ours.Replace(args[i])
		}
		switch args[0] + " " + args[1] {
		case "source add":
			i := slices.IndexFunc(c.providers(), func(api *standin.Server) bool { return slices.Contains(args, api.Name) })
			args = append(args, "--api-url", c.providers()[i].URL)
		case "calendar-account add":
			args = append(args[:3], c.google.AccountFlags()...)
		case "host merge":
			c.matchAcuityCalendars()
			continue
		}
		c.Run(args...)
	}

	c.Process.WaitFor("each host to be protected at each provider", func() error {
		require.NoError(t, c.Call(http.MethodPost, "/api/v1/protection/check", "").Expect(http.StatusOK))
		rows := harness.List[protect.HostProtection](c.Client, "/api/v1/protection")
		require.Len(t, rows, lee+1)
		for _, row := range rows {
			require.Len(t, row.Providers, len(c.providers()))
			for _, at := range row.Providers {
				if at.State != protect.Protected {
					return fmt.Errorf("%s is %s at %s: %s", row.Host.Name, at.State, at.Provider, at.Problem)
				}
			}
		}
		return nil
	})
}
