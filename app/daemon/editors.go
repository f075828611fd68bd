package daemon

import "patchbay/core/editors"

func (d *Daemon) newEditors() *editors.Manager { return &editors.Manager{} }
