//go:build windows

package windows

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/windows"
)

// OutsideJob is WithoutConsole for a program that must outlive our job.
func OutsideJob() *syscall.SysProcAttr {
	attributes := WithoutConsole()
	attributes.CreationFlags |= windows.CREATE_BREAKAWAY_FROM_JOB
	return attributes
}

// Parent is the process that started this one. Holding it keeps its id from being used again.
type Parent windows.Handle

// OpenParent fails if the parent has gone or is not ours to watch. Close must follow.
func OpenParent() (Parent, error) {
	handle, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(os.Getppid()))
	return Parent(handle), err
}

// HasEnded does not wait.
func (p Parent) HasEnded() bool {
	event, _ := windows.WaitForSingleObject(windows.Handle(p), 0)
	return event == windows.WAIT_OBJECT_0
}

// Close lets the parent go.
func (p Parent) Close() { _ = windows.CloseHandle(windows.Handle(p)) }

// HasEnded reports whether no process runs with this id. One that is not ours to watch counts as running.
func HasEnded(pid int) bool {
	handle, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return errors.Is(err, windows.ERROR_INVALID_PARAMETER)
	}
	process := Parent(handle)
	defer process.Close()
	return process.HasEnded()
}
