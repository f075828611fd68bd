// Package window is the settings window.
package window

import (
	"fyne.io/fyne/v2"

	"patchbay/assets"
	"patchbay/core/api/client"
	"patchbay/ui/window/kit"
	"patchbay/ui/window/servers"
)

// Icon is the app's icon.
var Icon = fyne.NewStaticResource("icon.png", assets.Icon)

// Run fills frame and shows it until the person closes it.
func Run(frame fyne.Window, gateway *client.Client, closed func()) {
	frame.SetOnClosed(closed)
	frame.SetContent(servers.New(kit.NewEnv(frame, gateway, kit.NewTasks(fyne.Do))).Content())
	frame.ShowAndRun()
}
