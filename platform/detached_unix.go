//go:build unix

package platform

import (
	"os"
	"strconv"
	"syscall"
)

func detachments() []*syscall.SysProcAttr { return []*syscall.SysProcAttr{{Setsid: true}} }

// keepFilesToOurselves covers what our own parent left open, which a child would inherit.
func keepFilesToOurselves() {
	open, _ := os.ReadDir("/dev/fd")
	for _, file := range open {
		if fd, err := strconv.Atoi(file.Name()); err == nil && fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
}
