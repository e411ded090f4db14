package staff

import (
	"fmt"
	"strconv"

	"slotkeeper/booking/timed"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/webhook/outbox"
)

// destinationSettings reads the form that adds or changes a destination.
func (r *request) destinationSettings() (outbox.Settings, error) {
	// The field "chooses" says that the form has boxes for events. An empty
	// list would mean the default events, which is not what clearing every box says.
	events := r.Request().PostForm["events"]
	leads, err := timed.ParseSchedule([]string{r.field("before")}, false)
	if err != nil {
		return outbox.Settings{}, err
	}
	if len(leads) > 0 {
		events = append(events, timed.Upcoming)
	}
	if r.has("chooses") && len(events) == 0 {
		return outbox.Settings{}, apperr.Invalid.Errorf("tick at least one thing to send, or turn the destination off")
	}
	return outbox.Settings{
		URL:        r.field("url"),
		Password:   r.FormValue("password"),
		NoPassword: r.has("no_password"),
		Options: outbox.Options{
			Events:       events,
			Before:       leads.Before(),
			Imports:      r.has("imports"),
			AllowPrivate: r.has("private"),
			Host:         r.field("host"),
			Detail:       r.field("detail"),
			From:         r.field("from"),
			To:           outbox.Words([]string{r.field("to")}),
		},
	}, nil
}

func (r *request) addDestination() error {
	settings, err := r.destinationSettings()
	if err != nil {
		return err
	}
	added, err := r.app.Destinations.Add(r.ctx, r.who, r.field("name"), r.field("kind"), settings)
	if err != nil {
		return err
	}
	if added.Secret != "" {
		return r.showSigningSecret(added)
	}
	return r.done(destinationPath(added.Name), "The destination is added. Send a test to be sure that it works.")
}

// secretPage holds nothing but a new secret, and a link to the page that comes next.
type secretPage struct {
	frame
	Reveal reveal
	Next   string
}

func (r *request) showSigningSecret(credential outbox.Credential) error {
	return r.render("secret", &secretPage{
		frame: frame{Title: "A new secret", Section: "settings"},
		Reveal: reveal{
			Title:  "Copy the signing secret of " + credential.Name + " now",
			Advice: "Your program checks each request with it. It is not shown again.",
			Secret: credential.Secret,
		},
		Next: destinationPath(credential.Name),
	})
}

func (r *request) setDestination() error {
	name := r.Param("name")
	settings, err := r.destinationSettings()
	if err != nil {
		return err
	}
	if err := r.app.Destinations.Set(r.ctx, r.who, name, settings); err != nil {
		return err
	}
	return r.done(destinationPath(name), "The settings are saved.")
}

func (r *request) testDestination() error {
	name := r.Param("name")
	attempt, err := r.app.Destinations.Test(r.ctx, r.who, name)
	if err != nil {
		return err
	}
	if attempt.Outcome == outbox.Failed {
		return apperr.Upstream.Errorf("the test failed: %s", attempt.Cause)
	}
	return r.done(destinationPath(name), "The test got through.")
}

func (r *request) enableDestination() error {
	name := r.Param("name")
	on := r.has("on")
	if err := r.app.Destinations.Enable(r.ctx, r.who, name, on); err != nil {
		return err
	}
	if on {
		return r.done(destinationPath(name), "Sending is on, starting with what it missed.")
	}
	return r.done(destinationPath(name), "Sending is off.")
}

func (r *request) resendMessage() error {
	name := r.Param("name")
	seq, err := strconv.ParseInt(r.field("seq"), 10, 64)
	if err != nil {
		return errIncomplete
	}
	message := outbox.Ref{Subject: r.field("subject"), Seq: seq}
	if err := r.app.Destinations.Resend(r.ctx, r.who, name, message); err != nil {
		return err
	}
	return r.done(destinationPath(name), "It is being sent again.")
}

// replayDestination answers two forms: the one that sends all bookings, and the one that sends a period again.
func (r *request) replayDestination() error {
	if r.has("fill") {
		return r.sendAllBookings()
	}
	return r.sendPeriodAgain()
}

func (r *request) sendAllBookings() error {
	name := r.Param("name")
	queued, err := r.app.Destinations.Fill(r.ctx, r.who, name)
	if err != nil {
		return err
	}
	return r.done(destinationPath(name), count(queued, "message")+" will be sent.")
}

func (r *request) sendPeriodAgain() error {
	name := r.Param("name")
	since, until, err := r.timeRange()
	if err != nil {
		return err
	}
	period := outbox.Period{Since: since, Until: until, NoImports: r.has("no_imports")}
	result, err := r.app.Destinations.Replay(r.ctx, r.who, name, period)
	if err != nil {
		return err
	}
	text := count(result.Queued, "message") + " will be sent again."
	if result.SkippedImports > 0 {
		text += fmt.Sprintf(" That leaves out %s about imported bookings.", count(result.SkippedImports, "message"))
	}
	if result.Incomplete {
		text += " Older events are no longer kept."
	}
	return r.done(destinationPath(name), text)
}

func (r *request) retryDestination() error {
	name := r.Param("name")
	if err := r.app.Destinations.Retry(r.ctx, r.who, name); err != nil {
		return err
	}
	return r.done(destinationPath(name), "They are being tried again.")
}

func (r *request) askDismissUndelivered() error {
	name := r.Param("name")
	return r.confirm("settings", "Drop the messages that were given up?", confirmation{
		Consequence: name + " will not get them.",
		Button:      "Drop them",
		Back:        destinationPath(name),
	})
}

func (r *request) dismissUndelivered() error {
	name := r.Param("name")
	if err := r.app.Destinations.DismissUndelivered(r.ctx, r.who, name); err != nil {
		return err
	}
	return r.done(destinationPath(name), "They are dropped.")
}

func (r *request) askRotateDestination() error {
	name := r.Param("name")
	return r.confirm("settings", "Make a new signing secret for "+name+"?", confirmation{
		Consequence: "Each secret goes on signing for a day after it is replaced. " +
			"Give your program the new one in that time.",
		Button:   "Make a new secret",
		Harmless: true,
		Back:     destinationPath(name),
	})
}

func (r *request) rotateDestination() error {
	credential, err := r.app.Destinations.Rotate(r.ctx, r.who, r.Param("name"))
	if err != nil {
		return err
	}
	return r.showSigningSecret(credential)
}

func (r *request) askRemoveDestination() error {
	name := r.Param("name")
	return r.confirm("settings", "Remove the destination "+name+"?", confirmation{
		Consequence: "Nothing more is sent to it, not even what is waiting. What it has received stays there.",
		Button:      "Remove destination",
		Back:        destinationPath(name),
	})
}

func (r *request) removeDestination() error {
	if err := r.app.Destinations.Remove(r.ctx, r.who, r.Param("name")); err != nil {
		return err
	}
	return r.done(destinationsPath, "The destination is removed.")
}
