package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"patchbay/core/api"
	"patchbay/core/wire"
)

// ErrStreamEnded means that the gateway closed a stream, or went away.
var ErrStreamEnded = errors.New("the gateway closed the stream")

const reconnectDelay = 500 * time.Millisecond

// Events calls handle for each event, a snapshot first, until ctx or the stream ends.
func (c *Client) Events(ctx context.Context, handle func(api.Event)) error {
	return stream(ctx, c, "/events", handle)
}

// Watch is Events that reconnects until ctx ends. It calls lost with the cause
// once for each outage; a snapshot then marks the return.
func (c *Client) Watch(ctx context.Context, handle func(api.Event), lost func(error)) {
	c.watch(ctx, "/events", handle, lost)
}

// Attend is Watch for a caller that can show Questions to a person. While
// nobody attends, the gateway refuses them at once.
func (c *Client) Attend(ctx context.Context, handle func(api.Event), lost func(error)) {
	c.watch(ctx, "/events?person=true", handle, lost)
}

func (c *Client) watch(ctx context.Context, path string, handle func(api.Event), lost func(error)) {
	reported := false
	for {
		err := stream(ctx, c, path, func(event api.Event) {
			reported = false
			handle(event)
		})
		if ctx.Err() != nil {
			return
		}
		if !reported {
			reported = true
			lost(err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(reconnectDelay):
		}
	}
}

// FollowLogs calls handle with the last tail lines (0 for all that are kept;
// the first run may be empty) and then with each new run, until ctx or the
// stream ends.
func (c *Client) FollowLogs(ctx context.Context, name string, tail int, handle func(api.Logs)) error {
	return stream(ctx, c, logsPath(name, tail)+"&follow=true", handle)
}

func stream[T any](ctx context.Context, c *Client, path string, handle func(T)) error {
	body, err := c.open(ctx, request{method: http.MethodGet, path: path})
	if err != nil {
		return err
	}
	defer body.Close()
	events := wire.NewEventReader(body, wire.MaxMessage)
	for {
		event, err := events.Next()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			return fmt.Errorf("%w (%w)", ErrStreamEnded, err)
		}
		var value T
		if err := json.Unmarshal(event.Data, &value); err != nil {
			return fmt.Errorf("the gateway sent an event that does not parse: %w", err)
		}
		handle(value)
	}
}
