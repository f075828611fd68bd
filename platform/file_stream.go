package platform

import (
	"errors"
	"fmt"
	"io"
	"os"
)

// StreamToFile is WriteFileAtomic for content that write produces bit by bit,
// in a place that the person chose. A device or a pipe is written to as it is.
func StreamToFile(path string, write func(io.Writer) error) error {
	if info, err := os.Stat(path); err != nil || info.Mode().IsRegular() {
		return writeAtomic(path, write)
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err == nil {
		err = errors.Join(write(file), file.Close())
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}
