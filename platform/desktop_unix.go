//go:build unix

package platform

import "syscall"

const programSuffix = ""

// windowAttributes keep the window clear of our terminal's signals.
func windowAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
