package client

import (
	"context"
	"net/http"
	"strconv"

	"patchbay/core/api"
)

// AllLogs is Logs for all servers at once, merged by time.
func (c *Client) AllLogs(ctx context.Context, tail int) (api.AllLogs, error) {
	var logs api.AllLogs
	err := c.do(ctx, request{method: http.MethodGet, path: allLogsPath(tail)}, &logs)
	return logs, err
}

// FollowAllLogs is FollowLogs for all servers at once, those added later too.
func (c *Client) FollowAllLogs(ctx context.Context, tail int, handle func(api.AllLogs)) error {
	return stream(ctx, c, allLogsPath(tail)+"&follow=true", handle)
}

func allLogsPath(tail int) string { return "/logs?tail=" + strconv.Itoa(tail) }
