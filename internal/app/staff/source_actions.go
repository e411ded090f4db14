package staff

import (
	"cmp"
	"strconv"

	"slotkeeper/internal/platform/apperr"
	"slotkeeper/provider/reconcile"
	"slotkeeper/webhook/source"
)

// sourceSettings reads the form that adds or changes a source.
func (r *request) sourceSettings() (source.Settings, error) {
	settings := source.Settings{
		Scheme:   r.field("scheme"),
		Secret:   r.field("secret"),
		APIToken: r.field("token"),
		APIUser:  r.field("user"),
		APIURL:   r.field("api_url"),
	}
	if r.has("tolerance") {
		tolerance, err := source.ParseTolerance(r.field("tolerance"))
		if err != nil {
			return source.Settings{}, err
		}
		settings.Tolerance = tolerance
	}
	return settings, nil
}

func (r *request) addSource() error {
	settings, err := r.sourceSettings()
	if err != nil {
		return err
	}
	added, err := r.app.Sources.Add(r.ctx, r.who, r.field("name"), r.field("provider"), settings)
	if err != nil {
		return err
	}
	return r.warn(sourcePath(added.Name), "The source is added. Follow its steps to finish.", added.Warning)
}

func (r *request) setSource() error {
	settings, err := r.sourceSettings()
	if err != nil {
		return err
	}
	changed, err := r.app.Sources.Set(r.ctx, r.who, r.Param("name"), settings)
	if err != nil {
		return err
	}
	return r.warn(sourcePath(changed.Name), "The settings are saved.", changed.Warning)
}

func (r *request) connectSource() error {
	name := r.Param("name")
	daysBack, err := strconv.Atoi(cmp.Or(r.field("days_back"), "0"))
	if err != nil {
		return apperr.Invalid.Errorf("%q is not a number of days", r.field("days_back"))
	}
	if r.has("token") {
		if _, err := r.app.Sources.Set(r.ctx, r.who, name, source.Settings{APIToken: r.field("token")}); err != nil {
			return err
		}
	}
	options := reconcile.ConnectOptions{Poll: r.has("poll"), DaysBack: daysBack}
	connection, err := r.app.Sync.Connect(r.ctx, r.who, name, options)
	if err != nil {
		return err
	}
	return r.warn(sourcePath(name), "Connected. Your bookings are being imported.", connection.Note)
}

func (r *request) askRotateSource() error {
	name := r.Param("name")
	return r.confirm("settings", "Make a new secret for "+name+"?", confirmation{
		Consequence: "The old secret works for one more day. A connected source is updated at the provider for you; " +
			"otherwise, enter the new secret there in that time.",
		Button:   "Make a new secret",
		Harmless: true,
		Back:     sourcePath(name),
	})
}

func (r *request) rotateSource() error {
	rotated, err := r.app.Sources.Rotate(r.ctx, r.who, r.Param("name"), "")
	if err != nil {
		return err
	}
	return r.warn(sourcePath(rotated.Name), "The source has a new secret.", rotated.Warning)
}

func (r *request) askRemoveSource() error {
	name := r.Param("name")
	return r.confirm("settings", "Remove the source "+name+"?", confirmation{
		Consequence: "Slotkeeper stops hearing from it, and takes away its own subscription, and any blocks or feeds. " +
			"Its bookings stay, but are no longer kept up to date.",
		Button: "Remove source",
		Back:   sourcePath(name),
	})
}

func (r *request) removeSource() error {
	name := r.Param("name")
	warning, err := r.app.Sources.Remove(r.ctx, r.who, name)
	if err != nil {
		return err
	}
	return r.warn(sourcesPath, "The source "+name+" is removed.", warning)
}
