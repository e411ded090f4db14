package directory

import (
	"cmp"
	"slices"
	"strings"

	"slotkeeper/booking"
	"slotkeeper/booking/hours"
	"slotkeeper/internal/platform/apperr"
)

// Host is one person whom guests book, whichever providers they do it through.
type Host struct {
	ID    booking.HostID `json:"id"`
	Name  string         `json:"name"`
	Email string         `json:"email"`
	// Label is what to call the host. In a list of hosts, no two have the same.
	Label string `json:"label" doc:"The name, with whatever it takes to tell the host from a namesake"`
	// AllowOverlap marks somebody who sees several guests at once.
	AllowOverlap bool           `json:"allow_overlap"`
	Identities   []HostIdentity `json:"identities" nullable:"false"`
	Hours        hours.Week     `json:"hours" doc:"Their own working hours. Empty means the business's"`
	Timezone     hours.Zone     `json:"timezone" doc:"The zone of their hours. Empty means the business's"`
	Gap          hours.Minutes  `json:"gap_minutes" doc:"The least time between two of their meetings"`
	// Removed says that staff have taken the host off the lists.
	Removed bool `json:"-"`
}

// Stamp changes whenever an identity joins or leaves the host.
func (h Host) Stamp() string {
	ids := make([]string, len(h.Identities))
	for i, identity := range h.Identities {
		ids[i] = identity.ID.String()
	}
	slices.Sort(ids)
	return strings.Join(ids, "-")
}

// HostIdentity is a host as one source knows them.
type HostIdentity struct {
	ID     booking.HostID `json:"-"`
	Source string         `json:"source"`
	Key    string         `json:"key"`
	Name   string         `json:"name"`
	Email  string         `json:"email"`
	// Inherited marks one that version 0.1.0 stored.
	Inherited bool `json:"-"`
}

// Label is what to call the identity.
func (identity HostIdentity) Label() string {
	who := cmp.Or(identity.Name, identity.Email, identity.Key)
	if identity.Name != "" && identity.Email != "" {
		who += " (" + identity.Email + ")"
	}
	return who + " at " + identity.Source
}

func (identity *Identity) shown() HostIdentity {
	return HostIdentity{
		ID:        identity.ID,
		Source:    identity.Source,
		Key:       identity.Key,
		Name:      identity.Name,
		Email:     identity.Email,
		Inherited: identity.Inherited,
	}
}

func (identity *Identity) isRemoved() bool { return !identity.RemovedAt.IsZero() }

func (host *group) shown() Host {
	h := Host{ID: host.resolution.ID, AllowOverlap: host.resolution.Parallel, Removed: true}
	var working Working
	for _, identity := range host.members {
		working = working.with(identity.Working)
		h.Identities = append(h.Identities, identity.shown())
		// A user's account says more of who they are than a calendar's name does.
		if h.Email == "" && identity.Email != "" {
			h.Email = identity.Email
			h.Name = cmp.Or(identity.Name, h.Name)
		}
		h.Name = cmp.Or(h.Name, identity.Name)
		h.Removed = h.Removed && identity.isRemoved()
	}
	h.Hours = working.Hours.Value
	h.Timezone = working.Timezone.Value
	h.Gap = working.Gap.Value
	h.Name = cmp.Or(host.resolution.GivenName, h.Name)
	h.Label = cmp.Or(h.Name, h.Email, "Host "+h.ID.String())
	return h
}

// Hosts lists the hosts by name, removed ones too. Pass those to be shown to TellApart.
func (d *Directory) Hosts() []Host {
	hosts := []Host{}
	for id, host := range d.grouped().hostOf {
		if id == host.lead.ID {
			hosts = append(hosts, host.shown())
		}
	}
	slices.SortFunc(hosts, func(a, b Host) int {
		return cmp.Or(strings.Compare(strings.ToLower(a.Label), strings.ToLower(b.Label)), cmp.Compare(a.ID, b.ID))
	})
	return hosts
}

// TellApart adds to the labels of namesakes their e-mail, or else their source, or else their id.
func TellApart(hosts []Host) {
	byLabel := map[string][]*Host{}
	for i := range hosts {
		label := strings.ToLower(hosts[i].Label)
		byLabel[label] = append(byLabel[label], &hosts[i])
	}
	for _, namesakes := range byLabel {
		if len(namesakes) < 2 {
			continue
		}
		uses := map[string]int{}
		for _, h := range namesakes {
			uses[h.Email]++
			uses[h.Identities[0].Source]++
		}
		for _, h := range namesakes {
			source := h.Identities[0].Source
			switch {
			case h.Email != "" && uses[h.Email] == 1:
				h.Label += " (" + h.Email + ")"
			case uses[source] == 1 && source == booking.Desk:
				h.Label += " (added here)"
			case uses[source] == 1:
				h.Label += " (" + source + ")"
			default:
				h.Label += " (host " + h.ID.String() + ")"
			}
		}
	}
}

// Host returns the present host of the identity that has the id, and whether there is one.
func (d *Directory) Host(id booking.HostID) (Host, bool) {
	host := d.hostOf(id)
	if host == nil {
		return Host{}, false
	}
	return host.shown(), true
}

// Find returns the id of the identity that a person means by an id or an address.
// It is Invalid if several hosts have the address.
func (d *Directory) Find(typed string) (booking.HostID, error) {
	ref := booking.NormalEmail(typed)
	var id booking.HostID
	if id.UnmarshalText([]byte(ref)) == nil {
		id = cmp.Or(d.relations.Aliases[id], id)
	}
	if d.byID[id] != nil {
		return id, nil
	}

	holders := d.holdersOf(ref)
	if len(holders) == 0 {
		return 0, apperr.NotFound.Errorf("there is no host %q: give an id or an e-mail from the list of hosts. "+
			"A host appears there with their first booking, or when an admin adds them", ref)
	}
	var hosts []string
	for _, identity := range holders {
		h := d.grouped().hostOf[identity.ID].shown()
		described := h.ID.String() + " for " + h.Label
		if !slices.Contains(hosts, described) {
			hosts = append(hosts, described)
		}
	}
	if len(hosts) > 1 {
		return 0, apperr.Invalid.Errorf("several hosts have the address %s, so give an id: %s",
			ref, strings.Join(hosts, ", "))
	}
	return holders[0].ID, nil
}

// Holders returns the ids of the identities that an address can stand for, oldest first.
func (d *Directory) Holders(address string) []booking.HostID {
	var ids []booking.HostID
	for _, identity := range d.holdersOf(booking.NormalEmail(address)) {
		ids = append(ids, identity.ID)
	}
	return ids
}

// holdersOf returns the identities that an address can stand for, oldest first. One
// that was split off has left the address to the others, unless its source shows it for several users.
func (d *Directory) holdersOf(address string) []*Identity {
	g := d.grouped()
	all := g.holders[address]
	shared := sharers(address, all)
	holders := slices.DeleteFunc(slices.Clone(all), func(identity *Identity) bool {
		return g.splitOff[identity.ID] && shared[identity.Source] == nil
	})
	if len(holders) == 0 {
		holders = slices.Clone(all)
	}
	slices.SortFunc(holders, byAge)
	return holders
}
