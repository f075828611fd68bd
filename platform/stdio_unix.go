//go:build unix

package platform

import (
	"io/fs"
	"os"
	"syscall"
)

// PolledStdio returns stdin and stdout such that waiting on them holds no thread,
// and a function that undoes this. It returns nils unless both are pipes or sockets.
func PolledStdio() (in, out *os.File, restore func()) {
	for _, file := range []*os.File{os.Stdin, os.Stdout} {
		if info, err := file.Stat(); err != nil || info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 {
			return nil, nil, nil
		}
	}
	setNonblock := func(on bool) {
		// If this fails, the file just blocks as before.
		_, _ = syscall.SetNonblock(syscall.Stdin, on), syscall.SetNonblock(syscall.Stdout, on)
	}
	setNonblock(true)
	in, out = os.NewFile(uintptr(syscall.Stdin), "stdin"), os.NewFile(uintptr(syscall.Stdout), "stdout")
	return in, out, func() { setNonblock(false) }
}
