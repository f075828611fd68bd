// Package settings is the window's Settings pane.
package settings

import (
	"fyne.io/fyne/v2"

	"patchbay/core/api"
	"patchbay/ui/window/kit"
)

// New returns the Settings pane.
func New(*kit.Env) kit.Pane { return blank{kit.Page("Settings", kit.Column(0))} }

type blank struct{ content fyne.CanvasObject }

func (b blank) Content() fyne.CanvasObject { return b.content }
func (blank) Show(api.Status)              {}
func (blank) Hide()                        {}
