// Package kit is what the window's panes share, so that they look and behave alike.
//
// Widgets belong to the UI thread. Whatever waits runs through Tasks, which is
// also the only way back to that thread.
package kit

import (
	"fyne.io/fyne/v2"

	"patchbay/core/api"
	"patchbay/core/api/client"
	"patchbay/platform"
)

// Pane is one page of the window. Its methods run on the UI thread.
type Pane interface {
	Content() fyne.CanvasObject
	// Show is called as the pane comes into sight, and again with each new status until Hide.
	Show(api.Status)
	// Hide ends all of the pane's work. It is also called when the gateway goes away.
	Hide()
}

// ServerTab is a Pane within the details of a server. Show may name another
// server than the last time, with no Hide in between.
type ServerTab interface {
	Content() fyne.CanvasObject
	Show(api.Server)
	Hide()
}

// Searcher is a pane or tab that has a search field.
type Searcher interface{ FocusSearch() }

// Chooser is a pane that can turn to one server. Choose is called before Show
// when the window is sent to a place that names one.
type Chooser interface{ Choose(server string) }

// Draft is a pane that can hold changes which are not saved. The window asks before it leaves them.
type Draft interface{ Unsaved() bool }

// Discarder is a Draft that is kept when it is left, and so must be told to drop its changes.
type Discarder interface{ Discard() }

// Env is the window, as a pane sees it.
type Env struct {
	Gateway *client.Client
	Tasks   *Tasks
	Frame   fyne.Window
	// Go turns the window to a place.
	Go func(api.Place)
	// Report shows why an action came to nothing, above the pane. Nil clears it.
	Report func(error)
	// OpenBrowser may wait, so call it in the background.
	OpenBrowser func(address string) error
	// AskPath lets the person choose a file. Panes use OpenFile and SaveFile.
	AskPath func(request PathRequest, chosen func(path string))
	// OnThemeChosen is told of each SetTheme.
	OnThemeChosen func(ThemeChoice)

	theme   ThemeChoice
	dialogs []*Dialog
}

// NewEnv gives frame the theme and the keys of the kit. The caller sets Go and Report.
func NewEnv(frame fyne.Window, gateway *client.Client, tasks *Tasks) *Env {
	e := &Env{Gateway: gateway, Tasks: tasks, Frame: frame, OpenBrowser: platform.OpenBrowser, OnThemeChosen: func(ThemeChoice) {}}
	e.AskPath = e.showFileDialog
	e.SetTheme(ThemeSystem)
	frame.SetPadded(false)
	frame.Canvas().SetOnTypedKey(e.typedKey)
	return e
}

// Focus gives the keyboard to a control that is in sight.
func (e *Env) Focus(control fyne.Focusable) { e.Frame.Canvas().Focus(control) }

// Stage makes content the only thing in a stack. What leaves gives up the
// keyboard, and what enters catches up with the theme.
func (e *Env) Stage(stack *fyne.Container, content fyne.CanvasObject) {
	if len(stack.Objects) == 1 && stack.Objects[0] == content {
		return
	}
	if focused, ok := e.Frame.Canvas().Focused().(fyne.CanvasObject); ok && holds(stack, focused) {
		e.Frame.Canvas().Unfocus()
	}
	stack.Objects = []fyne.CanvasObject{content}
	stack.Refresh()
}
