// Package servers is the window's list of servers, and the details of one.
package servers

import (
	"fyne.io/fyne/v2"

	"patchbay/core/api"
	"patchbay/ui/window/kit"
)

// New returns the Servers pane.
func New(*kit.Env) kit.Pane { return blank{kit.Page("Servers", kit.Column(0))} }

type blank struct{ content fyne.CanvasObject }

func (b blank) Content() fyne.CanvasObject { return b.content }
func (blank) Show(api.Status)              {}
func (blank) Hide()                        {}
