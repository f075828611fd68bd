//go:build e2e

package install

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"patchbay/e2e/harness"
)

const tarballName = "patchbay-VERSION-linux-" + runtime.GOARCH + ".tar.gz"

// unpackTarball returns a folder that holds what the tarball's one folder does.
func unpackTarball(t *testing.T, h *harness.Home) string {
	t.Helper()
	folder := t.TempDir()
	run(t, h, "tar", "--extract", "--strip-components=1", "--directory", folder, "--file", packaged(t, tarballName))
	return folder
}

func TestTheTarballInstallsWorksAndLeavesNothing(t *testing.T) {
	h, parent := newUser(t), t.TempDir()
	prefix := filepath.Join(parent, "Zoë's programs")
	h.Env = append(h.Env, "PREFIX="+prefix)
	unpacked := unpackTarball(t, h)
	if said := run(t, h, unpacked+"/install.sh"); !strings.Contains(said, prefix+"/bin is not on your PATH") {
		t.Errorf("the installer said:\n%s", said)
	}
	harness.Check(t, os.RemoveAll(unpacked))

	useFromTheMenu(t, h, prefix)
	run(t, h, prefix+"/share/patchbay/uninstall.sh")
	if left := contents(t, parent); len(left) > 0 {
		t.Errorf("left behind: %q", left)
	}
}

func TestAnUpgradeSparesTheRunningGatewayAndRemovalSparesWhatIsNotOurs(t *testing.T) {
	h := newUser(t)
	local := filepath.Join(h.User, ".local")
	harness.Check(t, os.MkdirAll(local+"/share/icons", 0o700))
	unpacked := unpackTarball(t, h)
	run(t, h, unpacked+"/install.sh")
	h.Program = local + "/bin/patchbay"
	gateway := h.Start("serve")
	h.Run("autostart", "on")
	harness.Check(t, os.WriteFile(local+"/bin/other", nil, 0o700))

	if said := run(t, h, unpacked+"/install.sh"); !strings.Contains(said, "until you quit it") {
		t.Errorf("the installer said:\n%s", said)
	}
	doMainJob(t, h)

	run(t, h, unpacked+"/uninstall.sh")
	if code := gateway.Wait(); code != 0 {
		t.Errorf("the gateway exited with %d", code)
	}
	if left, want := contents(t, local), []string{"bin", "bin/other", "share", "share/icons"}; !slices.Equal(left, want) {
		t.Errorf("left %q, want %q", left, want)
	}
	if left := contents(t, h.User+"/.config/autostart"); len(left) > 0 {
		t.Errorf("still started at login: %q", left)
	}
	_, err := os.Stat(h.Dir.Config())
	harness.Check(t, err)
}

func TestRemovalWaitsUntilEditorsAreDisconnected(t *testing.T) {
	h := newUser(t)
	harness.Check(t, os.Mkdir(h.User+"/.cursor", 0o700))
	unpacked := unpackTarball(t, h)
	run(t, h, unpacked+"/install.sh")
	h.Program = h.User + "/.local/bin/patchbay"
	h.Start("serve")
	h.Run("connect", "cursor", "--yes")

	file := h.User + "/.cursor/mcp.json"
	connected, err := os.ReadFile(file)
	harness.Check(t, err)
	for _, text := range []string{string(connected) + "}", string(connected)} {
		harness.Check(t, os.WriteFile(file, []byte(text), 0o600))
		refusal := h.Spawn(unpacked + "/uninstall.sh")
		if refusal.Wait() != 1 || !strings.Contains(refusal.Output(), "patchbay disconnect") {
			t.Fatalf("with the editor's file\n%s\nit said:\n%s", text, refusal.Output())
		}
	}
	doMainJob(t, h)
	h.Run("disconnect", "cursor", "--yes")
	run(t, h, unpacked+"/uninstall.sh")
}

func TestRemovalWaitsIfItCannotTellHowEditorsStand(t *testing.T) {
	h := newUser(t)
	// The folder's name ends as the program's does.
	prefix := h.User + "/bin/patchbay"
	h.Env = append(h.Env, "PREFIX="+prefix)
	unpacked := unpackTarball(t, h)
	run(t, h, unpacked+"/install.sh")
	harness.Check(t, os.WriteFile(string(h.Dir)+"/editors.json", []byte("{"), 0o600))

	refusal := h.Spawn(unpacked + "/uninstall.sh")
	if refusal.Wait() != 1 || !strings.Contains(refusal.Output(), "editors.json is damaged") {
		t.Fatalf("it said:\n%s", refusal.Output())
	}
	run(t, h, prefix+"/bin/patchbay", "version")
	run(t, h, unpacked+"/uninstall.sh", "--force")
	if _, err := os.Stat(prefix); err == nil {
		t.Errorf("%s is left", prefix)
	}
}

func TestTheInstallerRefusesAFolderThatAMenuCannotName(t *testing.T) {
	h := newUser(t)
	unpacked, parent := unpackTarball(t, h), t.TempDir()
	for _, prefix := range []string{"relative", parent + "/100%", parent + "/two\nlines"} {
		h.Env = append(h.Env, "PREFIX="+prefix)
		if refusal := h.Spawn(unpacked + "/install.sh"); refusal.Wait() != 1 || !strings.Contains(refusal.Output(), "Set PREFIX to") {
			t.Errorf("for %q it said:\n%s", prefix, refusal.Output())
		}
	}
	if made := contents(t, parent); len(made) > 0 {
		t.Errorf("it made %q", made)
	}
}

func TestTheChecksumsCoverThePackages(t *testing.T) {
	h, sums := newUser(t), packaged(t, "SHA256SUMS")
	report := run(t, h, "env", "--chdir", filepath.Dir(sums), "sha256sum", "--check", sums)
	for _, name := range []string{debName, tarballName} {
		if !strings.Contains(report, filepath.Base(packaged(t, name))+": OK") {
			t.Errorf("%s is not in:\n%s", name, report)
		}
	}
}
