package servers

import (
	"testing"

	"patchbay/core/api"
	"patchbay/e2e/harness"
	"patchbay/ui/window/kit"
	"patchbay/ui/window/windowtest"
)

func TestAGroupIsMadeEditedAndRemoved(t *testing.T) {
	servers := harness.Greeters(t, "docs-a", "docs-b")
	servers["docs-c"] = harness.Server{Command: "no-such-program"}
	s := open(t, servers)
	s.Press("Group…")
	s.Type("Name", "docs-a")
	s.Press("Save")
	s.WaitForText("Add at least one server")
	selects := windowtest.Find[*kit.Select](s.Top())
	for range servers {
		selects[1].SetSelectedIndex(0)
	}
	s.Press("Save")
	s.WaitForText("already a server named")
	s.Type("Name", "docs")
	s.Press("Save")
	s.WaitFor("the new group", func() bool { return s.Place.Server == "docs" })
	s.Choose("docs")
	s.update()
	s.WaitForText("Out of rotation")
	s.WaitForText("Running · 2 of 3 healthy")

	s.Press("Edit")
	windowtest.Find[*kit.Select](s.Top())[0].SetSelected("Round robin")
	s.Type("Healthy members needed", "3")
	s.Press("Up")
	s.Capture("group-form")
	s.Press("Save")
	s.WaitForText("Degraded · 2 of 3 healthy, needs 3")
	s.WaitFor("the form to close", func() bool { return !s.Env.HasDialog() })
	s.Capture("group")
	if group := s.home.Server("docs").Group; group.Strategy != api.RoundRobin || group.Members[0].Name == "docs-a" && group.Members[1].Name == "docs-b" {
		t.Errorf("the group is %+v", group)
	}

	s.Press("Remove…")
	s.Press("Remove")
	s.WaitFor("the members to stand alone", func() bool { return len(s.Status.Servers) == 3 && s.Status.Servers[0].MemberOf == "" })
}
