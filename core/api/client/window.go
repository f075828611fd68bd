package client

import (
	"context"
	"net/http"
)

// RaiseWindow asks the open window to come to the front.
func (c *Client) RaiseWindow(ctx context.Context) error {
	return c.do(ctx, request{method: http.MethodPost, path: "/window/raise"}, nil)
}
