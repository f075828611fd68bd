//go:build e2e && linux

package desktop

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"github.com/mark3labs/mcp-go/mcp"

	"patchbay/core/api"
	"patchbay/e2e/harness"
	"patchbay/ui/window/kit"
)

func TestAnApprovalIsClickedInTheRealPrompt(t *testing.T) {
	folder := t.TempDir()
	d := newDesktop(t, harness.Servers{"files": always(harness.Filesystem(t, folder))})
	d.Env = append(d.Env, "FYNE_SCALE=1")
	daemon, tray := d.startNotifications(), d.startTray()
	tray.await("files — Running")
	_, err := d.API.SetPolicy(t.Context(), "", api.Policy{Rules: api.Rules{Ask: []string{api.Writes}}})
	harness.Check(t, err)
	p := person{desktop: d, twin: openTwin(t, d.Home, kit.ThemeLight)}
	editor := d.Connect("/mcp")
	// write returns where the file would be, and what tells whether the call succeeded.
	write := func(name string) (string, <-chan bool) {
		path := filepath.Join(folder, name)
		return path, callInBackground(t, editor, "files__write_file", fmt.Sprintf(`{"path": %q, "content": "private words"}`, path))
	}
	decide := func(button string) {
		p.twin.WaitForText("private words")
		p.awaitColour(p.twin.Control("Allow once"))
		p.click(p.twin.Control(button))
		p.twin.WaitForNoText("private words")
		daemon.awaitOnScreen(0)
	}

	allowed, succeeded := write("allowed.txt")
	p.id, _ = d.awaitWindow()
	if shown := daemon.await("e2e wants to call write_file on files"); strings.Contains(shown, "private") || strings.Contains(shown, folder) {
		t.Errorf("the notification gives the arguments away: %s", shown)
	}
	tray.await("Approve or deny write")
	p.awaitColour(p.twin.Control("Allow once"))
	d.run("xdotool", "key", "Return", "space", "Tab", "Tab", "Tab", "Return")
	d.awaitStillWindow()
	p.awaitColour(p.twin.Control("Allow once"))
	if _, err := os.Stat(allowed); err == nil || len(d.Status().Approvals) != 1 {
		t.Fatal("the call was decided before any click")
	}
	decide("Allow once")
	if !<-succeeded {
		t.Error("the allowed call failed")
	}
	if text, err := os.ReadFile(allowed); string(text) != "private words" {
		t.Errorf("the server wrote %q: %v", text, err)
	}

	denied, succeeded := write("denied.txt")
	decide("Deny")
	if <-succeeded {
		t.Error("the denied call succeeded")
	}
	if _, err := os.Stat(denied); err == nil {
		t.Error("the denied call reached the server")
	}
}

// awaitColour waits until a primary button of the real window is no longer grey, and so takes a click.
func (p person) awaitColour(button fyne.CanvasObject) {
	p.t.Helper()
	harness.WaitFor(p.t, "the button to be enabled", func() bool {
		at := fyne.CurrentApp().Driver().AbsolutePositionForObject(button)
		crop := fmt.Sprintf("20x20+%.0f+%.0f", at.X, at.Y)
		return p.run("import", "-silent", "-window", p.id, "-crop", crop, "-format", "%[fx:mean.b-mean.r>0.3]", "info:") == "1"
	})
}

func callInBackground(t *testing.T, editor *harness.Client, tool, arguments string) (succeeded <-chan bool) {
	outcome := make(chan bool, 1)
	go func() {
		result, err := editor.CallTool(t.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)}})
		outcome <- err == nil && !result.IsError
	}()
	return outcome
}
