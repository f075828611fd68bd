//go:build e2e

package limits_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"patchbay/core/wire"
	"patchbay/e2e/harness"
)

const (
	hello       = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"e2e","version":"1"}}}`
	initialized = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	// callID is the id of every call but those that run side by side.
	callID = 7
)

// request is a call of the tool t0.
type request struct {
	order order
	id    int
	// size and depth are those of the whole message.
	size, depth int
}

// message also returns the size of the arguments.
func (r request) message() (_ io.Reader, arguments int) {
	order, _ := json.Marshal(r.order)
	head := fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"t0","arguments":`, callID+r.id)
	start := fmt.Sprintf(`{"order":%s,"deep":%s,"text":"`, order, nested(r.depth-3))
	size := max(r.size, len(head+start+`"}}}`))
	return filled(head+start, `"}}}`, size), size - len(head+`}}`)
}

// editor is a session with one server.
type editor struct {
	t   *testing.T
	ask func(message io.Reader) (wire.Message, error)
}

func (e editor) send(message io.Reader) wire.Message {
	e.t.Helper()
	answer, err := e.ask(message)
	harness.Check(e.t, err)
	return answer
}

// wantServed checks that the call and its answer both arrive whole.
func (e editor) wantServed(r request) {
	e.t.Helper()
	message, arguments := r.message()
	answer := e.send(message)
	if answer.ID.Int() != callID || answer.Result.Get("received").Int() != int64(arguments) {
		e.t.Fatalf("got %.500s, want a result that tells of %d bytes", answer.Raw, arguments)
	}
	var text string
	for content := range answer.Result.Get("content").Elements() {
		text = content.Get("text").Text()
	}
	if sent := int(answer.Result.Get("sent").Int()); len(text) != sent || strings.Count(text, "x") != sent {
		e.t.Fatalf("got %d bytes of the text's %d", len(text), sent)
	}
	if got, want := string(answer.Result.Get("deep")), nested(r.order.Depth-2); got != want {
		e.t.Fatalf("got %s, want %s", got, want)
	}
}

func (e editor) wantRefused(r request, want refusal) {
	e.t.Helper()
	message, _ := r.message()
	answer := e.send(message)
	if answer.ID.Int() != callID || answer.Code() != wire.CodeLimit {
		e.t.Fatalf("got %.500s, want the call's id and the code %d", answer.Raw, wire.CodeLimit)
	}
	want.wantIn(e.t, answer.Err().Error())
}

// wantOthersServed makes a call of another server, in another session.
func (u *user) wantOthersServed() {
	u.t.Helper()
	u.overHTTP("other").wantServed(request{})
}

func (u *user) overHTTP(server string) editor {
	u.t.Helper()
	url, header := u.URL("/mcp/"+server), http.Header{}
	header.Set("Authorization", "Bearer "+u.Token("e2e"))
	header.Set("Content-Type", "application/json")
	header.Set("Accept", "application/json")
	_, answered, err := post(url, header, strings.NewReader(hello))
	harness.Check(u.t, err)
	header.Set(mcp.HeaderSessionID, answered.Get(mcp.HeaderSessionID))
	e := editor{u.t, func(message io.Reader) (wire.Message, error) {
		body, _, err := post(url, header, message)
		if err != nil || len(body) == 0 {
			return wire.Message{}, err
		}
		return wire.ParseServer(body)
	}}
	e.send(strings.NewReader(initialized))
	return e
}

// post reads the response whatever becomes of the request, where http.Client may report a failed write instead.
func post(url string, header http.Header, message io.Reader) ([]byte, http.Header, error) {
	req, err := http.NewRequest(http.MethodPost, url, message)
	if err != nil {
		return nil, nil, err
	}
	req.Header = header
	conn, err := net.Dial("tcp", req.URL.Host)
	if err != nil {
		return nil, nil, err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(harness.Patience))
	go func() { _ = req.Write(conn) }() // It ends with the connection.
	resp, err := http.ReadResponse(bufio.NewReader(conn), req)
	if err != nil {
		return nil, nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return body, resp.Header, err
}

// bridge is an editor on `patchbay stdio`.
type bridge struct {
	editor
	cmd    *exec.Cmd
	stderr strings.Builder
}

func (u *user) overBridge(server string) *bridge {
	u.t.Helper()
	b := &bridge{cmd: u.command("stdio", server)}
	b.cmd.Stderr = &b.stderr
	stdin, inErr := b.cmd.StdinPipe()
	stdout, outErr := b.cmd.StdoutPipe()
	harness.Check(u.t, errors.Join(inErr, outErr, b.cmd.Start()))
	u.t.Cleanup(func() { _ = b.cmd.Wait() }) // The test's context has killed it.

	lines, turn := wire.NewLineReader(stdout, 2*messageLimit), make(chan struct{}, 1)
	b.editor = editor{u.t, func(message io.Reader) (wire.Message, error) {
		// A refusal may come before its line has been written to the end.
		turn <- struct{}{}
		go func() {
			_, _ = io.Copy(stdin, io.MultiReader(message, strings.NewReader("\n")))
			<-turn
		}()
		// The tools may be announced at any time: they are still being learned when the editor connects.
		for {
			line, err := lines.Next()
			if err != nil {
				return wire.Message{}, errors.Join(err, b.cmd.Wait(), fmt.Errorf("%.2000s", &b.stderr))
			}
			if next, err := wire.ParseServer(line); err != nil || next.Method != mcp.MethodNotificationToolsListChanged {
				return next, err
			}
		}
	}}
	b.send(strings.NewReader(hello + "\n" + initialized))
	return b
}
