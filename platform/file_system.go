package platform

import "runtime"

// System names this operating system as Go does, for tables of other programs' paths.
const System = runtime.GOOS
