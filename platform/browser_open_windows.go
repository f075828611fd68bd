package platform

import (
	"runtime"

	"golang.org/x/sys/windows"
)

// openOnDesktop asks the shell itself, so no command line is parsed on the way.
func openOnDesktop(target string) error {
	if err := CheckDisplay(); err != nil {
		return err
	}
	address, err := windows.UTF16PtrFromString(target)
	if err != nil {
		return err
	}
	// The shell's handlers may need COM on the calling thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if windows.CoInitializeEx(0, windows.COINIT_APARTMENTTHREADED|windows.COINIT_DISABLE_OLE1DDE) == nil {
		defer windows.CoUninitialize()
	}
	return windows.ShellExecute(0, nil, address, nil, nil, windows.SW_SHOWNORMAL)
}
