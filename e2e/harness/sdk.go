package harness

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// SDKServer is a server on the Go SDK that runs in the test, on loopback.
type SDKServer struct {
	*sdk.Server
	// Entry is its entry for the config.
	Entry Server
	// test ends what a handler still waits for, which would keep the server from closing.
	test context.Context
}

// NewSDKServer speaks the era that protocol names: "legacy" or "stateless". Call it before Serve, which must end first.
func NewSDKServer(t testing.TB, protocol string) *SDKServer {
	t.Helper()
	server := sdk.NewServer(&sdk.Implementation{Name: "go-sdk", Version: "1"}, nil)
	web := httptest.NewServer(sdk.NewStreamableHTTPHandler(
		func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: protocol == "stateless"}))
	t.Cleanup(web.Close)
	return &SDKServer{server, Server{URL: web.URL, Protocol: protocol}, t.Context()}
}

// Echo adds a tool that returns its arguments as text.
func (s *SDKServer) Echo(name, description, schema string) {
	s.AddTool(&sdk.Tool{Name: name, Description: description, InputSchema: json.RawMessage(schema)},
		func(_ context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			return textResult(r.Params.Arguments), nil
		})
}

// Asker adds a tool that elicits, in the way of its era, and returns the answer as text.
func (s *SDKServer) Asker(name string, params *sdk.ElicitParams) {
	s.AddTool(&sdk.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)},
		func(ctx context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(s.test, cancel)()
			answer, answered := r.Params.InputResponses["q"].(*sdk.ElicitResult)
			var err error
			if s.Entry.Protocol != "stateless" {
				answer, err = r.Session.Elicit(ctx, params)
			} else if !answered {
				return &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{"q": params}}, nil
			}
			if err != nil {
				return nil, err
			}
			text, err := json.Marshal(answer)
			return textResult(text), err
		})
}

func textResult(text []byte) *sdk.CallToolResult {
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: string(text)}}}
}
