//go:build e2e && linux

package desktop

import "testing"

func TestABridgeStartsPatchbayWithItsTray(t *testing.T) {
	d := newDesktop(t, nil)
	window := d.useStandInWindow()
	d.launchedBefore()

	// As editors do, this one keeps the desktop's variables from its servers.
	const editor = `env -i HOME="$HOME" PATH="$PATH" PATCHBAY_HOME="$PATCHBAY_HOME" PATCHBAY_SECRETS=file PATCHBAY_OSV=off PATCHBAY_REGISTRY=off "$0" stdio; exit $?`
	d.run("sh", "-c", editor, window.program)
	defer d.Run("quit")

	// A window that the start had opened would be noted before this one.
	d.awaitIcon().click("Settings…")
	window.awaitOpenings("--pane=settings")
}
