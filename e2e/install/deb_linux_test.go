//go:build e2e

package install

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"patchbay/e2e/harness"
)

const debName = "patchbay_VERSION_" + runtime.GOARCH + ".deb"

func TestTheDebInstallsWorksAndLeavesNothing(t *testing.T) {
	h, root, database := newUser(t), t.TempDir(), t.TempDir()
	// Told of this machine's packages, dpkg checks the dependencies against them.
	run(t, h, "cp", "/var/lib/dpkg/status", database)
	for _, folder := range []string{"info", "updates"} {
		harness.Check(t, os.Mkdir(filepath.Join(database, folder), 0o700))
	}
	h.Env = append(h.Env, "PATH="+filepath.Join(root, "usr/bin")+":"+os.Getenv("PATH")+":/usr/sbin:/sbin")
	dpkg := []string{"--instdir", root, "--admindir", database, "--log", filepath.Join(database, "log"), "--force-not-root"}

	run(t, h, "dpkg", append(dpkg, "--install", packaged(t, debName))...)
	useFromTheMenu(t, h, filepath.Join(root, "usr"))
	run(t, h, "dpkg", append(dpkg, "--remove", "patchbay")...)
	if left := contents(t, root); len(left) > 0 {
		t.Errorf("left behind: %q", left)
	}
}

func TestTheDebPassesLintian(t *testing.T) {
	run(t, newUser(t), "lintian", "--fail-on", "error,warning", packaged(t, debName))
}
