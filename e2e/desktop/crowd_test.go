//go:build e2e && linux

package desktop

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"patchbay/e2e/harness"
)

// keepScreenshot saves the screen for a person to look at, if PATCHBAY_SHOTS names a folder.
func (d *desktop) keepScreenshot(name string) {
	if dir := os.Getenv("PATCHBAY_SHOTS"); dir != "" {
		d.awaitStillScreen()
		d.run("import", "-silent", "-window", "root", filepath.Join(dir, name+".png"))
	}
}

func sleepers(t testing.TB, n int) harness.Servers {
	servers, echo := harness.Servers{}, harness.Build(t, "patchbay/e2e/bench/echo")
	for i := range n {
		servers[fmt.Sprintf("server-%03d", i+1)] = harness.Server{Command: echo}
	}
	return servers
}

func TestTheMenuStaysOpenWhileEverythingChanges(t *testing.T) {
	servers := sleepers(t, 3)
	d := newDesktop(t, servers)
	tray := d.startTray()
	quit, well := tray.await("Quit"), tray.awaitTooltip("Patchbay")
	tray.openWithMouse()
	change := func(name string, server harness.Server, label string) {
		t.Helper()
		before := tray.openMenus()
		servers[name] = server
		d.WriteConfig(harness.Config{Servers: servers})
		tray.await(label)
		harness.WaitFor(t, "the open menu to grow", func() bool {
			now := tray.openMenus()
			if len(now) != 1 {
				t.Fatalf("with %s the open menus are %v", name, now)
			}
			return now[0].height > before[0].height
		})
	}

	change("a mute one", always(harness.Server{Command: "sleep", Args: []string{"600"}}), "a mute one — Starting")
	busy := tray.awaitTooltip("Patchbay is starting servers")
	change("R&D_<i>db", always(harness.Server{Command: "no-such-program"}), "See why R&D__<i>db failed")
	attention := tray.awaitTooltip("Patchbay needs attention")
	d.keepScreenshot("menu")
	if well == busy || busy == attention || attention == well || tray.await("Quit").id != quit.id {
		t.Error("two states share an icon, or the menu was built anew")
	}
}

func TestAHundredServersFitTheScreenAndToggleWithTheMouse(t *testing.T) {
	d := newDesktop(t, sleepers(t, 100))
	tray := d.startTray()
	tray.await("server-081 to server-100")
	tray.await("server-100 — ")

	tray.clickFirstWithMouse()
	harness.WaitFor(t, "the submenu", func() bool { return len(tray.openMenus()) == 2 })
	menus := tray.openMenus()
	slices.SortFunc(menus, func(a, b box) int { return a.left - b.left })
	if page := menus[1]; menus[0].height > 600 || page.height > 600 {
		t.Errorf("the menus are %+v", menus)
	}
	d.Run("disable", "server-002")
	tray.await("server-002 — Off")
	d.keepScreenshot("hundred")
	x := fmt.Sprint(menus[1].left + 60)
	d.run("xdotool", "mousemove", "--sync", x, "74", "mousemove", "--sync", x, fmt.Sprint(menus[1].top+18), "click", "1")
	tray.await("server-001 — Off")
}
