package servers

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"patchbay/core/api"
	"patchbay/ui/window/editors"
	"patchbay/ui/window/kit"
)

// firstRun stands in for the list while there are no servers, and leads to the first.
type firstRun struct {
	welcome, unreadable fyne.CanvasObject
	editors             kit.Pane
	shown               bool
}

func newFirstRun(env *kit.Env) *firstRun {
	const width = 620
	f := &firstRun{editors: editors.NewSection(env)}
	add := kit.NewButton("Add a server", theme.ContentAddIcon(), func() { env.Go(api.Place{Pane: api.PaneAdd}) }).Primary()
	browse := kit.NewButton("Search the catalog", nil, func() { env.Go(api.Place{Pane: api.PaneCatalog}) })
	f.welcome = kit.Scroll(kit.Inset(kit.Margin, kit.Margin, kit.Centred(width, kit.Column(kit.Margin,
		kit.Column(6,
			kit.NewLine("Welcome to Patchbay").Title(),
			kit.NewParagraph("List your MCP servers here once, and every editor gets them all through one address.").Muted()),
		kit.Card(kit.Setting("No servers yet", kit.NewParagraph("Paste a command line, a URL, or the JSON block from a server's README."), browse, add)),
		f.editors.Content()))))
	f.unreadable = kit.NewEmpty(theme.FileIcon(), "No servers could be read", "They appear as soon as the config file is mended and saved.",
		kit.NewButton("Open Settings", nil, func() { env.Go(api.Place{Pane: api.PaneSettings}) }))
	return f
}

// show returns the page to show. With a broken config, having no servers is no first run.
func (f *firstRun) show(status api.Status) fyne.CanvasObject {
	if status.ConfigError != "" {
		f.hide()
		return f.unreadable
	}
	f.shown = true
	f.editors.Show(status)
	return f.welcome
}

func (f *firstRun) hide() {
	if f.shown {
		f.shown = false
		f.editors.Hide()
	}
}
