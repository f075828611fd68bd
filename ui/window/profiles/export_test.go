package profiles

import "patchbay/ui/window/kit"

// Switch lets a test press a row's switch.
func (r *row) Switch() *kit.Switch { return r.toggle }
