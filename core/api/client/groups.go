package client

import (
	"context"
	"net/http"

	"patchbay/core/api"
)

// AddGroup makes the group that the change names. What starts, switches or removes a server does so for a group.
func (c *Client) AddGroup(ctx context.Context, change api.GroupChange) (api.Server, error) {
	return exchange[api.Server](ctx, c, http.MethodPost, "/groups", change, 0)
}

// ChangeGroup edits or renames a group.
func (c *Client) ChangeGroup(ctx context.Context, name string, change api.GroupChange) (api.Server, error) {
	return exchange[api.Server](ctx, c, http.MethodPatch, "/groups/"+segment(name), change, 0)
}
