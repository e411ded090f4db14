package api

import (
	"regexp"
	"strings"

	"slotkeeper/internal/platform/apperr"
)

var (
	// commandAdvice matches a command such as `slotkeeper source set clinic --api-token-file FILE`.
	commandAdvice = regexp.MustCompile(
		`slotkeeper (source|feed|destination) (list|(set|remove|rotate|protect) (\S+) --([a-z-]+)( [A-Z]+)?)`)
	// flagAdvice matches a flag, but not one in the quotes that a user's own text has.
	flagAdvice = regexp.MustCompile(`[ (]--[a-z][a-z-]*`)
)

// inAPITerms rewords an error's advice, which the services give for the command line.
func inAPITerms(err error) error {
	if apperr.KindOf(err) == apperr.Internal {
		return err
	}
	message := commandAdvice.ReplaceAllStringFunc(apperr.Message(err), requestFor)
	message = flagAdvice.ReplaceAllStringFunc(message, func(match string) string {
		before, flag, _ := strings.Cut(match, "--")
		if flag == "public-url" { // This one is the server's own.
			return match
		}
		return before + memberFor(flag)
	})
	return apperr.KindOf(err).Errorf("%s", message)
}

// requestFor names the request that does what a match of commandAdvice does.
func requestFor(command string) string {
	parts := commandAdvice.FindStringSubmatch(command)
	path := base + "/" + parts[1] + "s"
	verb := parts[3]
	name := parts[4]
	member := memberFor(parts[5])
	switch verb {
	case "":
		return "GET " + path
	case "set":
		return "PATCH " + path + "/" + name + " with " + member
	case "remove":
		return "DELETE " + path + "/" + name + "?" + member + "=true"
	default:
		return "POST " + path + "/" + name + "/" + verb + " with " + member
	}
}

func memberFor(flag string) string {
	return strings.ReplaceAll(strings.TrimSuffix(flag, "-file"), "-", "_")
}
