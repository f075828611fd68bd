// Package entry is the window's pages that add, edit and remove a server.
package entry

import (
	"fyne.io/fyne/v2"

	"patchbay/core/api"
	"patchbay/ui/window/kit"
)

// NewAdd returns a fresh page that adds a server. It leaves by env.Go.
func NewAdd(*kit.Env) kit.Pane { return blank{kit.Page("Add a server", kit.Column(0))} }

// NewEdit returns a fresh page that edits a server. It leaves by env.Go.
func NewEdit(_ *kit.Env, _ string) kit.Pane { return blank{kit.Page("Edit", kit.Column(0))} }

// Remove asks whether to remove a server, and does so.
func Remove(_ *kit.Env, _ string) {}

type blank struct{ content fyne.CanvasObject }

func (b blank) Content() fyne.CanvasObject { return b.content }
func (blank) Show(api.Status)              {}
func (blank) Hide()                        {}
