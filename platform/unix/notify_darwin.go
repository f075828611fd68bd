package unix

import (
	"context"
	"os/exec"
)

// ScriptNotifier goes through AppleScript, since the notification frameworks
// serve only signed app bundles. It can neither hear a click nor take anything back.
type ScriptNotifier struct{ Name string }

// The text comes as arguments, and so is never part of the script.
const notifyScript = `on run argv
display notification (item 3 of argv) with title (item 1 of argv) subtitle (item 2 of argv)
end run`

// Show posts a notification.
func (n ScriptNotifier) Show(ctx context.Context, _, title, body string) error {
	return exec.CommandContext(ctx, "/usr/bin/osascript", "-e", notifyScript, "--", n.Name, title, body).Run()
}

// Withdraw does nothing.
func (ScriptNotifier) Withdraw(context.Context, string) {}

// Close does nothing.
func (ScriptNotifier) Close() {}
