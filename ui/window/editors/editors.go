// Package editors is the window's pane that connects editors.
package editors

import (
	"fyne.io/fyne/v2"

	"patchbay/core/api"
	"patchbay/ui/window/kit"
)

// New returns the Editors pane.
func New(*kit.Env) kit.Pane { return blank{kit.Page("Editors", kit.Column(0))} }

// NewSection returns the part of the first-run page that offers the editors found. It does not scroll.
func NewSection(*kit.Env) kit.Pane { return blank{kit.Column(0)} }

type blank struct{ content fyne.CanvasObject }

func (b blank) Content() fyne.CanvasObject { return b.content }
func (blank) Show(api.Status)              {}
func (blank) Hide()                        {}
