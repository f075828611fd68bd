package daemon

import "patchbay/core/editors"

// newEditors also starts keeping when each client was last seen.
func (d *Daemon) newEditors() *editors.Manager {
	d.workers.Go(func() {
		d.trust.KeepVisits(d.ctx, func(err error) { d.log.Warn("cannot record when editors were last seen", "error", err) })
	})
	return editors.New(d.home, editors.ThisMachine(), d.trust, d.vault)
}
