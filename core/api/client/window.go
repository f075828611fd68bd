package client

import (
	"context"
	"encoding/json"
	"net/http"

	"patchbay/core/api"
)

// RaiseWindow asks the open window to come to the front, and to show place.
func (c *Client) RaiseWindow(ctx context.Context, place api.Place) error {
	body, err := json.Marshal(place)
	if err != nil {
		return err
	}
	return c.do(ctx, request{method: http.MethodPost, path: "/window/raise", body: body}, nil)
}
