//go:build e2e

package containers

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"patchbay/e2e/harness"
)

// image is the probe in a scratch image.
const image = "localhost/probe"

// probeFolder is a build context, with the probe built once for all tests.
var probeFolder string

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	if os.Getuid() != 0 {
		return errors.New("these tests start container engines, which takes root; run `make e2e`")
	}
	if os.Getenv(confinedVariable) == "" {
		return confine()
	}
	if probeFolder, err = os.MkdirTemp("", "probe"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(probeFolder) }()
	build := exec.Command("go", "build", "-ldflags=-s", "-o", probeFolder, "./probe")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("cannot build the probe: %w\n%s", err, out)
	}
	m.Run()
	return nil
}

const confinedVariable = "PATCHBAY_TEST_CONFINED"

// confinement hides the machine's network and engines from the tests, and what their engines leave from the machine.
const confinement = `resolver=$(readlink -f /etc/resolv.conf)
for dir in /run /var/lib/containers /var/lib/cni /etc/docker /opt/containerd; do
	mkdir -p $dir && mount -t tmpfs none $dir || exit
done
case $resolver in /run/*) install -D /dev/null "$resolver";; esac
mkdir /run/lock && ip link set lo up && exec "$@"`

// confine starts this program anew, in namespaces of its own.
func confine() error {
	unshare, err := exec.LookPath("unshare")
	if err != nil {
		return err
	}
	args := append([]string{unshare, "--mount", "--net", "sh", "-c", confinement, "sh"}, os.Args...)
	return syscall.Exec(unshare, args, append(os.Environ(), confinedVariable+"=1"))
}

// engine is a Docker or a Podman with storage, state and socket of its own.
type engine struct {
	t            *testing.T
	runtime, dir string
	// operator is who runs its daemon and its client.
	operator *harness.Home
	env      []string
	daemon   *harness.Process
}

// underBoth runs a test with each engine, which has the image.
func underBoth(t *testing.T, test func(*testing.T, *engine)) {
	t.Helper()
	t.Parallel()
	for _, runtime := range []string{"docker", "podman"} {
		t.Run(runtime, func(t *testing.T) {
			t.Parallel()
			e := newEngine(t, runtime)
			e.start()
			test(t, e)
		})
	}
}

const containersConf = `[containers]
default_ulimits = ["nofile=1024:1024", "nproc=4096:4096"]
[network]
network_config_dir = "DIR/networks"
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "none"
lock_type = "file"
tmp_dir = "DIR/tmp"
`

const storageConf = `[storage]
driver = "overlay"
graphroot = "DIR/storage"
runroot = "DIR/run"
[storage.options.overlay]
skip_mount_home = "true"
`

const registriesConf = `[[registry]]
location = "docker.io"
blocked = true
[[registry]]
location = "127.0.0.1"
insecure = true
`

// newEngine points both clients at its folder, so that neither can reach the machine's own.
func newEngine(t *testing.T, runtime string) *engine {
	t.Helper()
	dir, err := os.MkdirTemp("", "pb") //nolint:usetesting // A socket's path must be short.
	harness.Check(t, err)
	t.Cleanup(func() {
		harness.WaitFor(t, "the engine to let go of "+dir, func() bool { return os.RemoveAll(dir) == nil })
	})
	e := &engine{t: t, runtime: runtime, dir: dir, env: []string{"DOCKER_HOST=unix://" + dir + "/api"}}
	for name, text := range map[string]string{"CONTAINERS_CONF": containersConf, "CONTAINERS_STORAGE_CONF": storageConf, "CONTAINERS_REGISTRIES_CONF": registriesConf} {
		e.env = append(e.env, name+"="+e.write(name, text))
	}
	e.operator = e.home(`{}`)
	return e
}

func (e *engine) write(name, text string) (path string) {
	e.t.Helper()
	path = filepath.Join(e.dir, name)
	harness.Check(e.t, os.WriteFile(path, []byte(strings.ReplaceAll(text, "DIR", e.dir)), 0o600))
	return path
}

// daemonScript runs in namespaces of its own. There dockerd finds no other
// containerd, removes nobody's bridge, reaches no registry and leaves no mount.
const daemonScript = `mount -t tmpfs none /run && ip link set lo up &&
exec dockerd --config-file DIR/daemon.json --data-root DIR/data --exec-root DIR/exec --pidfile DIR/pid \
	--host unix://DIR/api --bridge none --iptables=false --ip-forward=false --ip-masq=false`

