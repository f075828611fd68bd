package client

import (
	"context"
	"encoding/json"
	"net/http"

	"patchbay/core/api"
)

// Policy returns the rules of a server or, with "", of the top level.
func (c *Client) Policy(ctx context.Context, server string) (api.Policy, error) {
	var policy api.Policy
	err := c.do(ctx, request{method: http.MethodGet, path: policyPath(server)}, &policy)
	return policy, err
}

// SetPolicy replaces those rules in the config, and returns them once they are in force.
func (c *Client) SetPolicy(ctx context.Context, server string, policy api.Policy) (api.Policy, error) {
	var saved api.Policy
	body, err := json.Marshal(policy)
	if err == nil {
		err = c.do(ctx, request{method: http.MethodPut, path: policyPath(server), body: body}, &saved)
	}
	return saved, err
}

// Verdicts returns what the rules make of each of a server's tools, without waking it.
func (c *Client) Verdicts(ctx context.Context, server string) (api.Verdicts, error) {
	var verdicts api.Verdicts
	err := c.do(ctx, request{method: http.MethodGet, path: serverPath(server) + "/verdicts"}, &verdicts)
	return verdicts, err
}

// EndAllowances ends all of a server's Allowances now.
func (c *Client) EndAllowances(ctx context.Context, server string) error {
	return c.do(ctx, request{method: http.MethodDelete, path: serverPath(server) + "/allowances"}, nil)
}

// Approval returns one of the status's Approvals with its arguments uncut.
func (c *Client) Approval(ctx context.Context, id string) (api.Approval, error) {
	var approval api.Approval
	err := c.do(ctx, request{method: http.MethodGet, path: "/approvals/" + segment(id)}, &approval)
	return approval, err
}

// Decide closes one of the status's Approvals. One that no longer waits is refused with 404.
func (c *Client) Decide(ctx context.Context, id string, decision api.Decision) error {
	body, err := json.Marshal(api.Deciding{Decision: decision})
	if err != nil {
		return err
	}
	return c.do(ctx, request{method: http.MethodPost, path: "/approvals/" + segment(id), body: body}, nil)
}

func policyPath(server string) string {
	if server == "" {
		return "/policy"
	}
	return serverPath(server) + "/policy"
}
