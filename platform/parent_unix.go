//go:build unix

package platform

import "os"

func watchParent() (hasEnded func() bool, release func()) {
	parent := os.Getppid()
	return func() bool { return os.Getppid() != parent }, func() {}
}
