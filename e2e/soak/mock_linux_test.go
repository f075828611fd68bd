//go:build e2e

package soak

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
)

// The tools that every server has.
const (
	echoTool = "echo"
	// progressTool reports progressSteps times before it answers.
	progressTool = "progress"
	// dawdleTool reports once and answers a little later, and holdTool reports once and waits to be cancelled.
	dawdleTool = "dawdle"
	holdTool   = "hold"
	floodTool  = "flood"
	// deniedTool is the one that a rule denies.
	deniedTool = "denied"
)

const (
	progressSteps = 3
	dawdleTime    = 20 * time.Millisecond

	handshakeRevision = "2025-11-25"
	statelessRevision = "2026-07-28"
)

// arguments are those of every tool. No two calls have the same serial.
type arguments struct {
	Serial uint32 `json:"serial"`
	Size   int    `json:"size"`
}

// payload is the text that answers a call.
func (a arguments) payload() string {
	word := strconv.Itoa(int(a.Serial)) + " "
	return strings.Repeat(word, 1+a.Size/len(word))
}

// report is what a server says of itself in each answer.
type report struct {
	Server string `json:"server"`
	PID    int    `json:"pid"`
	// Held counts the calls that wait to be cancelled.
	Held int32 `json:"held"`
}

// request is a message to a server.
type request struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params struct {
		Name      string          `json:"name"`
		Arguments arguments       `json:"arguments"`
		RequestID json.RawMessage `json:"requestId"`
		Meta      struct {
			ProgressToken json.RawMessage `json:"progressToken"`
		} `json:"_meta"`
	} `json:"params"`
}

// sender writes one whole message.
type sender func(message string)

// mock is an MCP server, on any transport, that writes the serial of each call to a ledger before it runs it.
type mock struct {
	name      string
	stateless bool
	ledger    *os.File
	held      atomic.Int32
}

func openLedger(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
}

func feedOf(server string) string { return "soak://" + server + "/feed" }

// serve answers a request. Its context ends when it is cancelled.
func (m *mock) serve(ctx context.Context, r *request, send sender) {
	var members string
	switch {
	case r.Method == "initialize" && !m.stateless:
		members = `"protocolVersion":"` + handshakeRevision + `","serverInfo":{"name":"mock","version":"1"},` +
			`"capabilities":{"tools":{},"resources":{"subscribe":true}}`
	case r.Method == "server/discover" && m.stateless:
		members = `"supportedVersions":["` + statelessRevision + `"],"capabilities":{"tools":{}}`
	case r.Method == "tools/list":
		members = toolList()
	case r.Method == "resources/list":
		members = `"resources":[{"name":"feed","uri":"` + feedOf(m.name) + `"}]`
	case r.Method == "tools/call":
		members = m.call(ctx, r, send)
	case r.Method != "ping" && !strings.HasSuffix(r.Method, "subscribe"):
		send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":"no such method"}}`, r.ID, mcp.METHOD_NOT_FOUND))
		return
	}
	if ctx.Err() != nil && r.Params.Arguments.Serial%2 == 0 {
		return // Some servers answer a cancelled call, and some do not.
	}
	if m.stateless {
		members = strings.TrimSuffix(`"resultType":"complete",`+members, ",")
	}
	send(`{"jsonrpc":"2.0","id":` + string(r.ID) + `,"result":{` + members + `}}`)
}

func toolList() string {
	tools := []string{echoTool, progressTool, dawdleTool, holdTool, floodTool, deniedTool}
	for i, name := range tools {
		tools[i] = `{"name":"` + name + `","inputSchema":{"type":"object"}}`
	}
	return `"tools":[` + strings.Join(tools, ",") + `]`
}

func (m *mock) call(ctx context.Context, r *request, send sender) (members string) {
	given := r.Params.Arguments
	if _, err := m.ledger.Write(binary.LittleEndian.AppendUint32(nil, given.Serial)); err != nil {
		log.Fatal(err)
	}
	progress := func(step int) {
		send(fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":%s,"progress":%d,"message":"%d"}}`,
			r.Params.Meta.ProgressToken, step, given.Serial))
	}
	switch r.Params.Name {
	case progressTool:
		for step := range progressSteps {
			progress(step + 1)
		}
	case dawdleTool:
		progress(1)
		time.Sleep(dawdleTime)
	case holdTool:
		m.held.Add(1)
		progress(1)
		<-ctx.Done()
		m.held.Add(-1)
	case floodTool:
		m.flood(send)
	}
	return fmt.Sprintf(`"content":[{"type":"text","text":"%s"}],"structuredContent":{"server":%q,"pid":%d,"held":%d}`,
		given.payload(), m.name, os.Getpid(), m.held.Load())
}

// flood prints more than a server's log keeps, and sends subscribers more than their sockets hold.
func (m *mock) flood(send sender) {
	const bursts, linesInBurst, updateBytes, longLineBytes = 100, 60, 64 << 10, 256 << 10
	chatter := strings.Repeat("\x1b[33mwarning\x1b[0m: all is as it was a moment ago\n", linesInBurst)
	update := `{"jsonrpc":"2.0","method":"notifications/resources/updated","params":{"uri":"` + feedOf(m.name) +
		`","title":"` + strings.Repeat("u", updateBytes) + `"}}`
	send(strings.Repeat("o", longLineBytes))
	fmt.Fprintln(os.Stderr, strings.Repeat("e", longLineBytes))
	for range bursts {
		fmt.Fprint(os.Stderr, chatter)
		send(chatter + `{"half":`)
		send(update)
	}
}
