// Package tools is the tabs that show what a server offers.
package tools

import (
	"fyne.io/fyne/v2"

	"patchbay/core/api"
	"patchbay/ui/window/kit"
)

// New returns a server's Tools tab.
func New(*kit.Env) kit.ServerTab { return blank{kit.Column(0)} }

// NewResources returns a server's tab of resources and prompts.
func NewResources(*kit.Env) kit.ServerTab { return blank{kit.Column(0)} }

type blank struct{ content fyne.CanvasObject }

func (b blank) Content() fyne.CanvasObject { return b.content }
func (blank) Show(api.Server)              {}
func (blank) Hide()                        {}
