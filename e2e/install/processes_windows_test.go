//go:build e2e

package install

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/windows"

	"patchbay/e2e/harness"
	"patchbay/platform"
)

const joinConsoleVar = "INSTALL_JOIN_CONSOLE"

// Only a process with no console can join another's, so hasConsole starts this program again to try.
func init() {
	pid, err := strconv.Atoi(os.Getenv(joinConsoleVar))
	if err != nil {
		return
	}
	joined, _, err := windows.NewLazySystemDLL("kernel32.dll").NewProc("AttachConsole").Call(uintptr(pid))
	if joined != 0 {
		os.Exit(0)
	}
	os.Exit(int(err.(syscall.Errno))) //nolint:errorlint // Call returns nothing else.
}

func hasConsole(t *testing.T, pid uint32) bool {
	t.Helper()
	self, err := os.Executable()
	harness.Check(t, err)
	probe := exec.CommandContext(harness.Context(t), self)
	probe.Env = append(os.Environ(), fmt.Sprint(joinConsoleVar, "=", pid))
	probe.SysProcAttr = platform.WithoutTerminal()
	err = probe.Run()
	if err != nil && probe.ProcessState.ExitCode() != int(windows.ERROR_INVALID_HANDLE) {
		t.Fatalf("cannot tell whether %d has a console: %v", pid, err)
	}
	return err == nil
}

func processesOf(t *testing.T, program string) (pids []uint32) {
	t.Helper()
	snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPPROCESS, 0)
	harness.Check(t, err)
	defer func() { harness.Check(t, windows.CloseHandle(snapshot)) }()
	entry := windows.ProcessEntry32{Size: uint32(unsafe.Sizeof(windows.ProcessEntry32{}))}
	for err := windows.Process32First(snapshot, &entry); err == nil; err = windows.Process32Next(snapshot, &entry) {
		if strings.EqualFold(windows.UTF16ToString(entry.ExeFile[:]), filepath.Base(program)) && sameFile(programOf(entry.ProcessID), program) {
			pids = append(pids, entry.ProcessID)
		}
	}
	return pids
}

// programOf returns "" for a process that has gone.
func programOf(pid uint32) string {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, pid)
	if err != nil {
		return ""
	}
	defer func() { _ = windows.CloseHandle(process) }()
	var path [windows.MAX_LONG_PATH]uint16
	size := uint32(len(path))
	_ = windows.QueryFullProcessImageName(process, 0, &path[0], &size)
	return windows.UTF16ToString(path[:])
}

// sameFile allows for short names, such as RUNNER~1.
func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}
