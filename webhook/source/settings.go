package source

import (
	"cmp"
	"net/url"
	"strings"
	"time"
	"unicode"

	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/input"
	"slotkeeper/internal/platform/keyring"
	"slotkeeper/webhook"
	"slotkeeper/webhook/rotation"
)

// Settings are what a person gives for a source. What is left empty stays as it is.
type Settings struct {
	Scheme    string
	Tolerance time.Duration
	// Secret replaces the present one, which works for Grace more.
	Secret   string
	APIToken string
	APIUser  string
	APIURL   string
}

// ParseTolerance reads a tolerance as people type it.
func ParseTolerance(text string) (time.Duration, error) {
	tolerance, isLength := input.Length(text)
	if !isLength || tolerance <= 0 {
		return 0, apperr.Invalid.Errorf("%q is not a length of time: write it like 5m or 1h", text)
	}
	return tolerance, nil
}

// SendsTokenElsewhere reports whether the settings would have the stored API token sent to another server.
func (s *Source) SendsTokenElsewhere(settings Settings) bool {
	tokenGiven := keyring.Trim(settings.APIToken) != "" ||
		s.Provider.Info().TokenSigns && keyring.Trim(settings.Secret) != ""
	newURL := strings.TrimSpace(settings.APIURL)
	if s.APIToken == "" || tokenGiven || newURL == "" {
		return false
	}
	return serverOf(newURL) != serverOf(s.APIURL)
}

// serverOf returns an address's scheme, host and port.
func serverOf(text string) string {
	address, err := url.Parse(text)
	if err != nil {
		return text
	}
	return address.Scheme + "://" + strings.ToLower(address.Host)
}

// With returns the source as it would be with the given settings.
func (s *Source) With(settings Settings) (*Source, error) {
	changed := *s
	if err := changed.apply(settings, time.Now().UTC()); err != nil {
		return nil, err
	}
	return &changed, nil
}

// apply checks the settings and makes them the source's. After an error, the source is half changed.
func (s *Source) apply(settings Settings, now time.Time) error {
	info := s.Provider.Info()
	if err := s.setScheme(cmp.Or(settings.Scheme, s.SchemeName)); err != nil {
		return err
	}
	if settings.Tolerance < 0 {
		return apperr.Invalid.Errorf("the tolerance must be a positive time, such as 5m")
	}
	s.Tolerance = cmp.Or(settings.Tolerance, s.Tolerance, DefaultTolerance)

	secret := keyring.Trim(settings.Secret)
	token := keyring.Trim(settings.APIToken)
	if info.TokenSigns {
		// The token and the secret are one value, which may be given as either.
		if secret != "" && token != "" && secret != token {
			return apperr.Invalid.Errorf("%s signs with its API key, so it takes no separate secret", info.Title)
		}
		token = cmp.Or(token, secret)
		secret = token
	}
	if wrapping := keyring.Wrapping(token); wrapping != "" {
		return apperr.Invalid.Errorf("the API token %s; give the token alone", wrapping)
	}

	s.Lost.Secret = s.Lost.Secret && secret == ""
	s.Lost.Token = s.Lost.Token && token == ""

	apiURL := strings.TrimRight(strings.TrimSpace(settings.APIURL), "/")
	s.APIURL = cmp.Or(apiURL, s.APIURL, info.APIURL)
	s.APIUser = cmp.Or(strings.TrimSpace(settings.APIUser), s.APIUser)
	s.APIToken = cmp.Or(token, s.APIToken)
	if err := s.checkAPI(info); err != nil {
		return err
	}
	return s.setSecret(secret, now)
}

// setScheme chooses one of the provider's signature schemes. An empty name chooses its default.
func (s *Source) setScheme(name string) error {
	info := s.Provider.Info()
	var names []string
	for _, scheme := range info.Schemes {
		if name == "" || lowerLetters(name) == scheme.Name() {
			s.Scheme = scheme
			s.SchemeName = scheme.Name()
			return nil
		}
		names = append(names, scheme.Name())
	}
	if len(names) == 1 {
		return apperr.Invalid.Errorf("%s signs in one way only, so it takes no scheme", info.Title)
	}
	return apperr.Invalid.Errorf("%q is not a signature scheme: use %s", name, strings.Join(names, ", "))
}

// setSecret rotates to the given secret. If that is empty, the source keeps its own or gets a random one.
func (s *Source) setSecret(secret string, now time.Time) error {
	if strings.ContainsFunc(secret, unicode.IsControl) {
		return apperr.Invalid.Errorf("the secret must be one line of text (saved as UTF-8)")
	}
	if secret != "" {
		rotated := s.Rotate(secret, now)
		if !rotated {
			return apperr.Limited.Errorf("the secret has been replaced %d times in a day, "+
				"and each of those still works; try again tomorrow", rotation.MaxRetired)
		}
	}
	if s.Secret == "" {
		s.Secret = s.Scheme.NewSecret()
	}
	// A secret that stays is checked too, since the scheme may have changed.
	if err := s.Scheme.CheckSecret(s.Secret); err != nil {
		if wrapping := keyring.Wrapping(s.Secret); wrapping != "" {
			return apperr.Invalid.Errorf("the secret %s; give the secret alone", wrapping)
		}
		return apperr.Invalid.Errorf("%w", err)
	}
	return nil
}

// checkAPI refuses a token, user or API address that cannot work with the provider.
func (s *Source) checkAPI(info webhook.Info) error {
	hasAPI := info.APIURL != ""
	switch {
	case !hasAPI && (s.APIToken != "" || s.APIUser != "" || s.APIURL != ""):
		return apperr.Invalid.Errorf("a %s source has no API, so it takes no token, user or API address", info.Name)
	case hasAPI && !isHTTPAddress(s.APIURL):
		return apperr.Invalid.Errorf("the API address should look like %s", info.APIURL)
	case !isVisibleASCII(s.APIToken):
		return apperr.Invalid.Errorf("the API token must be one word of plain text (saved as UTF-8), " +
			"with nothing before or after it")
	case info.TokenSigns && s.APIToken == "":
		return apperr.Invalid.Errorf("%s needs its API key (--api-token-file): "+
			"it signs webhooks with it, and they hold no details", info.Title)
	case info.NeedsUser && s.APIToken != "" && s.APIUser == "":
		return apperr.Invalid.Errorf("%s needs the user id that goes with the API key (--api-user)", info.Title)
	}
	return nil
}

func isHTTPAddress(text string) bool {
	address, err := url.Parse(text)
	if err != nil || address.Host == "" {
		return false
	}
	return address.Scheme == "https" || address.Scheme == "http"
}

func isVisibleASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' })
}
