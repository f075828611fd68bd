//go:build e2e && linux

package desktop

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/mark3labs/mcp-go/server"

	"patchbay/e2e/harness"
	"patchbay/oauth/oauthtest"
)

// useStandInBrowser returns the file in which a browser that stays open notes its process and address.
func (d *desktop) useStandInBrowser() (note string) {
	d.t.Helper()
	dir := d.t.TempDir()
	script := fmt.Sprintf("#!/bin/sh\ncd '%s'\nprintf '%%s %%s' $$ \"$1\" >draft\nmv draft opened\nexec sleep 600\n", dir)
	harness.Check(d.t, os.WriteFile(filepath.Join(dir, "xdg-open"), []byte(script), 0o700))
	d.Env = append(d.Env, "PATH="+dir+":"+os.Getenv("PATH"))
	return filepath.Join(dir, "opened")
}

// awaitBrowser returns the process and the address of the stand-in browser.
func (d *desktop) awaitBrowser(note string) (pid int, address string) {
	d.t.Helper()
	var opened []byte
	harness.WaitFor(d.t, "the browser", func() bool {
		opened, _ = os.ReadFile(note)
		return len(opened) > 0
	})
	number, address, _ := strings.Cut(string(opened), " ")
	pid, err := strconv.Atoi(number)
	harness.Check(d.t, err)
	d.t.Cleanup(func() { _ = syscall.Kill(pid, syscall.SIGKILL) })
	return pid, address
}

func lockedServer(t *testing.T) harness.Server {
	provider := oauthtest.New()
	provider.MCP = server.NewStreamableHTTPServer(server.NewMCPServer("wiki", "1"))
	site := httptest.NewServer(provider)
	t.Cleanup(site.Close)
	return always(harness.Server{URL: site.URL + "/mcp"})
}

func TestTrayLogsInWithABrowserThatOutlivesPatchbay(t *testing.T) {
	d := newDesktop(t, harness.Servers{"wiki": lockedServer(t), "work": always(harness.Memory(t))})
	note := d.useStandInBrowser()
	tray := d.startTray()
	tray.await("wiki — Login needed")
	if _, err := os.Stat(note); err == nil {
		t.Error("a browser opened unasked")
	}

	tray.click("Log in to wiki…")
	browser, address := d.awaitBrowser(note)
	oauthtest.Visit(t, address)
	tray.await("wiki — Running")
	harness.WaitFor(t, "the item to go", func() bool {
		return !slices.ContainsFunc(tray.items(), func(it item) bool { return strings.Contains(it.label, "Log in") })
	})

	tray.process.Stop()
	d.Start("serve").Stop()
	if !harness.Alive(browser) {
		t.Error("the browser ended with Patchbay")
	}
}
