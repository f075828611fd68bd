package registry

import (
	"cmp"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"patchbay/core/api"
	"patchbay/ui/window/kit"
)

var kindNames = map[string]string{"npm": "npm", "pypi": "PyPI", "oci": "Container", "mcpb": "Bundle", "remote": "Remote"}

// row leads with a listing's name, which the registry has checked, and not with its title, which anyone may take.
type row struct {
	widget.BaseWidget
	open               func()
	name, detail, note *kit.Label
	status             *kit.Badge
	content            *fyne.Container
}

func newRow() *row {
	r := &row{name: kit.NewLine("").Bold(), detail: kit.NewLine("").Muted().Small(), note: kit.NewText("").Muted().Small(), status: kit.NewBadge("", kit.ToneWarning)}
	r.content = kit.Row(kit.Gap, kit.Grow(kit.Column(2, r.name, r.detail)), r.status, r.note)
	r.ExtendBaseWidget(r)
	return r
}

func (r *row) set(listing api.Listing, open func()) {
	r.open = open
	r.name.SetText(listing.Name)
	r.detail.SetText(cmp.Or(listing.Description, listing.Title))
	var kinds []string
	for _, source := range usable(listing) {
		if name := kindNames[source.Kind]; !slices.Contains(kinds, name) {
			kinds = append(kinds, name)
		}
	}
	r.note.SetText(cmp.Or(strings.Join(kinds, " · "), "Cannot be added"))
	switch listing.Status {
	case api.ListingDeprecated:
		r.status.Set("Deprecated", kit.ToneWarning)
	case api.ListingDeleted:
		r.status.Set("Deleted", kit.ToneBad)
	default:
		r.status.Set("", kit.ToneMuted)
	}
	r.content.Layout.Layout(r.content.Objects, r.content.Size())
}

func usable(listing api.Listing) []api.Source {
	return slices.DeleteFunc(slices.Clone(listing.Sources), func(s api.Source) bool { return s.Unusable != "" || listing.Status == api.ListingDeleted })
}

func (r *row) Tapped(*fyne.PointEvent) { r.open() }

func (r *row) CreateRenderer() fyne.WidgetRenderer {
	return kit.Render(r, kit.Pad(6, 12, 6, kit.Gap, r.content))
}
