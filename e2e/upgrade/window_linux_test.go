//go:build e2e

package upgrade_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"patchbay/e2e/harness"
)

const windowWidth, windowHeight = "930", "570"

func TestEveryReleasesWindowKeepsItsSize(t *testing.T) { eachRelease(t, useWindow) }

// openWindow returns the id of the window, on a display of its own.
func (u user) openWindow() (window *harness.Process, id string) {
	display := u.Spawn("Xvfb", "-displayfd", "1", "-screen", "0", "1400x720x24", "-dpi", "96", "-nolisten", "tcp", "-noreset")
	number := regexp.MustCompile(`(?m)^\d+\n`)
	harness.WaitFor(u.t, "Xvfb", func() bool { return number.MatchString(display.Output()) })
	u.Env = append(u.Env, "DISPLAY=:"+strings.TrimSpace(number.FindString(display.Output())))
	window = u.Spawn(harness.WindowBinary(u.t))
	return window, strings.Fields(u.feed("", "xdotool", "search", "--sync", "--onlyvisible", "--name", "^Patchbay$"))[0]
}

func (u user) writeWindow() {
	window, id := u.openWindow()
	harness.WaitFor(u.t, "the window to note its size", func() bool {
		u.feed("", "xdotool", "windowsize", id, windowWidth, windowHeight)
		text, _ := os.ReadFile(u.path("patchbay/window.json"))
		return strings.Contains(string(text), windowWidth)
	})
	window.Stop()
}

func useWindow(t *testing.T, fixture string) {
	u, _ := thaw(t, fixture)
	_, id := u.openWindow()
	harness.WaitFor(t, "the window to have the size that it was left at", func() bool {
		return strings.Contains(u.feed("", "xdotool", "getwindowgeometry", id), windowWidth+"x"+windowHeight)
	})
}
