package service

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/webhook/source"
)

// SourceChange is what to change of a source. What is empty or nil stays as it is.
type SourceChange struct {
	source.Settings
	// ConfirmWhenFree is the whole list of services. An empty one leaves every request to staff.
	ConfirmWhenFree *[]string
}

// Change is Set and then ConfirmWhenFree, which may need the new token. Its result has no secret.
func (svc *Sources) Change(ctx context.Context, who auth.Actor, name string, change SourceChange) (Source, error) {
	hasSettings := change.Settings != (source.Settings{})
	var changed Source
	var err error
	if hasSettings || change.ConfirmWhenFree == nil {
		changed, err = svc.Set(ctx, who, name, change.Settings)
		if err != nil {
			return Source{}, err
		}
	}
	if change.ConfirmWhenFree != nil {
		earlierWarning := changed.Warning
		changed, err = svc.ConfirmWhenFree(ctx, who, name, *change.ConfirmWhenFree)
		if err != nil && hasSettings {
			return Source{}, withRemark(err, "the other settings are saved")
		}
		if err != nil {
			return Source{}, err
		}
		changed.Warning = joinWarnings(earlierWarning, changed.Warning)
	}
	changed.Secret = ""
	return changed, nil
}

// checkTokenStays keeps an admin from learning a stored API token, which is never shown, by having
// it sent to a server of their own. The command line holds the key that unseals it anyway.
func checkTokenStays(who auth.Actor, old *source.Source, given source.Settings) error {
	if who.Kind == auth.KindCommandLine || !old.SendsTokenElsewhere(given) {
		return nil
	}
	return apperr.Invalid.Errorf("the stored API token is not passed on to another server; " +
		"give it again with the new address")
}

// withRemark adds to an error's message what has happened all the same.
func withRemark(err error, remark string) error {
	if apperr.KindOf(err) == apperr.Internal {
		return fmt.Errorf("%w; %s", err, remark)
	}
	return apperr.KindOf(err).Errorf("%s; %s", apperr.Message(err), remark)
}

// joinWarnings makes one sentence of those that are not empty.
func joinWarnings(warnings ...string) string {
	return strings.Join(slices.DeleteFunc(warnings, func(warning string) bool { return warning == "" }), "; and ")
}
