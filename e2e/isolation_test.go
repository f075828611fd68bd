//go:build e2e

package e2e_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"patchbay/core/config"
	"patchbay/core/wire"
	"patchbay/e2e/harness"
)

// window is the Go SDK with folders open.
type window struct {
	*sdk.Client
	session *sdk.ClientSession
}

func openWindow(t *testing.T, link sdk.Transport, revision wire.Revision, folders ...string) window {
	t.Helper()
	c := sdk.NewClient(&sdk.Implementation{Name: "window", Version: "1"}, nil)
	for _, folder := range folders {
		c.AddRoots(&sdk.Root{URI: config.FolderRoot(folder).URI})
	}
	session, err := c.Connect(harness.Context(t), link, &sdk.ClientSessionOptions{ProtocolVersion: string(revision)})
	harness.Check(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return window{c, session}
}

func (w window) call(t *testing.T, tool string, arguments map[string]string) string {
	t.Helper()
	result, err := w.session.CallTool(harness.Context(t), &sdk.CallToolParams{Name: tool, Arguments: arguments})
	harness.Check(t, err)
	return result.Content[0].(*sdk.TextContent).Text
}

func overHTTP(t *testing.T, h *harness.Home) sdk.Transport {
	t.Helper()
	return &sdk.StreamableClientTransport{Endpoint: h.URL("/mcp"), HTTPClient: &http.Client{Transport: bearer(h.Token("ada"))}}
}

func overBridge(t *testing.T, h *harness.Home, folder string, flags ...string) sdk.Transport {
	t.Helper()
	bridge := h.Command(context.Background(), harness.Binary(t), append([]string{"stdio"}, flags...)...)
	bridge.Dir = folder
	return &sdk.CommandTransport{Command: bridge}
}

func newProject(t *testing.T) string {
	t.Helper()
	folder, err := config.ProjectFolder(t.TempDir())
	harness.Check(t, err)
	return folder
}

func TestFilesLandInEachEditorsProject(t *testing.T) {
	h := harness.NewHome(t, harness.Config{})
	gateway, files := h.Start("serve"), harness.Filesystem(t, "${workspaceFolder}")
	h.Run(append([]string{"add", "files", "--isolation", "project", "--", files.Command}, files.Args...)...)
	harness.WaitFor(t, "its tools, with no project", func() bool { return h.Server("files").Tools > 0 })
	wantSaved := func(w window, name, folder string) {
		t.Helper()
		answer := w.call(t, "files__write_file", map[string]string{"path": name, "content": "x"})
		if _, err := os.Stat(filepath.Join(folder, name)); err != nil {
			t.Errorf("%v, after %s", err, answer)
		}
	}

	shop, blog := newProject(t), newProject(t)
	for _, era := range []wire.Revision{wire.LatestHandshake, wire.LatestStateless} {
		wantSaved(openWindow(t, overHTTP(t, h), era, shop), "root-"+string(era), shop)
		wantSaved(openWindow(t, overBridge(t, h, blog), era), "cwd-"+string(era), blog)
		wantSaved(openWindow(t, overBridge(t, h, blog), era, shop), "root-over-cwd-"+string(era), shop)
		wantSaved(openWindow(t, overBridge(t, h, blog, "--project", "."), era, shop), "flag-over-root-"+string(era), blog)
		_, err := openWindow(t, overBridge(t, h, h.User), era).session.CallTool(harness.Context(t), &sdk.CallToolParams{Name: "files__list_allowed_directories"})
		wantText(t, fmt.Sprint(err), "?project=")
	}

	moving := openWindow(t, overHTTP(t, h), wire.LatestHandshake, shop)
	wantSaved(moving, "before", shop)
	moving.RemoveRoots(config.FolderRoot(shop).URI)
	moving.AddRoots(&sdk.Root{URI: config.FolderRoot(blog).URI})
	wantSaved(moving, "after", blog)

	byHand := h.Command(harness.Context(t), harness.Binary(t), "call", "files", "list_allowed_directories")
	byHand.Dir = blog
	allowed, err := byHand.CombinedOutput()
	harness.Check(t, err)
	wantText(t, string(allowed), blog)

	instances, status := h.Server("files").Instances, h.Run("status")
	if len(instances) != 2 {
		t.Fatalf("got the instances %+v", instances)
	}
	wantText(t, status, fmt.Sprintf("#2 %s · Running · process %d", blog, instances[1].PID))
	wantText(t, h.Run("logs", "files"), "[#1 "+filepath.Base(shop)+"] Started as process")
	gateway.Stop()
	if harness.Alive(instances[0].PID) || harness.Alive(instances[1].PID) {
		t.Error("a process outlived the gateway")
	}
}

func TestEachWindowKeepsItsOwnState(t *testing.T) {
	h := harness.Serve(t, harness.Config{})
	everything := harness.Everything(t)
	h.Run(append([]string{"add", "own", "--isolation", "session", "--", everything.Command}, everything.Args...)...)
	a, b := openWindow(t, overHTTP(t, h), wire.LatestHandshake), openWindow(t, overBridge(t, h, h.User), wire.LatestHandshake)
	var answers []string
	for _, w := range []window{a, b, a} {
		word, _, _ := strings.Cut(w.call(t, "own__toggle-simulated-logging", map[string]string{}), " ")
		answers = append(answers, word)
	}
	wantText(t, strings.Join(answers, " "), "Started Started Stopped")

	instances := h.Server("own").Instances
	harness.Check(t, b.session.Close())
	harness.WaitFor(t, "the closed window's process to end", func() bool { return !harness.Alive(instances[1].PID) })
	if left := h.Server("own").Instances; len(left) != 1 || left[0].PID != instances[0].PID {
		t.Errorf("%+v are left of %+v", left, instances)
	}
}

func TestEachClientHasItsOwnSessionAtARemoteServer(t *testing.T) {
	remote := harness.NewSDKServer(t, "legacy")
	remote.AddTool(&sdk.Tool{Name: "session", InputSchema: map[string]string{"type": "object"}}, func(_ context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: r.Session.ID()}}}, nil
	})
	h := harness.Serve(t, harness.Config{})
	h.Run("add", "far", remote.Entry.URL, "--isolation", "client")
	session := func(client string) string { return h.ConnectAs(client, "/mcp").Call("far__session", `{}`) }
	if ada, bob, again := session("ada"), session("bob"), session("ada"); ada == bob || ada != again {
		t.Errorf("ada has the sessions %s and %s, and bob %s", ada, again, bob)
	}
}
