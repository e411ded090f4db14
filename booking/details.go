package booking

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// merge takes over each field that newer carries.
func (d *Details) merge(newer *Details) {
	d.Title = cmp.Or(newer.Title, d.Title)
	d.Service = cmp.Or(newer.Service, d.Service)
	d.ServiceID = cmp.Or(newer.ServiceID, d.ServiceID)
	d.EventType = cmp.Or(newer.EventType, d.EventType)
	d.RescheduleURL = cmp.Or(newer.RescheduleURL, d.RescheduleURL)
	d.Invitee = newer.Invitee.CompletedBy(d.Invitee)
	if newer.Location.Kind != "" {
		location := newer.Location
		if location.Kind == d.Location.Kind && location.Text == d.Location.Text {
			location.JoinURL = cmp.Or(location.JoinURL, d.Location.JoinURL)
		}
		d.Location = location
	}
	if newer.Payment != nil {
		d.Payment = newer.Payment.CompletedBy(d.Payment)
	}
	if newer.Guests != nil {
		d.Guests = newer.Guests
	}
	if newer.Answers != nil {
		d.Answers = newer.Answers
	}
	if newer.Metadata != nil {
		d.Metadata = newer.Metadata
	}
}

// CompletedBy fills the invitee's empty fields from other.
func (i Invitee) CompletedBy(other Invitee) Invitee {
	return Invitee{
		Name:     cmp.Or(i.Name, other.Name),
		Email:    cmp.Or(i.Email, other.Email),
		Phone:    cmp.Or(i.Phone, other.Phone),
		Timezone: cmp.Or(i.Timezone, other.Timezone),
	}
}

// isOtherThan reports whether the invitee has another address than the earlier one or, having none, another name.
func (i Invitee) isOtherThan(earlier Invitee) bool {
	if i.Email != "" {
		return NormalEmail(i.Email) != NormalEmail(earlier.Email)
	}
	return i.Name != "" && earlier.Name != "" && !strings.EqualFold(i.Name, earlier.Name)
}

// hasOtherAddressThan reports whether both invitees have an address, and not the same one.
func (i Invitee) hasOtherAddressThan(other Invitee) bool {
	return i.Email != "" && other.Email != "" && i.isOtherThan(other)
}

// dropGuest removes the details that pass only to the same guest.
func (d *Details) dropGuest() {
	d.Invitee = Invitee{}
	d.Answers = nil
}

// CompletedBy gives a payment that names no price, or no id, that of an earlier one, which may be nil.
func (p *Payment) CompletedBy(earlier *Payment) *Payment {
	if earlier == nil {
		return p
	}
	completed := *p
	completed.ID = cmp.Or(p.ID, earlier.ID)
	if p.Amount == 0 && p.Currency == "" {
		completed.Amount = earlier.Amount
		completed.Currency = earlier.Currency
	}
	return &completed
}

// withoutID returns the payment, which may be nil, without the id by which its processor can say who paid.
func (p *Payment) withoutID() *Payment {
	if p == nil {
		return nil
	}
	anonymous := *p
	anonymous.ID = ""
	return &anonymous
}

// sameReplies reports whether two forms were answered alike, however their questions are worded.
func sameReplies(a, b []Answer) bool {
	return slices.EqualFunc(a, b, func(a, b Answer) bool { return a.Answer == b.Answer })
}

// sameLocation reports whether a location from an API adds nothing to the one that is known.
func sameLocation(fetched, known Location) bool {
	if fetched.JoinURL != "" {
		return fetched.JoinURL == known.JoinURL && fetched.Kind == LocationOnline
	}
	// With the same text, the kind matters only if the API says that it is an address, because feeds show those.
	return fetched.Text == known.Text && fetched.Kind != LocationAddress
}

func (d *Details) equal(other *Details) bool {
	return d.Title == other.Title &&
		d.Service == other.Service &&
		d.ServiceID == other.ServiceID &&
		d.EventType == other.EventType &&
		d.Location == other.Location &&
		d.RescheduleURL == other.RescheduleURL &&
		d.Invitee == other.Invitee &&
		Or(d.Payment) == Or(other.Payment) &&
		slices.Equal(d.Guests, other.Guests) &&
		slices.Equal(d.Answers, other.Answers) &&
		maps.Equal(d.Metadata, other.Metadata)
}

// size is about how many bytes the details take when stored.
func (d *Details) size() int {
	size := len(d.Title) + len(d.Service) + len(d.ServiceID) + len(d.EventType) + len(d.RescheduleURL)
	size += len(d.Location.Text) + len(d.Location.JoinURL)
	size += len(d.Invitee.Name) + len(d.Invitee.Email) + len(d.Invitee.Phone) + len(d.Invitee.Timezone)
	size += len(Or(d.Payment).ID)
	for _, guest := range d.Guests {
		size += len(guest)
	}
	const jsonOverhead = 24 // the quotes and member names around each pair
	for _, answer := range d.Answers {
		size += len(answer.Question) + len(answer.Answer) + jsonOverhead
	}
	for name, value := range d.Metadata {
		size += len(name) + len(value) + jsonOverhead
	}
	return size
}

// MayBe reports whether two invitees have one name, and nothing that tells them apart.
func (i Invitee) MayBe(other Invitee) bool {
	agree := func(a, b string) bool { return a == "" || b == "" || strings.EqualFold(a, b) }
	sameEmail := i.Email != "" && strings.EqualFold(i.Email, other.Email)
	nothingDiffers := agree(i.Email, other.Email) && agree(i.Phone, other.Phone)
	return strings.EqualFold(i.Name, other.Name) && (sameEmail || nothingDiffers)
}
