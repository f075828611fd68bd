package server_test

import (
	"testing"
	"time"

	"patchbay/core/mcptest"
	"patchbay/core/server"
	"patchbay/core/wire"
)

func TestTheWarningFollowsTheListOfWhicheverInstanceSpokeLast(t *testing.T) {
	playDrift(t, `"isolation":"client"`, func(t *testing.T, r driftRig) {
		wake := func(client, description string) *mcptest.Peer {
			r.describeAs(description)
			lease, err := r.a().Acquire(t.Context(), server.Caller{Identity: server.Identity{Client: client}})
			if err != nil {
				t.Fatal(err)
			}
			lease.Release(nil)
			return r.script.Peer()
		}
		changed := wake("zed", "second")
		wake("cursor", "first")
		r.wantServed("first")
		r.describeAs("second")
		changed.Notify(wire.ToolsChanged, `{}`)
		time.Sleep(time.Second)
		if r.wantServed("second"); r.a().Status().Drift == nil {
			t.Error("the changed tool is served with no warning")
		}
	})
}
