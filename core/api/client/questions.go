package client

import (
	"context"
	"encoding/json"
	"net/http"

	"patchbay/core/api"
)

// Answer closes one of the status's Questions.
func (c *Client) Answer(ctx context.Context, id string, answer api.Answer) error {
	body, err := json.Marshal(answer)
	if err != nil {
		return err
	}
	return c.do(ctx, request{method: http.MethodPost, path: "/questions/" + segment(id), body: body}, nil)
}