func (e *engine) start() {
	e.t.Helper()
	if e.runtime == "docker" {
		e.write("daemon.json", `{}`)
		e.daemon = e.operator.Spawn("unshare", "--mount", "--net", "sh", e.write("daemon.sh", daemonScript))
		harness.WaitFor(e.t, "dockerd", func() bool {
			if e.daemon.Exited() {
				e.t.Fatal("dockerd has exited")
			}
			_, err := e.try("version")
			return err == nil
		})
	}
	e.t.Cleanup(func() {
		if left := e.containers(); len(left) > 0 {
			e.t.Errorf("containers are left: %q", left)
			e.remove(left...)
		}
	})
	archive := filepath.Join(e.dir, "probe.tar")
	harness.Check(e.t, exec.Command("tar", "-C", probeFolder, "-cf", archive, "probe").Run())
	e.do("import", "--change", `ENTRYPOINT ["/probe"]`, archive, image)
}

func (e *engine) try(args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), harness.Patience) // Also after the test's own has ended.
	defer cancel()
	var stderr strings.Builder
	cmd := e.operator.Command(ctx, e.runtime, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}

func (e *engine) do(args ...string) string {
	e.t.Helper()
	out, err := e.try(args...)
	harness.Check(e.t, err)
	return out
}

func (e *engine) remove(ids ...string) {
	_, _ = e.try(append([]string{"kill"}, ids...)...)
	_, _ = e.try(append([]string{"rm", "--force"}, ids...)...)
}

// containers returns the ids of all, running or not, sorted.
func (e *engine) containers() (ids []string) {
	e.t.Helper()
	harness.WaitFor(e.t, "a list of containers", func() bool {
		out, err := e.try("ps", "--all", "--quiet") // Podman fails if one goes while it looks.
		ids = strings.Fields(out)
		return err == nil
	})
	slices.Sort(ids)
	return ids
}

// home takes mcpServers, in which RUNTIME stands for the engine and IMAGE for the probe.
func (e *engine) home(servers string) *harness.Home {
	e.t.Helper()
	h := harness.NewHome(e.t, harness.Config{})
	makesPodmanRemote := func(entry string) bool { return strings.HasPrefix(entry, "CONTAINER_HOST=") }
	h.Env = append(slices.DeleteFunc(h.Env, makesPodmanRemote), e.env...)
	e.configure(h, servers)
	return h
}

func (e *engine) configure(h *harness.Home, servers string) {
	e.t.Helper()
	h.WriteConfigText(`{"listen": "127.0.0.1:0", "mcpServers": ` + strings.NewReplacer("RUNTIME", e.runtime, "IMAGE", image).Replace(servers) + "}")
}

// startRegistry moves the image to a registry on the engine's loopback, and returns its name there.
func (e *engine) startRegistry() (string, *harness.Process) {
	e.t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Check(e.t, err)
	address := listener.Addr().String()
	harness.Check(e.t, listener.Close())
	e.write("CONTAINERS_REGISTRIES_CONF", strings.Replace(registriesConf, "127.0.0.1", address, 1))
	command := []string{"docker-registry", "serve", e.write("registry.yml",
		"version: 0.1\nstorage: {filesystem: {rootdirectory: DIR/registry}}\nhttp: {addr: '"+address+"'}\n")}
	if e.daemon != nil {
		command = append([]string{"nsenter", "--net", "--target", strconv.Itoa(e.daemon.PID())}, command...)
	}
	registry := e.operator.Spawn(command[0], command[1:]...)
	harness.WaitFor(e.t, "the registry", func() bool { return strings.Contains(registry.Output(), "listening on") })
	name := address + "/probe:1"
	e.do("tag", image, name)
	e.do("push", name)
	e.do("rmi", image, name)
	return name, registry
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

// probe is a client of one server.
type probe struct{ *harness.Client }

func connect(h *harness.Home, server string) probe { return probe{h.Connect("/mcp/" + server)} }

func (p probe) ask(tool, of string) string {
	return strings.TrimSpace(p.Call(tool, `{"of": `+strconv.Quote(of)+`}`))
}

// limit reads a file of the container's cgroup, by its names in versions 1 and 2.
func (p probe) limit(v1, v2 string) string {
	return strings.TrimSuffix(p.ask("read", "/sys/fs/cgroup/"+v1)+p.ask("read", "/sys/fs/cgroup/"+v2), " 100000")
}
