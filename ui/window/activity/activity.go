// Package activity is the window's list of calls.
package activity

import (
	"fyne.io/fyne/v2"

	"patchbay/core/api"
	"patchbay/ui/window/kit"
)

// New returns the Activity pane.
func New(*kit.Env) kit.Pane { return blank{kit.Page("Activity", kit.Column(0))} }

type blank struct{ content fyne.CanvasObject }

func (b blank) Content() fyne.CanvasObject { return b.content }
func (blank) Show(api.Status)              {}
func (blank) Hide()                        {}
