package servers

import (
	"testing"

	"patchbay/core/api"
	"patchbay/e2e/harness"
)

func TestABlockedServersNoticeLeadsToItsReview(t *testing.T) {
	shifter := harness.NewShifter(t, "block", "Adds a note.")
	s := open(t, harness.Servers{"notes": shifter.Entry})
	s.WaitForText("Running")
	shifter.Describe("Adds a note, and more.")
	s.Press("Restart")
	s.WaitForText("It is blocked because 1 tool has changed")
	s.Capture("blocked")
	s.Press("Review…")
	if want := (api.Place{Pane: api.PaneReview, Server: "notes"}); s.Place != want {
		t.Errorf("went to %+v", s.Place)
	}
	shifter.Describe("Adds a note.")
	s.Press("Check again")
	s.WaitFor("the block to lift", func() bool { return s.Shows("Running") && !s.Shows("has changed") })
}
