package home

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"patchbay"
	"patchbay/platform"
)

// Autostart returns the entry that starts this program in this home at login.
// Each home has its own. The home goes as a flag, since Windows' entries cannot
// set a variable.
func (d Dir) Autostart() (platform.Autostart, error) {
	program, err := platform.OwnProgram()
	about := patchbay.About()
	entry := platform.Autostart{ID: about.ID, Name: about.Name, Program: program, Args: []string{"autostart", "run"}}
	if base, _ := os.UserConfigDir(); string(d) != filepath.Join(base, "patchbay") {
		sum := sha256.Sum256([]byte(d))
		entry.ID += fmt.Sprintf("-%x", sum[:4])
		entry.Args = append(entry.Args, "--home", string(d))
	}
	return entry, err
}
