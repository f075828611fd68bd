package platform

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

func TestAWriteRemovesOnlyTheDraftsThatNobodyIsWriting(t *testing.T) {
	self, err := os.Executable()
	check(t, err)
	ended := exec.CommandContext(t.Context(), self, "-test.run=^$")
	check(t, ended.Run())

	const old = 2 * draftLifetime
	files := []struct {
		name  string
		age   time.Duration
		stays bool
	}{
		{draftName(ended.Process.Pid), 0, false},
		{draftName(os.Getpid()), 0, true},
		{draftName(os.Getpid()), old, false},
		{"notes.tmp", old, true},
		{".patchbay-notes", old, true},
		{".patchbay-notes.tmp", old, true},
		{".patchbay-20270105-EXPORT.tmp", 0, true},
		{".patchbay-20270105-export-of-all-the-calls-of-today.tmp", old, true},
	}
	dir := t.TempDir()
	for _, file := range files {
		path := filepath.Join(dir, file.name)
		check(t, os.WriteFile(path, nil, 0o600))
		check(t, os.Chtimes(path, time.Time{}, time.Now().Add(-file.age)))
	}
	check(t, WriteFileAtomic(filepath.Join(dir, "file"), nil))
	for _, file := range files {
		if _, err := os.Stat(filepath.Join(dir, file.name)); (err == nil) != file.stays {
			t.Errorf("%+v: %v", file, err)
		}
	}
}
