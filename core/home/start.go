package home

import (
	"context"
	"fmt"

	"github.com/gofrs/flock"
)

// GatewayOutput is the path of the file that a gateway prints to when it was started in the background.
func (d Dir) GatewayOutput() string { return d.file("gateway.log") }

// ClaimStart waits until this process alone may start the home's gateway.
func (d Dir) ClaimStart(ctx context.Context) (*Claim, error) {
	if err := d.Create(); err != nil {
		return nil, err
	}
	lock := flock.New(d.file("start.lock"))
	if _, err := lock.TryLockContext(ctx, pollInterval); err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", lock.Path(), err)
	}
	return &Claim{lock}, nil
}
