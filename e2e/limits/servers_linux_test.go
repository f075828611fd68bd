//go:build e2e

package limits_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"patchbay/core/wire"
	"patchbay/e2e/harness"
)

const (
	toolLimit    = 10_000
	pageLimit    = 1000
	callLimit    = 1024
	logLineLimit = 64 << 10
)

func TestToolsAndPages(t *testing.T) {
	manyTools, manyPages := refusal{"limit of 10,000 tools", "fewer tools"}, refusal{"limit of 1,000 pages", "fewer tools"}
	past := map[catalog]refusal{
		{Tools: toolLimit + 1, Pages: 1}:                 manyTools,
		{Tools: 100, Pages: endless}:                     manyTools,
		{Tools: 1, Pages: 1, Junk: messageLimit/2 - 100}: manyTools,
		{Tools: 1, Pages: pageLimit + 1}:                 manyPages,
		{Tools: 0, Pages: endless}:                       manyPages,
		{Tools: 1, Pages: 1, Junk: messageLimit / 2}:     {"limit of 64 MiB", "fewer tools"},
	}
	servers := harness.Servers{"full": overStdio(t, catalog{Tools: toolLimit / pageLimit, Pages: pageLimit})}
	name := func(c catalog) string { return fmt.Sprintf("past-%d-%d-%d", c.Tools, c.Pages, c.Junk) }
	for c := range past {
		servers[name(c)] = overStdio(t, c)
	}
	u := newUser(t, servers).serve()
	for c, want := range past {
		u.wantRefused(want, "start", name(c))
	}

	e := u.overHTTP("full")
	list := e.send(strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`))
	if tools := slices.Collect(list.Result.Get("tools").Elements()); len(tools) != toolLimit {
		t.Errorf("got %d tools: %.500s", len(tools), list.Raw)
	}
	e.wantServed(request{})
	u.wantOthersServed()
}

func TestToolsThatTheConfigDeclares(t *testing.T) {
	u := newUser(t, nil)
	past := strings.ReplaceAll(crowd(1, toolLimit+1), "server-0", "past")
	u.WriteConfigText(`{"listen": "127.0.0.1:0", "mcpServers": {` + crowd(1, toolLimit) + "," + past + "}}")
	u.serve().wantRefused(refusal{"limit of 10,000", "Remove some"}, "start", "past")
	if s := u.Server("server-0"); s.Error != "" {
		t.Errorf("at the limit: %s", s.Error)
	}
}

func TestCallsInFlight(t *testing.T) {
	u := serving(t, plainServer(t))
	e := u.overHTTP("s")
	e.wantServed(request{})
	type outcome struct {
		id     int
		answer wire.Message
		err    error
	}
	outcomes := make(chan outcome, callLimit+1)
	for id := range callLimit + 1 {
		go func() {
			message, _ := request{id: id, order: order{Hold: true}}.message()
			answer, err := e.ask(message)
			outcomes <- outcome{callID + id, answer, err}
		}()
	}
	next := func() wire.Message {
		o := <-outcomes
		if o.err != nil || o.answer.ID.Int() != int64(o.id) {
			t.Fatalf("call %d got %s and %v", o.id, o.answer.Raw, o.err)
		}
		return o.answer
	}

	// The server answers none yet, so the first to return is the one too many.
	refusal{"1,024 calls in flight", "Try again"}.wantIn(t, string(next().Error))
	u.wantOthersServed()
	e.send(strings.NewReader(`{"jsonrpc":"2.0","method":"` + release + `"}`))
	for range callLimit {
		if answer := next(); answer.Result == nil {
			t.Fatalf("a call within the limit got %s", answer.Raw)
		}
	}
	e.wantServed(request{})
}

func TestLogLines(t *testing.T) {
	u := serving(t, plainServer(t))
	e := u.overHTTP("s")
	const last = 3
	for _, size := range []int{logLineLimit, logLineLimit + 1, 2 * usualCap, last} {
		e.wantServed(request{order: order{Log: size}})
	}
	var lines []string
	harness.WaitFor(t, "the four lines", func() bool {
		lines = nil
		for line := range strings.Lines(u.run("logs", "s")) {
			if at := strings.Index(line, "xxx"); at >= 0 {
				lines = append(lines, strings.TrimSpace(line[at:]))
			}
		}
		return len(lines) == 4
	})
	if lines[0] != strings.Repeat("x", logLineLimit) || len(lines[3]) != last {
		t.Errorf("the lines within the limit have %d and %d bytes", len(lines[0]), len(lines[3]))
	}
	for _, line := range lines[1:3] {
		if len(line) > logLineLimit || !strings.HasSuffix(line, "(cut)") {
			t.Errorf("a line past the limit has %d bytes, with %q after its text", len(line), strings.TrimLeft(line, "x"))
		}
	}
	u.wantOthersServed()
}
