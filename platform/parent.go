package platform

import (
	"context"
	"time"
)

const parentPoll = time.Second

// WithParent returns a context that also ends when the process that started this one does.
func WithParent(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	hasEnded, release := watchParent()
	go func() {
		defer release()
		defer cancel()
		poll := time.NewTicker(parentPoll)
		defer poll.Stop()
		for !hasEnded() {
			select {
			case <-poll.C:
			case <-ctx.Done():
				return
			}
		}
	}()
	return ctx, cancel
}
