package platform

import "os"

// PolledStdio returns nils: the pipes that Windows programs are given cannot be polled.
func PolledStdio() (in, out *os.File, restore func()) { return nil, nil, nil }
