package platform

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"
)

const (
	// launchPatience is how long a window must live to count as opened.
	launchPatience = 1500 * time.Millisecond
	// maxComplaint bounds what is quoted of a window that failed.
	maxComplaint = 600
)

// OpenWindow starts the settings window, which may outlive this process. It
// returns once the window has survived its start, or has handed over to one
// that was already open.
func OpenWindow(args ...string) error {
	if err := CheckDisplay(); err != nil {
		return fmt.Errorf("cannot open the window: %w; `patchbay status` shows the same in a terminal", err)
	}
	path, err := FindWindowProgram()
	if err != nil {
		return fmt.Errorf("cannot open the window: %s is not installed; put it beside patchbay or on the PATH", windowProgram)
	}
	// A file, because a pipe would break when this process exits first.
	stderr, err := os.CreateTemp("", "patchbay-window-*.log")
	if err != nil {
		return fmt.Errorf("cannot open the window: %w", err)
	}
	_ = os.Remove(stderr.Name()) // Windows refuses until the file is closed.

	cmd := exec.Command(path, args...)
	cmd.Stderr = stderr
	cmd.SysProcAttr = windowAttributes()
	ended := make(chan error, 1)
	go func() { ended <- runWindow(cmd, stderr) }()
	select {
	case err := <-ended:
		return err
	case <-time.After(launchPatience):
		return nil
	}
}

// runWindow lasts as long as the window, reaps it and disposes of stderr.
func runWindow(cmd *exec.Cmd, stderr *os.File) error {
	defer func() {
		_ = stderr.Close()
		_ = os.Remove(stderr.Name())
	}()
	err := cmd.Run()
	if err == nil {
		return nil
	}
	output, _ := io.ReadAll(io.NewSectionReader(stderr, 0, maxComplaint))
	complaint := cmp.Or(strings.TrimSpace(string(output)), err.Error())
	return fmt.Errorf("cannot open the window, which needs a display and OpenGL (on Debian and Ubuntu, install libgl1): %s", complaint)
}
