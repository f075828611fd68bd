// Package harness runs the built programs as a person would, in a scratch home,
// for the end-to-end tests. Its helpers fail the test instead of returning errors.
package harness

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// binVar names the folder that make has just built the programs into. Without
// it they are built here, so that a bare `go test` never runs a stale binary.
const binVar = "PATCHBAY_BIN"

var (
	moduleRoot = sync.OnceValues(func() (string, error) {
		goMod, err := exec.Command("go", "env", "GOMOD").Output()
		return filepath.Dir(strings.TrimSpace(string(goMod))), err
	})
	gatewayBinary = sync.OnceValues(func() (string, error) { return program("patchbay", runtime.GOOS == "darwin") })
	windowBinary  = sync.OnceValues(func() (string, error) { return program("patchbay-window", true) })
)

// Binary returns the path of the built patchbay.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := gatewayBinary()
	Check(t, err)
	return path
}

// WindowBinary returns the path of the built patchbay-window, which lies beside
// Binary. Its first build takes minutes.
func WindowBinary(t testing.TB) string {
	t.Helper()
	path, err := windowBinary()
	Check(t, err)
	return path
}

// Path returns the absolute form of a slash-separated path in the repository.
func Path(t testing.TB, path string) string {
	t.Helper()
	root, err := moduleRoot()
	Check(t, err)
	return filepath.Join(root, filepath.FromSlash(path))
}

// Build compiles a main package that needs no cgo, for this test alone, and
// returns the program's path.
func Build(t testing.TB, pkg string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), executable(filepath.Base(pkg)))
	Check(t, build(path, pkg, false))
	return path
}

func program(name string, cgo bool) (string, error) {
	if dir := os.Getenv(binVar); dir != "" {
		return exec.LookPath(filepath.Join(dir, executable(name)))
	}
	root, err := moduleRoot()
	if err != nil {
		return "", err
	}
	path := filepath.Join(root, "bin", executable(name))
	// Packages are tested side by side, and one must not replace the program that another runs.
	turn := flock.New(filepath.Join(root, "bin", ".building"))
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), turn.Lock()); err != nil {
		return "", err
	}
	defer turn.Close()
	return path, build(path, "patchbay/app/cmd/"+name, cgo)
}

func build(output, pkg string, cgo bool) error {
	cmd := exec.Command("go", "build", "-o", output, pkg)
	if !cgo {
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("cannot build %s: %w\n%s", pkg, err, out)
	}
	return nil
}

func executable(name string) string {
	if runtime.GOOS == "windows" {
		return name + ".exe"
	}
	return name
}
