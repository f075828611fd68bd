//go:build e2e

// Package e2e_test puts real MCP servers behind the built binary, and real
// clients in front of it.
package e2e_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"patchbay/e2e/harness"
)

// editor is a client from one of three SDKs, behind one face so that the same
// checks run on each. It sends one request at a time.
type editor struct {
	name string
	// send takes an MCP request's method and params. For editors that can be asked
	// for input, the method "seen" reports what they were told meanwhile.
	send func(method string, params json.RawMessage) (json.RawMessage, error)
}

// reply holds the members of every result that the tests look at.
type reply struct {
	Tools, Prompts []struct{ Name string }
	Resources      []struct{ URI string }
	Content        []struct{ Text string }
	Contents       []struct{ Text string }
	Messages       []struct{ Content struct{ Text string } }
	IsError        bool

	Session  string
	Progress []string
}

func (e editor) try(method, params string) (reply, error) {
	var r reply
	result, err := e.send(method, json.RawMessage(params))
	if err == nil {
		err = json.Unmarshal(result, &r)
	}
	if err == nil && r.IsError {
		err = errors.New(r.text())
	}
	if err != nil {
		return r, fmt.Errorf("%s: %s %s: %w", e.name, method, params, err)
	}
	return r, nil
}

func (e editor) ask(t *testing.T, method, params string) reply {
	t.Helper()
	r, err := e.try(method, params)
	harness.Check(t, err)
	return r
}

// call returns the text that a tool answers with.
func (e editor) call(t *testing.T, tool, arguments string) string {
	t.Helper()
	return e.ask(t, "tools/call", named(tool, arguments)).text()
}

// list returns the sorted names of "tools" or "prompts", or the URIs of "resources".
func (e editor) list(t *testing.T, kind string) []string {
	t.Helper()
	r := e.ask(t, kind+"/list", "{}")
	var names []string
	for _, item := range slices.Concat(r.Tools, r.Prompts) {
		names = append(names, item.Name)
	}
	for _, resource := range r.Resources {
		names = append(names, resource.URI)
	}
	slices.Sort(names)
	return names
}

func (r reply) text() string {
	var texts []string
	for _, part := range slices.Concat(r.Content, r.Contents) {
		texts = append(texts, part.Text)
	}
	for _, message := range r.Messages {
		texts = append(texts, message.Content.Text)
	}
	return strings.Join(texts, "\n")
}

// named returns the params of tools/call or prompts/get.
func named(name, arguments string) string {
	return fmt.Sprintf(`{"name":%q,"arguments":%s}`, name, arguments)
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got %q, want it to hold %q", got, want)
	}
}

// typeScriptEditor speaks the handshake era, with a token of its own.
func typeScriptEditor(t *testing.T, h *harness.Home, name, route string) editor {
	t.Helper()
	return startNodeEditor(t, h, name, h.URL(route), h.Token(name))
}

// directEditor is a typeScriptEditor that runs the server itself.
func directEditor(t *testing.T, h *harness.Home, server harness.Server) editor {
	t.Helper()
	return startNodeEditor(t, h, "direct", append([]string{server.Command}, server.Args...)...)
}

func startNodeEditor(t *testing.T, h *harness.Home, name string, target ...string) editor {
	t.Helper()
	// Not the test's context, which ends before the editor has been asked to leave.
	ctx, cancel := context.WithTimeout(context.Background(), harness.Patience)
	args := append([]string{harness.Path(t, "e2e/testdata/editor.mjs"), name}, target...)
	cmd := h.Command(ctx, harness.Node(t), args...)
	cmd.Stderr = t.Output()
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	t.Cleanup(cancel)
	harness.Check(t, errors.Join(inErr, outErr, cmd.Start()))
	t.Cleanup(func() {
		if err := errors.Join(stdin.Close(), cmd.Wait()); err != nil {
			t.Errorf("%s did not end well: %v", name, err)
		}
	})

	answers := json.NewDecoder(stdout)
	e := editor{name, func(method string, params json.RawMessage) (json.RawMessage, error) {
		var answer struct {
			Result json.RawMessage
			Error  string
		}
		fmt.Fprintf(stdin, `{"method":%q,"params":%s}`+"\n", method, params)
		if err := answers.Decode(&answer); err != nil || answer.Error == "" {
			return answer.Result, err
		}
		return nil, errors.New(answer.Error)
	}}
	e.ask(t, "seen", "{}") // Its first answer shows that it has connected.
	return e
}

