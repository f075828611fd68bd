package platform

import (
	"syscall"

	"patchbay/platform/windows"
)

// detachments are tried in order: a job may refuse to let a process leave it.
func detachments() []*syscall.SysProcAttr {
	return []*syscall.SysProcAttr{windows.OutsideJob(), windows.WithoutConsole()}
}

// keepFilesToOurselves has nothing to do, since os/exec lists the handles that a child inherits.
func keepFilesToOurselves() {}
