package client

import (
	"context"
	"encoding/json"
	"net/http"

	"patchbay/core/api"
)

// PlanImport tells what Import would do, and changes nothing.
func (c *Client) PlanImport(ctx context.Context, r api.ImportRequest) (api.ImportPlan, error) {
	return c.postImport(ctx, "/import/plan", r)
}

// Import adds servers from editors or a file. What fails for one file or editor is in the plan's Failures.
func (c *Client) Import(ctx context.Context, r api.ImportRequest) (api.ImportPlan, error) {
	return c.postImport(ctx, "/import", r)
}

func (c *Client) postImport(ctx context.Context, path string, r api.ImportRequest) (api.ImportPlan, error) {
	var plan api.ImportPlan
	body, err := json.Marshal(r)
	if err == nil {
		err = c.do(ctx, request{method: http.MethodPost, path: path, body: body, timeout: actionTimeout}, &plan)
	}
	return plan, err
}
