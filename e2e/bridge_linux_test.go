//go:build e2e

package e2e_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"patchbay/e2e/harness"
)

func procField(t *testing.T, pid int, name string) int {
	t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	harness.Check(t, err)
	_, rest, _ := strings.Cut(string(status), "\n"+name+":")
	value, err := strconv.Atoi(strings.Fields(rest)[0])
	harness.Check(t, err)
	return value
}

func TestPatchbayOutlivesTheEditorThatStartedItAndTheBridgeDoesNot(t *testing.T) {
	h := harness.NewHome(t, harness.Config{Servers: harness.Servers{"memory": harness.Memory(t)}})
	quitAfterwards(t, h)
	project, pidFile := t.TempDir(), filepath.Join(h.User, "bridge.pid")
	leakRead, leak, err := os.Pipe()
	harness.Check(t, err)
	defer leakRead.Close()

	// This editor has a desktop but does not pass it on, and leaves a pipe of its own open.
	const script = `exec 4<&0; env -u XDG_CURRENT_DESKTOP "$0" stdio <&4 & echo $! >"$1"; wait`
	editor := h.Command(harness.Context(t), "sh", "-c", script, harness.Binary(t), pidFile)
	editor.Env = append(editor.Env, "XDG_CURRENT_DESKTOP=Plain")
	editor.Dir, editor.ExtraFiles, editor.SysProcAttr = project, []*os.File{leak}, &syscall.SysProcAttr{Setpgid: true}
	b := speakTo(t, editor)
	harness.Check(t, leak.Close())
	harness.Check(t, b.ask(bridgeHello).Err())
	text, err := os.ReadFile(pidFile)
	harness.Check(t, err)
	bridge, err := strconv.Atoi(strings.TrimSpace(string(text)))
	harness.Check(t, err)

	h.Run("start", "memory")
	gateway := procField(t, h.Server("memory").PID, "PPid")
	if parent := procField(t, gateway, "PPid"); parent == bridge || procField(t, gateway, "NSsid") != gateway {
		t.Errorf("Patchbay is in the editor's tree or session: its parent is %d, the bridge %d", parent, bridge)
	}
	if dir, _ := os.Readlink(fmt.Sprintf("/proc/%d/cwd", gateway)); dir != h.User {
		t.Errorf("Patchbay works in %s", dir)
	}
	environment, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", gateway))
	harness.Check(t, err)
	wantText(t, string(environment), "XDG_CURRENT_DESKTOP=Plain")

	harness.Check(t, editor.Process.Kill()) // Stdin stays open, as the test holds it.
	harness.WaitFor(t, "the bridge to end", func() bool { return !harness.Alive(bridge) })
	deadline, _ := harness.Context(t).Deadline()
	harness.Check(t, leakRead.SetReadDeadline(deadline))
	if _, err := io.ReadAll(leakRead); err != nil {
		t.Errorf("Patchbay holds the editor's pipe: %v", err)
	}
	if !isRunning(h) {
		t.Error("Patchbay ended with the editor")
	}
}
