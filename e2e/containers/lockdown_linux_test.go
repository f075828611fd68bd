//go:build e2e

package containers

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"patchbay/e2e/harness"
)

func wantAll(t *testing.T, pairs ...[2]string) {
	t.Helper()
	for i, pair := range pairs {
		if pair[0] != pair[1] {
			t.Errorf("%d: got %q, want %q", i, pair[0], pair[1])
		}
	}
}

func TestTheLockDownFromInside(t *testing.T) {
	underBoth(t, func(t *testing.T, e *engine) {
		env := map[string]string{
			"TOKEN": `a "secret" = #1`, "PEM": "first-line\nsecond-line", "EMPTY": "", "HOME": "/nowhere", "PATH": "/nothing",
			"DOCKER_HOST": "unix://" + e.dir + "/other", "CONTAINER_HOST": "unix://" + e.dir + "/other",
		}
		written, err := json.Marshal(env)
		harness.Check(t, err)
		const args = `"--privileged","--","--help","--remote","a b"`
		h := e.home(`{"probe": {"image": "IMAGE", "args": [` + args + `], "env": ` + string(written) + `, "container": {"runtime": "RUNTIME"}}}`)
		h.Env = append(h.Env, "FTP_PROXY=http://ada:password@127.0.0.1:1")
		h.Start("serve")
		p := connect(h, "probe")

		wantIn(t, p.ask("read", "/proc/self/status"), "CapEff:\t0000000000000000", "CapBnd:\t0000000000000000", "NoNewPrivs:\t1")
		wantIn(t, p.ask("read", "/proc/mounts"), "size=65536k")
		wantAll(t,
			[2]string{p.ask("interfaces", ""), "lo"},
			[2]string{p.ask("write", "/state"), "open /state: read-only file system"},
			[2]string{p.ask("write", "/tmp/state"), "<nil>"},
			[2]string{p.limit("memory/memory.limit_in_bytes", "memory.max"), "536870912"},
			[2]string{p.limit("cpu/cpu.cfs_quota_us", "cpu.max"), "100000"},
			[2]string{p.limit("pids/pids.max", "pids.max"), "256"},
			[2]string{p.ask("args", ""), `["/probe",` + args + `]`},
			[2]string{p.ask("env", "CONTAINERS_CONF"), ""},
			[2]string{p.ask("env", "FTP_PROXY"), ""},
		)
		for name, value := range env {
			wantAll(t, [2]string{p.ask("env", name), value})
		}
		table, err := exec.Command("ps", "-ww", "-A", "-o", "args=").Output()
		harness.Check(t, err)
		if text := string(table); !strings.Contains(text, "--env=PEM") || strings.Contains(text, env["TOKEN"]) || strings.Contains(text, "second-line") {
			t.Error("ps does not show the client, or shows a value")
		}

		folder := filepath.Join(h.User, "my notes, all")
		harness.Check(t, os.Mkdir(folder, 0o700))
		harness.Check(t, os.Chown(folder, 1234, 1234))
		harness.Check(t, os.Link(filepath.Join(probeFolder, "probe"), filepath.Join(folder, "other")))
		// With no runtime, it gets the one that answers.
		h.Run("add", "open", "--image", image, "-v", "./my notes, all:/notes", "-v", folder+":/view:ro", "--read-only=false",
			"--memory", "1g", "--cpus", "0.5", "--pids", "99", "--user", "1234:1234", "--entrypoint", "/view/other", "--", "-x")
		p = connect(h, "open")
		wantIn(t, p.ask("read", "/proc/self/status"), "Uid:\t1234", "CapBnd:\t0000000000000000")
		wantAll(t,
			[2]string{p.ask("write", "/notes/a"), "<nil>"},
			[2]string{p.ask("read", "/view/a"), "written"},
			[2]string{p.ask("write", "/view/b"), "open /view/b: read-only file system"},
			[2]string{p.ask("write", "/state"), "open /state: permission denied"},
			[2]string{p.limit("memory/memory.limit_in_bytes", "memory.max"), "1073741824"},
			[2]string{p.limit("cpu/cpu.cfs_quota_us", "cpu.max"), "50000"},
			[2]string{p.limit("pids/pids.max", "pids.max"), "99"},
			[2]string{p.ask("args", ""), `["/view/other","-x"]`},
		)
	})
}

