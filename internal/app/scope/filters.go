package scope

import (
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/platform/apperr"
)

// checkFilter refuses a filter by what the view leaves out, since its hits would tell what that is.
func (v View) checkFilter(filter ledger.Filter) error {
	if len(filter.Metadata) > 0 && v.detail.IsLimited() {
		return apperr.Forbidden.Errorf("this token does not get metadata, so it cannot filter by it: that needs full detail")
	}
	if filter.Email != "" && !v.detail.HasContact() {
		return apperr.Forbidden.Errorf("this token gets only names, so it cannot filter by e-mail")
	}
	return nil
}
