package listen

import (
	"net/url"
	"strconv"
	"strings"

	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/keyring"
	"slotkeeper/internal/platform/netguard"
)

// parseAddress reads a URL as people type it. Without a scheme, it is http on this machine and https elsewhere.
// Its error does not repeat the text, which may be a token that was given by mistake.
func parseAddress(typed, flag, example string) (*url.URL, error) {
	mistake := apperr.Invalid.Errorf("%s should be a URL such as %s", flag, example)
	text := keyring.Trim(typed)
	if _, err := strconv.Atoi(text); err == nil {
		return nil, mistake // a port alone would be taken for a host
	}
	hasScheme := strings.Contains(text, "://")
	if !hasScheme {
		text = "https://" + text
	}
	address, err := url.Parse(text)
	if err != nil || address.Hostname() == "" || (address.Scheme != "http" && address.Scheme != "https") {
		return nil, mistake
	}
	if address.Port() != "" {
		if _, err := strconv.ParseUint(address.Port(), 10, 16); err != nil {
			return nil, mistake
		}
	}
	address.Host = strings.ToLower(address.Host)
	address.Fragment = ""
	if !hasScheme && netguard.IsLoopback(address.Hostname()) {
		address.Scheme = "http"
	}
	return address, nil
}

// parseServer reads the server's URL, which may also be that of its API or of its stream.
func parseServer(typed string) (*url.URL, error) {
	address, err := parseAddress(typed, "--url", "http://127.0.0.1:8080")
	if err != nil {
		return nil, err
	}
	if address.User != nil {
		return nil, apperr.Invalid.Errorf("--url takes no user name or password: the token signs in")
	}
	path, _, _ := strings.Cut(address.Path, apiPath)
	return &url.URL{Scheme: address.Scheme, Host: address.Host, Path: strings.TrimRight(path, "/")}, nil
}

func parseHandler(typed string) (*url.URL, error) {
	address, err := parseAddress(typed, "--forward-to", "http://127.0.0.1:3000/hooks")
	if err != nil {
		return nil, err
	}
	if address.Path == "" {
		address.Path = "/" // the same request, so it should have the same position
	}
	return address, nil
}
