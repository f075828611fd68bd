package platform

import (
	"strings"
	"testing"

	"golang.org/x/sys/windows/registry"
)

func TestAutostartFollowsTaskManagersSwitch(t *testing.T) {
	entry := scratchAutostart(t)
	expectAutostart(t, entry, entry.Set(true), AutostartState{On: true})
	key, _, err := registry.CreateKey(registry.CURRENT_USER, `Software\Microsoft\Windows\CurrentVersion\Explorer\StartupApproved\Run`, registry.SET_VALUE)
	if err != nil {
		t.Fatal(err)
	}
	defer key.Close()
	expectAutostart(t, entry, key.SetBinaryValue(entry.ID, []byte{3, 0, 0, 0}), AutostartState{})
	expectAutostart(t, entry, entry.Set(true), AutostartState{On: true})

	entry.Args = []string{strings.Repeat("x", 260)}
	if entry.Set(true) == nil {
		t.Error("a command too long to be started was written")
	}
}
