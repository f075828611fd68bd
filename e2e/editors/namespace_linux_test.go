//go:build e2e

package editors_test

import (
	"testing"

	"patchbay/e2e/harness"
)

// TestMain keeps every editor from reaching its maker, whatever it makes of its settings.
func TestMain(m *testing.M) { harness.RunOffline(m) }