func TestANetworkAndAnEntrypointWithArguments(t *testing.T) {
	underBoth(t, func(t *testing.T, e *engine) {
		e.do("network", "create", "--internal", "own")
		h := e.home(`{"probe": {"image": "IMAGE", "args": ["b"], "container": {"runtime": "RUNTIME", "network": "own", "entrypoint": ["/probe", "-a"]}}}`)
		h.Start("serve")
		p := connect(h, "probe")
		wantIn(t, p.ask("interfaces", ""), "eth0")
		wantAll(t, [2]string{p.ask("args", ""), `["/probe","-a","b"]`})
	})
}

func TestAFailureNamesTheSettingToChange(t *testing.T) {
	underBoth(t, func(t *testing.T, e *engine) {
		h := e.home(`{}`)
		h.Start("serve")
		for name, test := range map[string]struct{ flag, hint string }{
			"write":    {"--read-only", `"readOnly": false`},
			"dial":     {"--network=none", `"network": "bridge"`},
			"allocate": {"--memory=32m", `32 MiB. Raise "memory"`},
			"spawn":    {"--pids=20", `Raise "pids"`},
			"absent":   {"--entrypoint=/absent", `Check "entrypoint"`},
		} {
			h.Run("add", name, "--image", image, "--runtime", e.runtime, "--env", "MISBEHAVE="+name, test.flag)
			wantIn(t, h.Try("start", name).Stderr, test.hint)
			h.Run("remove", name)
		}
	})
}

func TestADaemonThatIsDownIsNamedAndFoundOnceItRuns(t *testing.T) {
	t.Parallel()
	e := newEngine(t, "docker")
	h := e.home(`{
		"probe": {"image": "IMAGE", "container": {"runtime": "docker"}},
		"typed": {"command": "docker", "args": ["run", "-i", "--rm", "--pull=never", "--network=none", "IMAGE"]}}`)
	// As after a launch from the desktop, with the client only where Docker Desktop puts it.
	client, err := exec.LookPath("docker")
	harness.Check(t, err)
	desktop := filepath.Join(h.User, "Applications/Docker.app/Contents/Resources/bin/docker")
	harness.Check(t, os.MkdirAll(filepath.Dir(desktop), 0o700))
	harness.Check(t, os.Symlink(client, desktop))
	h.Env = append(h.Env, "PATH="+t.TempDir())

	if report := h.Try("doctor").Stdout; strings.Count(report, "Docker is not running") != 2 {
		t.Errorf("doctor says:\n%s", report)
	}
	gateway := h.Start("serve")
	wantIn(t, h.Try("start", "probe").Stderr, "Docker is not running", "Start Docker Desktop")
	wantIn(t, h.Try("start", "typed").Stderr, "Start Docker Desktop")

	e.start()
	defer gateway.Stop()
	for _, name := range []string{"probe", "typed"} {
		h.Run("restart", name)
	}
	wantIn(t, h.Run("doctor"), image+", in a container under "+desktop)

	harness.Check(t, os.Symlink(e.dir, filepath.Join(h.User, "link")))
	h.Run("add", "nosy", "--image", image, "--runtime", "docker", "--volume", "~/link:/data:ro")
	wantIn(t, h.Try("start", "nosy").Stderr, "is refused", e.dir+"/api")
	h.Run("add", "nosier", "--image", image, "--runtime", "docker", "--volume", "/proc:/data:ro")
	wantIn(t, h.Try("start", "nosier").Stderr, "leads to the root")
}
