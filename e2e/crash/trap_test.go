//go:build e2e && linux

package crash

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A kill that is timed by the clock nearly always misses a write, and by more on a
// busy machine. So the kernel holds each system call that changes a file until the
// test has answered it, as seccomp_unotify(2) describes. Whenever a kill comes, it
// leaves the files as they are at one of these calls.

const (
	// trappedVar has the test binary set the trap, and then become the program that its arguments name.
	trappedVar = "CRASH_TRAPPED"
	// handoverFD is the socket over which it sends the trap to the test.
	handoverFD = 3
)

var (
	// The calls whose first argument is a descriptor, and those whose second is a path.
	callsOnDescriptors = []uint32{unix.SYS_WRITE, unix.SYS_PWRITE64, unix.SYS_FTRUNCATE, unix.SYS_FSYNC}
	callsOnPaths       = []uint32{unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2, unix.SYS_UNLINKAT, unix.SYS_MKDIRAT}
)

// execTrapped returns only if it fails.
func execTrapped(argv []string) error {
	filter := []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}} // The call's number.
	for _, number := range slices.Concat(callsOnDescriptors, callsOnPaths) {
		filter = append(filter,
			unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: number, Jf: 1},
			unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_USER_NOTIF})
	}
	filter = append(filter, unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW})
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}

	runtime.LockOSThread() // A filter belongs to one thread, and to what that executes.
	unix.CloseOnExec(handoverFD)
	if err := errors.Join(os.Unsetenv(trappedVar), unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)); err != nil {
		return err
	}
	listener, _, errno := unix.RawSyscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return errno
	}
	if err := unix.Sendmsg(handoverFD, []byte{0}, unix.UnixRights(int(listener)), nil, 0); err != nil {
		return err
	}
	return unix.Exec(argv[0], argv, os.Environ())
}

// trap is the descriptor on which the kernel announces held calls.
type trap int

func receiveTrap(socket int) (trap, error) {
	control := make([]byte, unix.CmsgSpace(4))
	_, length, _, _, err := unix.Recvmsg(socket, make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	if err != nil {
		return 0, err
	}
	messages, err := unix.ParseSocketControlMessage(control[:length])
	if err != nil || len(messages) == 0 {
		return 0, errors.Join(err, errors.New("no trap was set"))
	}
	descriptors, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return 0, err
	}
	return trap(descriptors[0]), nil
}

// heldCall is the kernel's struct seccomp_notif.
type heldCall struct {
	id        uint64
	thread, _ uint32
	number, _ uint32
	_         uint64
	args      [6]uint64
}

// verdict is the kernel's struct seccomp_notif_resp.
type verdict struct {
	id, _    uint64
	_, flags uint32
}

// next waits a moment for a call.
func (t trap) next() (call heldCall, ok bool) {
	const milliseconds = 10
	watched := []unix.PollFd{{Fd: int32(t), Events: unix.POLLIN}}
	if _, err := unix.Poll(watched, milliseconds); err != nil || watched[0].Revents&unix.POLLIN == 0 {
		return call, false
	}
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(t), unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&call)))
	return call, errno == 0
}

// release reports false if a signal has interrupted the call, which then comes again.
func (t trap) release(call heldCall) bool {
	answer := verdict{id: call.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(t), unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(&answer)))
	return errno == 0
}

// target returns the path that a call is about to change, or a word such as "socket:[7]".
// Of syncs only a folder's has one, as the moment just after a rename.
func (c heldCall) target() string {
	if slices.Contains(callsOnDescriptors, c.number) {
		target, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", c.thread, c.args[0])) // The caller may have ended.
		if c.number != unix.SYS_FSYNC {
			return target
		}
		if info, err := os.Stat(target); err == nil && info.IsDir() {
			return target + "/."
		}
		return ""
	}
	memory, err := os.Open(fmt.Sprintf("/proc/%d/mem", c.thread))
	if err != nil {
		return ""
	}
	defer memory.Close()
	text := make([]byte, unix.PathMax)
	_, _ = memory.ReadAt(text, int64(c.args[1])) // It may stop short, at the end of a mapping.
	path, _, _ := bytes.Cut(text, []byte{0})
	return string(path)
}
