//go:build e2e && linux

package desktop

import (
	"testing"

	"patchbay/e2e/harness"
)

func TestABridgeStartsPatchbayWithItsTray(t *testing.T) {
	d := newDesktop(t, nil)

	// As editors do, this one keeps the desktop's variables from its servers.
	const editor = `env -i HOME="$HOME" PATH="$PATH" PATCHBAY_HOME="$PATCHBAY_HOME" PATCHBAY_SECRETS=file PATCHBAY_OSV=off "$0" stdio; exit $?`
	d.run("sh", "-c", editor, harness.Binary(t))
	defer d.Run("quit")
	harness.WaitFor(t, "the icon", func() bool {
		var icons []string
		return d.watcherProperty("RegisteredStatusNotifierItems").Store(&icons) == nil && len(icons) == 1
	})
	if ids := d.windows(); len(ids) > 0 {
		t.Errorf("the start opened the windows %q", ids)
	}
}
