package daemon

import (
	"context"

	"patchbay/app/doctor"
)

// diagnose masks once more, since only the gateway knows the tokens of its logins.
func (d *Daemon) diagnose(ctx context.Context) (string, error) {
	return doctor.Examine(ctx, d.home).Shareable(d.secrets.Mask), ctx.Err()
}
