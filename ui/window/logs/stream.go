package logs

import (
	"context"
	"sync"
	"time"

	"patchbay/core/api"
	"patchbay/core/api/client"
	"patchbay/ui/window/kit"
)

const (
	// repaintPace leaves the UI thread free under a flood.
	repaintPace = 100 * time.Millisecond
	retryDelay  = 500 * time.Millisecond
)

// line names its server only in the log of all of them.
type line = api.ServerLogLine

type batch struct {
	lines []line
	// fresh marks the start of a stream, whose lines replace all before them.
	fresh bool
}

// then merges two batches, and keeps only the newest lines.
func (b batch) then(next batch) batch {
	if next.fresh {
		return next
	}
	return batch{lines: api.NewestLines(append(b.lines, next.lines...), api.MaxLogLines), fresh: b.fresh}
}

// stream follows a server's log, or with "" all logs, until ctx ends. What
// arrives while show is busy is merged, so the gateway is never kept waiting.
func stream(ctx context.Context, gateway *client.Client, server string, show func(batch)) {
	waiting := kit.NewLatest[batch]()
	var receiver sync.WaitGroup
	defer receiver.Wait()
	receiver.Go(func() {
		receive(ctx, gateway, server, func(next batch) {
			select {
			case earlier := <-waiting:
				next = earlier.then(next)
			default:
			}
			waiting.Put(next)
		})
	})
	for next, ok := waiting.Take(ctx); ok; next, ok = waiting.Take(ctx) {
		show(next)
		kit.Pause(ctx, repaintPace)
	}
}

// receive retries quietly: if the gateway or the server has gone, events say so.
func receive(ctx context.Context, gateway *client.Client, server string, got func(batch)) {
	for more := true; more; more = kit.Pause(ctx, retryDelay) {
		fresh := true
		deliver := func(lines []line) {
			got(batch{lines: lines, fresh: fresh})
			fresh = false
		}
		if server == "" {
			_ = gateway.FollowAllLogs(ctx, 0, func(logs api.AllLogs) { deliver(logs.Lines) })
			continue
		}
		_ = gateway.FollowLogs(ctx, server, 0, func(logs api.Logs) {
			lines := make([]line, len(logs.Lines))
			for i, l := range logs.Lines {
				lines[i].LogLine = l
			}
			deliver(lines)
		})
	}
}