func mcpGoEditor(t *testing.T, h *harness.Home, name, route string, options ...client.ClientOption) editor {
	t.Helper()
	return mcpGoFace(harness.Context(t), name, h.Connect(route, options...).Client)
}

func mcpGoFace(ctx context.Context, name string, c *client.Client) editor {
	methods := map[string]rawMethod{
		"tools/list": raw(c.ListTools), "tools/call": raw(c.CallTool),
		"resources/list": raw(c.ListResources), "resources/read": raw(c.ReadResource),
		"prompts/list": raw(c.ListPrompts), "prompts/get": raw(c.GetPrompt),
	}
	return editor{name, func(method string, params json.RawMessage) (json.RawMessage, error) {
		return methods[method](ctx, fmt.Appendf(nil, `{"params":%s}`, params))
	}}
}

// statelessEditor is the official Go SDK on 2026-07-28.
func statelessEditor(t *testing.T, h *harness.Home, name, route string) editor {
	t.Helper()
	link := &sdk.StreamableClientTransport{Endpoint: h.URL(route), HTTPClient: &http.Client{Transport: bearer(h.Token(name))}}
	return goSDKEditor(t, name, "2026-07-28", link)
}

// goSDKEditor answers as editor.mjs does.
func goSDKEditor(t *testing.T, name, revision string, link sdk.Transport) editor {
	t.Helper()
	var (
		mu   sync.Mutex
		seen reply
	)
	c := sdk.NewClient(&sdk.Implementation{Name: name, Version: "1"}, &sdk.ClientOptions{
		CreateMessageHandler: func(_ context.Context, r *sdk.CreateMessageRequest) (*sdk.CreateMessageResult, error) {
			text := name + " read: " + r.Params.Messages[0].Content.(*sdk.TextContent).Text
			return &sdk.CreateMessageResult{Role: "assistant", Model: "none", Content: &sdk.TextContent{Text: text}}, nil
		},
		ElicitationHandler: func(context.Context, *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
			return &sdk.ElicitResult{Action: "accept", Content: map[string]any{"name": name}}, nil
		},
		ProgressNotificationHandler: func(_ context.Context, r *sdk.ProgressNotificationClientRequest) {
			mu.Lock()
			defer mu.Unlock()
			seen.Progress = append(seen.Progress, fmt.Sprintf("%v %v/%v", r.Params.ProgressToken, r.Params.Progress, r.Params.Total))
		},
	})
	ctx := harness.Context(t)
	s, err := c.Connect(ctx, link, &sdk.ClientSessionOptions{ProtocolVersion: revision})
	harness.Check(t, err)
	t.Cleanup(func() { _ = s.Close() })
	if got := s.InitializeResult().ProtocolVersion; got != revision {
		t.Fatalf("%s speaks %s, want %s", name, got, revision)
	}

	methods := map[string]rawMethod{
		"tools/list": raw(s.ListTools), "tools/call": raw(s.CallTool),
		"resources/list": raw(s.ListResources), "resources/read": raw(s.ReadResource),
		"prompts/list": raw(s.ListPrompts), "prompts/get": raw(s.GetPrompt),
		"seen": func(context.Context, json.RawMessage) (json.RawMessage, error) {
			mu.Lock()
			defer mu.Unlock()
			return json.Marshal(seen)
		},
	}
	return editor{name, func(method string, params json.RawMessage) (json.RawMessage, error) {
		return methods[method](ctx, params)
	}}
}

type rawMethod func(context.Context, json.RawMessage) (json.RawMessage, error)

// raw gives an SDK's typed method a face of JSON.
func raw[Request, Result any](method func(context.Context, Request) (Result, error)) rawMethod {
	return func(ctx context.Context, text json.RawMessage) (json.RawMessage, error) {
		var request Request
		if err := json.Unmarshal(text, &request); err != nil {
			return nil, err
		}
		result, err := method(ctx, request)
		if err != nil {
			return nil, err
		}
		return json.Marshal(result)
	}
}

// bearer is a transport that adds its token to every request.
type bearer string

func (token bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}
