//go:build e2e

package e2e_test

import (
	"encoding/json"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"patchbay/core/api"
	"patchbay/e2e/harness"
)

func TestTheCommandsListAndAnswerAQuestion(t *testing.T) {
	server := harness.NewSDKServer(t, "legacy")
	server.Asker("ask", &sdk.ElicitParams{
		Message: "Who?", RequestedSchema: json.RawMessage(`{"type":"object","required":["name"],"properties":{"name":{"type":"string"}}}`),
	})
	h, ctx := harness.Serve(t, harness.Config{Servers: harness.Servers{"s": server.Entry}}), harness.Context(t)
	questions := attend(ctx, h)
	<-questions
	call := h.Spawn(harness.Binary(t), "call", "s", "ask")
	var open []api.Question
	for open = range questions {
		if len(open) > 0 {
			break
		}
	}
	if list := h.Run("questions"); len(open) != 1 || !strings.Contains(list, open[0].ID) || !strings.Contains(list, "Who?") {
		t.Fatalf("%+v is listed as %q", open, list)
	}
	if h.Try("answer", open[0].ID, "accept").Code == 0 {
		t.Error("an answer that lacks a required field was taken")
	}
	answer := h.Command(ctx, harness.Binary(t), "answer", open[0].ID, "accept", "-")
	answer.Stdin = strings.NewReader(`{"name": "Ada"}`)
	harness.Check(t, answer.Run())
	if call.Wait() != 0 || !strings.Contains(call.Output(), `"name":"Ada"`) {
		t.Errorf("the server was told %s", call.Output())
	}
}
