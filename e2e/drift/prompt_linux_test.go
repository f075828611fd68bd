//go:build e2e

package drift_test

import (
	"strings"
	"testing"

	"patchbay/e2e/harness"
)

func TestAtATerminalOnlyYesAccepts(t *testing.T) {
	shifter := harness.NewShifter(t, "", "First.")
	home := harness.Serve(t, harness.Config{Servers: harness.Servers{"notes": shifter.Entry}})
	home.Run("start", "notes")
	shifter.Describe("Second.")
	home.Run("restart", "notes")
	for _, answer := range []string{"", "n", "y"} {
		// util-linux's script gives the command a terminal.
		cmd := home.Command(harness.Context(t), "script", "-qec", `"$PROGRAM" accept notes`, "/dev/null")
		cmd.Env, cmd.Stdin = append(cmd.Env, "PROGRAM="+harness.Binary(t), "SHELL=/bin/sh"), strings.NewReader(answer+"\n")
		shown, err := cmd.CombinedOutput()
		wantMention(t, string(shown), `+ description: "Second."`, "[y/N]")
		if accepted := home.Server("notes").Drift == nil; accepted != (answer == "y") || accepted != (err == nil) {
			t.Fatalf("%q gave %v and:\n%s", answer, err, shown)
		}
	}
}
