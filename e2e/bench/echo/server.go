package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"patchbay/e2e/bench/workload"
)

type request struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params struct {
		ProtocolVersion json.RawMessage `json:"protocolVersion"`
		Name            string          `json:"name"`
		Arguments       struct {
			Text json.RawMessage `json:"text"`
			MiB  int             `json:"mib"`
		} `json:"arguments"`
	} `json:"params"`
}

// server encodes its large answers once, when they are first asked for.
type server struct{ toolList, blob func() string }

func newServer(tools int) *server {
	return &server{toolList: sync.OnceValue(func() string { return listResult(tools) }), blob: sync.OnceValue(workload.EscapedBlob)}
}

// answer writes one line. A bufio.Writer keeps its first error for Flush.
func (s *server) answer(out *bufio.Writer, r *request) {
	_, _ = out.WriteString(`{"jsonrpc":"2.0","id":` + string(r.ID) + ",")
	if r.Method == "tools/call" && r.Params.Name == workload.BlobTool {
		_, _ = out.WriteString(textOpening + `"`)
		for range max(1, r.Params.Arguments.MiB) {
			_, _ = out.WriteString(s.blob())
		}
		_, _ = out.WriteString(`"` + textClosing)
	} else {
		_, _ = out.WriteString(s.outcome(r))
	}
	_, _ = out.WriteString("}\n")
}

const textOpening, textClosing = `"result":{"content":[{"type":"text","text":`, `}]}`

// outcome returns the response's result or error member.
func (s *server) outcome(r *request) string {
	switch text := r.Params.Arguments.Text; {
	case r.Method == "initialize":
		return fmt.Sprintf(`"result":{"protocolVersion":%s,"capabilities":{"tools":{}},"serverInfo":{"name":"echo","version":"1"}}`,
			r.Params.ProtocolVersion)
	case r.Method == "ping":
		return `"result":{}`
	case r.Method == "tools/list":
		return s.toolList()
	case r.Method != "tools/call":
		return `"error":{"code":-32601,"message":"method not found"}`
	case text == nil:
		return `"error":{"code":-32602,"message":"text is missing"}`
	default:
		return textOpening + string(text) + textClosing
	}
}

func listResult(count int) string {
	const (
		schema = `{"type":"object","properties":{"text":{"type":"string","description":"What to say."}},"required":["text"]}`
		rest   = `","description":"` + workload.Description + `","inputSchema":` + schema + "}"
	)
	tools := []string{workload.EchoTool, workload.BlobTool}
	for len(tools) < count {
		tools = append(tools, fmt.Sprintf("tool_%03d", len(tools)))
	}
	return `"result":{"tools":[{"name":"` + strings.Join(tools, rest+`,{"name":"`) + rest + `]}`
}
