package client

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"patchbay/core/api"
)

// Activity returns the latest calls that a filter picks.
func (c *Client) Activity(ctx context.Context, filter api.CallFilter) (api.Activity, error) {
	var activity api.Activity
	err := c.do(ctx, request{method: http.MethodGet, path: "/activity?" + filter.Query().Encode()}, &activity)
	return activity, err
}

// FollowActivity calls handle with what Activity would return, and then with
// each new run of calls, until ctx or the stream ends.
func (c *Client) FollowActivity(ctx context.Context, filter api.CallFilter, handle func(api.Activity)) error {
	return stream(ctx, c, "/activity?follow=true&"+filter.Query().Encode(), handle)
}

// CallDetail returns one call of the record, with its arguments and result if they were kept.
func (c *Client) CallDetail(ctx context.Context, id int64) (api.CallDetail, error) {
	var detail api.CallDetail
	err := c.do(ctx, request{method: http.MethodGet, path: "/activity/" + strconv.FormatInt(id, 10)}, &detail)
	return detail, err
}

// ExportActivity writes every call that a filter picks, oldest first.
func (c *Client) ExportActivity(ctx context.Context, w io.Writer, filter api.CallFilter, format api.ExportFormat) error {
	query := filter.Query()
	query.Set("format", string(format))
	body, err := c.open(ctx, request{method: http.MethodGet, path: "/activity/export?" + query.Encode()})
	if err != nil {
		return err
	}
	defer body.Close()
	if _, err := io.Copy(w, body); err != nil {
		return fmt.Errorf("the export broke off: %w", err)
	}
	return nil
}

// ChangeActivity edits the config's settings for the record. It returns once
// what they no longer allow has been deleted.
func (c *Client) ChangeActivity(ctx context.Context, change api.ActivityChange) (api.ActivitySettings, error) {
	var settings api.ActivitySettings
	body, err := json.Marshal(change)
	if err == nil {
		err = c.do(ctx, request{method: http.MethodPatch, path: "/activity/settings", body: body}, &settings)
	}
	return settings, err
}

// ClearActivity deletes the whole record of calls.
func (c *Client) ClearActivity(ctx context.Context) error {
	return c.do(ctx, request{method: http.MethodDelete, path: "/activity"}, nil)
}
