package staff

import (
	"embed"
	"fmt"
	"html/template"
	"regexp"
	"strconv"
	"sync"

	"github.com/dustin/go-humanize/english"
	"github.com/google/uuid"

	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/app/staff/clock"
	"slotkeeper/webhook/outbox"
)

//go:embed templates
var templateFiles embed.FS

var templateFuncs = template.FuncMap{
	"asset":       assetURL,
	"icon":        icon,
	"guest":       guestName,
	"guests":      guestNames,
	"hosts":       hostNames,
	"canceler":    canceler,
	"status":      statusPill,
	"delivered":   deliveryPill,
	"sentence":    sentence,
	"breakable":   breakable,
	"decided":     describeDecision,
	"event":       eventName,
	"kind":        destinationKindNamed,
	"health":      healthPill,
	"attempt":     func(outcome outbox.Outcome) pill { return attemptPills[outcome] },
	"isSet":       func(id uuid.UUID) bool { return id != uuid.Nil },
	"count":       count,
	"money":       money,
	"web":         webLink,
	"mail":        mailLink,
	"phone":       phoneLink,
	"length":      clock.Length,
	"minutes":     minutesWords,
	"series":      func(words []string) string { return english.WordSeries(words, "and") },
	"hours":       hoursWords,
	"zone":        zoneWords,
	"minPassword": func() int { return auth.MinPassword },
	"percent":     percent,
	"current":     ariaCurrent,
}

func percent(fraction float64) string {
	return strconv.FormatFloat(100*fraction, 'f', 2, 64) + "%"
}

// addressJoint matches a mark inside an e-mail or web address, with the character after it.
var addressJoint = regexp.MustCompile(`[@./][\pL\pN]`)

// longWord matches what may not fit in a table's column. A shorter word, such as Cal.com, stays whole.
var longWord = regexp.MustCompile(`\S{20,}`)

// breakable lets a narrow column break the addresses in a text between their parts, rather than mid-word.
func breakable(text string) template.HTML {
	markJoints := func(word string) string { return addressJoint.ReplaceAllString(word, "<wbr>$0") }
	marked := longWord.ReplaceAllStringFunc(template.HTMLEscapeString(text), markJoints)
	return template.HTML(marked) //nolint:gosec // the text is escaped
}

// ariaCurrent is the attribute that marks a link to the present page, or nothing.
func ariaCurrent(isCurrent bool) template.HTMLAttr {
	if isCurrent {
		return `aria-current="page"`
	}
	return ""
}

// templateCache holds the templates used so far. Each is parsed on first use, because most commands need none.
var templateCache = struct {
	sync.Mutex
	byName map[string]*template.Template
}{byName: map[string]*template.Template{}}

// loadTemplate returns a page's template, together with the layout and the shared parts.
func loadTemplate(name string) (*template.Template, error) {
	templateCache.Lock()
	defer templateCache.Unlock()
	if cached := templateCache.byName[name]; cached != nil {
		return cached, nil
	}
	files := []string{
		"templates/layout.html", "templates/*parts.html", "templates/followup.html", "templates/" + name + ".html",
	}
	tmpl, err := template.New(name).Funcs(templateFuncs).ParseFS(templateFiles, files...)
	if err != nil {
		return nil, fmt.Errorf("parse the template %s: %w", name, err)
	}
	templateCache.byName[name] = tmpl
	return tmpl, nil
}
