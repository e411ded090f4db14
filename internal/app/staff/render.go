package staff

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"

	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/app/staff/clock"
)

// frame is what the layout shows around every page.
type frame struct {
	Title string
	// Section is the menu's current item. A page without one has no menu.
	Section string
	// A live page fetches itself again when something changes.
	live bool
	// polls makes a live page also fetch itself every few seconds, to follow background work.
	polls bool

	// The rest is filled in by render.

	Who          auth.Actor
	Clock        clock.Clock
	ClockSetting string
	LiveURL      string
	Flash        *flash
	// Badge is the number of things to do, which the menu's first item shows.
	Badge string
	// deliveriesWait says that the page of deliveries has something for staff to act on.
	deliveriesWait bool
	// LastList links to the list of bookings as it was last filtered.
	LastList string
}

// pageData is a template's data: a struct that embeds frame.
type pageData interface{ pageFrame() *frame }

func (f *frame) pageFrame() *frame { return f }

// Admin reports whether to offer what only admins may do.
func (f *frame) Admin() bool { return f.Who.Can(auth.Admin) }

// Staff reports whether to offer what a host may not open.
func (f *frame) Staff() bool { return f.Who.Can(auth.Staff) }

// OffersDeliveries reports whether the menu has that item, which is mostly of use to admins.
func (f *frame) OffersDeliveries() bool {
	return f.Admin() || f.deliveriesWait || f.Section == "deliveries"
}

// showTodo brings the menu up to date with the things to do.
func (f *frame) showTodo(things todo) {
	f.Badge = things.badge()
	f.deliveriesWait = slices.ContainsFunc(things.Troubles, func(t trouble) bool { return t.aboutDeliveries })
}

func liveFrame(title, section string) frame {
	return frame{Title: title, Section: section, live: true}
}

func pollingSettingsFrame(title string) frame {
	return frame{Title: title, Section: "settings", live: true, polls: true}
}

// render answers with the named template inside the layout.
func (r *request) render(name string, page pageData) error {
	return r.renderStatus(http.StatusOK, name, page)
}

func (r *request) renderStatus(status int, name string, data pageData) error {
	page := filledPage{status: status, template: name, data: data}
	if r.holdsPage {
		r.held = &page
		return nil
	}
	// The home page has loaded the things to do already, and sets its own badge.
	if f := data.pageFrame(); f.Section != "" && f.Section != "attention" {
		things, err := r.loadTodo()
		if err != nil {
			return err
		}
		f.showTodo(things)
	}
	return r.send(page)
}

// filledPage is a template's name, with the data and the status to send.
type filledPage struct {
	status   int
	template string
	data     pageData
}

func (r *request) send(page filledPage) error {
	tmpl, err := loadTemplate(page.template)
	if err != nil {
		return err
	}
	r.fillFrame(page.data.pageFrame())
	// The page is buffered, so that a template that fails gives an error page and not half a page.
	var html bytes.Buffer
	if err := tmpl.ExecuteTemplate(&html, "layout", page.data); err != nil {
		return fmt.Errorf("render the page %s: %w", page.template, err)
	}
	return r.HTMLBlob(page.status, html.Bytes())
}

func (r *request) fillFrame(f *frame) {
	f.Who = r.who
	f.Clock = r.clock
	f.LastList = r.lastList()
	f.ClockSetting = r.cookie(clockCookie)
	if f.live {
		f.LiveURL = liveURL(r.revision, f.polls)
	}
	f.Flash = r.takeFlash()
}
