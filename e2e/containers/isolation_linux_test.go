//go:build e2e

package containers

import (
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"patchbay/e2e/harness"
)

func TestEachProjectHasAContainerWithItsFolder(t *testing.T) {
	underBoth(t, func(t *testing.T, e *engine) {
		h := e.home(`{"probe": {"image": "IMAGE", "isolation": "project", "container": {"runtime": "RUNTIME", "volumes": ["${workspaceFolder}:/src:ro"]}}}`)
		h.Start("serve")
		for _, name := range []string{"my shop", "blog"} {
			folder := filepath.Join(h.User, name)
			harness.Check(t, os.Mkdir(folder, 0o700))
			harness.Check(t, os.WriteFile(filepath.Join(folder, "name"), []byte(name), 0o600))
			wantAll(t, [2]string{connect(h, "probe?project="+url.QueryEscape(folder)).ask("read", "/src/name"), name})
		}
		if all := e.containers(); len(all) != 2 {
			t.Errorf("there are %q, want one for each project", all)
		}
		h.Run("stop", "probe")
		e.awaitOnly(nil)
	})
}
