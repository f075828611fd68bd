//go:build e2e

// Package upgrade_test has the built program use the home of every release.
//
// testdata/VERSION is a user's folder as that release left it, and never changes
// once released. This writes the one for the version in FyneApp.toml, on Linux:
//
//	go test -tags e2e ./e2e/upgrade -run TestThisRelease -keep
//
// The homes hold the ports, names and texts of this package's constants, so those
// cannot change either. A check of something new must pass over the older homes.
package upgrade_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"patchbay/e2e/harness"
)

func TestMain(m *testing.M) {
	switch strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe") {
	case "server", "npx":
		playServer()
	case "docker":
		playEngine()
	default:
		m.Run()
	}
}

// eachRelease runs a test on every kept fixture.
func eachRelease(t *testing.T, test func(t *testing.T, fixture string)) {
	t.Helper()
	found, err := filepath.Glob(filepath.Join("testdata", "*", factsFile))
	if len(found) == 0 {
		t.Fatalf("no home is kept: %v", err)
	}
	for _, facts := range found {
		fixture := filepath.Dir(facts)
		t.Run(filepath.Base(fixture), func(t *testing.T) { test(t, fixture) })
	}
}

// thisRelease is where the built program's fixture is kept.
func thisRelease(t *testing.T) string {
	t.Helper()
	about := decoded[struct{ Version string }](t, harness.NewHome(t, harness.Config{}).Run("version", "--json"))
	return filepath.Join("testdata", about.Version)
}

func TestEveryReleasesHomeOpensWhole(t *testing.T) { eachRelease(t, useHome) }
