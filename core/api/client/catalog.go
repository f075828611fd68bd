package client

import (
	"context"
	"encoding/json"
	"net/http"

	"patchbay/core/api"
)

// Catalog returns all that a server offers, hidden tools too, without waking it.
func (c *Client) Catalog(ctx context.Context, server string) (api.Catalog, error) {
	var catalog api.Catalog
	err := c.do(ctx, request{method: http.MethodGet, path: serverPath(server) + "/catalog"}, &catalog)
	return catalog, err
}

// SwitchTools shows or hides tools of a server by editing the config.
func (c *Client) SwitchTools(ctx context.Context, server string, enabled bool, tools ...string) (api.ToolsSwitched, error) {
	var switched api.ToolsSwitched
	body, err := json.Marshal(api.ToolSwitch{Tools: tools, Enabled: &enabled})
	if err == nil {
		err = c.do(ctx, request{method: http.MethodPatch, path: serverPath(server) + "/tools", body: body}, &switched)
	}
	return switched, err
}
