//go:build e2e && linux

package desktop

import (
	"cmp"
	"flag"
	"path/filepath"
	"strconv"
	"testing"

	"patchbay/e2e/harness"
)

var screenshots = flag.String("screenshots", "", "keep the screenshots in this `folder`, given from the repository's root")

// TestScreenshots draws the menu and the window in both themes. It also makes
// the pictures in docs/images.
func TestScreenshots(t *testing.T) {
	var kept string
	if *screenshots != "" {
		kept = harness.Path(t, *screenshots)
	}
	for theme, gtkTheme := range map[string]string{"light": "Adwaita", "dark": "Adwaita:dark"} {
		t.Run(theme, func(t *testing.T) {
			off := harness.Memory(t)
			off.Disabled = true
			d := newBareDesktop(t, harness.Servers{
				"everything":  always(harness.Everything(t)),
				"files":       always(harness.Filesystem(t, t.TempDir())),
				"git":         {Command: "mcp-server-git-2", Start: "always"},
				"memory":      always(harness.Memory(t)),
				"scratch_pad": off,
			})
			d.Env = append(d.Env, "FYNE_THEME="+theme, "GTK_THEME="+gtkTheme)
			d.startDisplay()
			d.startBus()
			d.startPanel()
			tray := d.startTray()
			for _, label := range []string{"everything — Running", "files — Running", "git — Failed", "memory — Running"} {
				tray.await(label)
			}
			tray.click("Open Patchbay")
			id, _ := d.awaitWindow()
			d.awaitListening(id)
			d.run("xdotool", "windowmove", "--sync", id, "430", "56")
			tray.openWithMouse()

			d.awaitStillScreen()
			brightness, err := strconv.ParseFloat(d.run("import", "-silent", "-window", id, "-format", "%[fx:mean]", "info:"), 64)
			harness.Check(t, err)
			if (brightness < 0.5) != (theme == "dark") {
				t.Errorf("the window's brightness is %.2f", brightness)
			}
			// The bare screen is black, and becomes a desktop's colour.
			d.run("convert", "x:root", "-fill", "#59607a", "-draw", "color 1,719 floodfill", "-depth", "8", "-strip",
				filepath.Join(cmp.Or(kept, t.TempDir()), "desktop-"+theme+".png"))
		})
	}
}

// awaitStillScreen waits until several looks in a row find the same picture.
func (d *desktop) awaitStillScreen() {
	d.t.Helper()
	var last string
	repeats := 0
	harness.WaitFor(d.t, "the screen to settle", func() bool {
		signature := d.run("import", "-silent", "-window", "root", "-format", "%#", "info:")
		if repeats++; signature != last {
			last, repeats = signature, 0
		}
		return repeats == 3
	})
}
