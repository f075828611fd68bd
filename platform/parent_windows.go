package platform

import "patchbay/platform/windows"

func watchParent() (hasEnded func() bool, release func()) {
	parent, err := windows.OpenParent()
	if err != nil {
		return func() bool { return false }, func() {}
	}
	return parent.HasEnded, parent.Close
}
