package client

import (
	"context"
	"net/http"

	"patchbay/core/api"
)

// Stats returns a server's figures. Each request reads the system's process
// table, so ask only while somebody is looking, and at most once a second.
func (c *Client) Stats(ctx context.Context, name string) (api.Stats, error) {
	var stats api.Stats
	err := c.do(ctx, request{method: http.MethodGet, path: serverPath(name) + "/stats"}, &stats)
	return stats, err
}
