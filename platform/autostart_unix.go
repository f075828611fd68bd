//go:build unix

package platform

import (
	"os"
	"path/filepath"
	"runtime"

	"patchbay/platform/unix"
)

func autostartFormat() unix.AutostartFormat {
	if runtime.GOOS == "darwin" {
		return unix.LaunchAgent{}
	}
	return unix.DesktopEntry{}
}

func readAutostart(id string) (string, error) {
	path, err := autostartFormat().Path(id)
	if err != nil {
		return "", err
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	return autostartFormat().Program(text), nil
}

func writeAutostart(a Autostart) error {
	path, err := autostartFormat().Path(a.ID)
	if err != nil {
		return err
	}
	text, err := autostartFormat().Encode(a.ID, a.Name, a.command())
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return WriteFileAtomic(path, text)
}

func removeAutostart(id string) error {
	path, err := autostartFormat().Path(id)
	if err != nil {
		return err
	}
	return os.Remove(path)
}

func leaveOwnConsole() {}
