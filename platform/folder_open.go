package platform

import (
	"fmt"
	"path/filepath"
)

// OpenFolder shows one of Patchbay's own folders in the file manager, making it if need be.
func OpenFolder(path string) error {
	// An absolute path cannot pass for a flag or a URL, and a folder is not run as a file would be.
	folder, err := filepath.Abs(path)
	if err == nil {
		err = MakePrivateDir(folder)
	}
	if err == nil {
		err = openOnDesktop(folder + string(filepath.Separator))
	}
	if err != nil {
		return fmt.Errorf("cannot open %s: %w", path, err)
	}
	return nil
}
