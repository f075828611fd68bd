//go:build windows

package windows

import (
	"fmt"
	"os"
	"unicode/utf16"
	"unsafe"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"
)

const (
	runKey = `Software\Microsoft\Windows\CurrentVersion\Run`
	// approvalKey is where Settings and Task Manager switch a Run value off, with an odd first byte.
	approvalKey = `Software\Microsoft\Windows\CurrentVersion\Explorer\StartupApproved\Run`
	// maxRunLine is the longest command line that Windows starts from the Run key.
	maxRunLine = 260
)

// RunProgram returns the program that the user's Run value starts, or "" if it is switched off.
func RunProgram(name string) (string, error) {
	key, err := registry.OpenKey(registry.CURRENT_USER, runKey, registry.QUERY_VALUE)
	if err != nil {
		return "", err
	}
	defer key.Close()
	line, _, err := key.GetStringValue(name)
	if err != nil || line == "" || switchedOff(name) {
		return "", err
	}
	command, err := windows.DecomposeCommandLine(line)
	if err != nil {
		return "", err
	}
	return command[0], nil
}

func switchedOff(name string) bool {
	key, err := registry.OpenKey(registry.CURRENT_USER, approvalKey, registry.QUERY_VALUE)
	if err != nil {
		return false
	}
	defer key.Close()
	approval, _, _ := key.GetBinaryValue(name)
	return len(approval) > 0 && approval[0]&1 == 1
}

// SetRun has the command started at each login of this user.
func SetRun(name string, command []string) error {
	line := windows.ComposeCommandLine(command)
	if len(utf16.Encode([]rune(line))) > maxRunLine {
		return fmt.Errorf("the command is longer than the %d characters that Windows allows; use shorter paths: %s", maxRunLine, line)
	}
	key, _, err := registry.CreateKey(registry.CURRENT_USER, runKey, registry.SET_VALUE)
	if err != nil {
		return err
	}
	defer key.Close()
	if err := key.SetStringValue(name, line); err != nil || !switchedOff(name) {
		return err
	}
	return deleteValue(approvalKey, name)
}

// DeleteRun undoes SetRun.
func DeleteRun(name string) error { return deleteValue(runKey, name) }

func deleteValue(path, name string) error {
	key, err := registry.OpenKey(registry.CURRENT_USER, path, registry.SET_VALUE)
	if err != nil {
		return err
	}
	defer key.Close()
	return key.DeleteValue(name)
}

// LeaveOwnConsole closes a console that Windows opened for this process alone.
// One that a shell shares stays.
func LeaveOwnConsole() {
	kernel := windows.NewLazySystemDLL("kernel32.dll")
	var ids [2]uint32
	if count, _, _ := kernel.NewProc("GetConsoleProcessList").Call(uintptr(unsafe.Pointer(&ids)), uintptr(len(ids))); count != 1 {
		return
	}
	// The console's handles are given out again, and what is printed later would land in some file.
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return
	}
	for id, stream := range map[uint32]**os.File{
		windows.STD_INPUT_HANDLE: &os.Stdin, windows.STD_OUTPUT_HANDLE: &os.Stdout, windows.STD_ERROR_HANDLE: &os.Stderr,
	} {
		_ = windows.SetStdHandle(id, windows.Handle(null.Fd()))
		_ = (*stream).Close()
		*stream = null
	}
	_, _, _ = kernel.NewProc("FreeConsole").Call()
}
