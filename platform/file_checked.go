package platform

import (
	"io"
	"os"
)

// WriteFileChecked is WriteFileAtomic for a file that another program writes
// too. It calls check at the last moment, and gives up with its error.
func WriteFileChecked(path string, data []byte, check func() error) error {
	return writeAtomic(path, func(w io.Writer) error {
		if _, err := w.Write(data); err != nil {
			return err
		}
		// The wait for the disk belongs before the check.
		if file, ok := w.(*os.File); ok {
			if err := file.Sync(); err != nil {
				return err
			}
		}
		return check()
	})
}
