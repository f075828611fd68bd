// Package logs shows what servers write: as a pane for one or all of them, and as one server's tab.
package logs

import (
	"slices"

	"fyne.io/fyne/v2"

	"patchbay/core/api"
	"patchbay/ui/window/kit"
)

const allServers = "All servers"

type pane struct {
	*reader
	content fyne.CanvasObject
	choice  *kit.Select
	// names are the servers behind the choice's options, after the "" that stands for all.
	names  []string
	chosen string
}

// New returns the Logs pane.
func New(env *kit.Env) kit.Pane {
	const choiceWidth = 220
	p := &pane{reader: newReader(env)}
	p.choice = kit.NewSelect(nil, func(string) {
		p.chosen = p.names[max(0, p.choice.SelectedIndex())]
		p.follow(p.chosen)
	})
	p.content = kit.Page("Logs", p.reader.content, kit.Sized(choiceWidth, 0, p.choice))
	return p
}

func (p *pane) Content() fyne.CanvasObject { return p.content }

func (p *pane) Choose(server string) { p.chosen = server }

func (p *pane) Show(status api.Status) {
	names := []string{""}
	for _, server := range status.Servers {
		names = append(names, server.Name)
	}
	if !slices.Equal(names, p.names) {
		p.names, p.choice.Options = names, []string{allServers}
		for _, name := range names[1:] {
			p.choice.Options = append(p.choice.Options, kit.PlainLine(name))
		}
	}
	i := max(0, slices.Index(names, p.chosen))
	p.chosen = names[i]
	if p.choice.Selected != p.choice.Options[i] {
		p.choice.Selected = p.choice.Options[i]
		p.choice.Refresh()
	}
	p.follow(p.chosen)
}

type tab struct{ *reader }

// NewTab returns a server's Logs tab.
func NewTab(env *kit.Env) kit.ServerTab { return tab{newReader(env)} }

func (t tab) Content() fyne.CanvasObject { return t.content }

func (t tab) Show(server api.Server) { t.follow(server.Name) }
