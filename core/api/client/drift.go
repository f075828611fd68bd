package client

import (
	"context"
	"encoding/json"
	"net/http"

	"patchbay/core/api"
)

// Review returns how a server's tools differ from their pins, without waking it.
func (c *Client) Review(ctx context.Context, server string) (api.Review, error) {
	var review api.Review
	err := c.do(ctx, request{method: http.MethodGet, path: serverPath(server) + "/drift"}, &review)
	return review, err
}

// Accept pins the changes of the review with this id, and is refused if they are
// no longer the latest. It waits for the start of a server that they had blocked.
func (c *Client) Accept(ctx context.Context, server, id string) (api.Server, error) {
	var status api.Server
	body, err := json.Marshal(api.Acceptance{ID: id})
	if err == nil {
		err = c.do(ctx, request{method: http.MethodPost, path: serverPath(server) + "/drift/accept", body: body, timeout: actionTimeout}, &status)
	}
	return status, err
}
