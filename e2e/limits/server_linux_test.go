//go:build e2e

package limits_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"testing"

	"patchbay/core/wire"
	"patchbay/e2e/harness"
)

const (
	// endless stands for any size or count that has no end.
	endless = math.MaxInt

	catalogVar = "LIMITS_CATALOG"
	// release is the notification that has a server answer the calls that it holds.
	release = "notifications/release"
)

func TestMain(m *testing.M) {
	var s server
	switch {
	case os.Getenv(hoardVar) != "":
		hoard()
	case json.Unmarshal([]byte(os.Getenv(catalogVar)), &s.catalog) == nil:
		s.serveStdio()
	default:
		m.Run()
	}
}

// self is the test binary, which also plays the servers.
func self(t *testing.T) string {
	t.Helper()
	path, err := os.Executable()
	harness.Check(t, err)
	return path
}

func (s *server) serveStdio() {
	for lines := wire.NewLineReader(os.Stdin, 2*messageLimit); ; {
		line, err := lines.Next()
		if err != nil {
			return
		}
		for _, answer := range s.take(line) {
			_, _ = io.Copy(os.Stdout, io.MultiReader(answer, strings.NewReader("\n")))
		}
	}
}

// catalog says what a server lists.
type catalog struct {
	// Tools are on each page, and named t0, t1 and so on.
	Tools, Pages int
	// Junk is a number of zeros that follow them, each as an entry of the list.
	Junk int
}

// order is the argument of a call that says how to answer it.
type order struct {
	// Size and Depth are those of the whole response.
	Size, Depth int
	// IDLast puts the id after the result, as the TypeScript SDK does.
	IDLast bool
	Hold   bool
	// Log is the size of a line to write on stderr first.
	Log int
}

// server writes its messages by hand, since no SDK makes one of an exact or endless size.
type server struct {
	catalog  catalog
	held     []io.Reader
	released bool
}

func (s *server) take(line []byte) (answers []io.Reader) {
	request, _ := wire.ParseServer(line)
	result := func(text string) []io.Reader {
		return []io.Reader{bytes.NewReader(wire.NewResult(request.ID, wire.Value(text)).Raw)}
	}
	switch request.Method {
	case wire.Initialize:
		return result(`{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"limits","version":"1"}}`)
	case wire.Ping:
		return result(`{}`)
	case wire.ListTools:
		page, _ := strconv.Atoi(request.Params.Get("cursor").Text())
		return result(s.catalog.page(page))
	case wire.CallTool:
		return s.call(request)
	case release:
		s.released = true
		return s.held
	}
	return nil
}

func (c catalog) page(number int) string {
	tools := make([]string, c.Tools)
	for i := range tools {
		tools[i] = fmt.Sprintf(`{"name":"t%d","inputSchema":{"type":"object"}}`, number*c.Tools+i)
	}
	page := `{"tools":[` + strings.Join(tools, ",") + strings.Repeat(",0", c.Junk) + `]`
	if number+1 < c.Pages {
		page += fmt.Sprintf(`,"nextCursor":"%d"`, number+1)
	}
	return page + "}"
}

// call answers with the size of the arguments that came, and of the text that goes.
func (s *server) call(request wire.Message) []io.Reader {
	var o order
	arguments := request.Params.Get("arguments")
	_ = json.Unmarshal(arguments.Get("order"), &o)
	if o.Log > 0 {
		_, _ = io.Copy(os.Stderr, filled("", "\n", o.Log+len("\n")))
	}
	envelope := fmt.Sprintf(`"jsonrpc":"2.0","id":%s`, request.ID)
	head, tail := "{"+envelope+",", `"}]}}`
	if o.IDLast {
		head, tail = "{", `"}]},`+envelope+"}"
	}
	const format = `"result":{"received":%d,"sent":%20d,"deep":%s,"content":[{"type":"text","text":"`
	start := func(sent int) string { return head + fmt.Sprintf(format, len(arguments), sent, nested(o.Depth-2)) }
	answer := filled(start(max(0, o.Size-len(start(0))-len(tail))), tail, o.Size)
	if o.Hold && !s.released {
		s.held = append(s.held, answer)
		return nil
	}
	return []io.Reader{answer}
}

func nested(levels int) string {
	levels = max(levels, 1)
	return strings.Repeat("[", levels) + strings.Repeat("]", levels)
}

// filled is head and tail, with as many x between them as make up size.
func filled(head, tail string, size int) io.Reader {
	return io.MultiReader(strings.NewReader(head), io.LimitReader(filler{}, int64(size-len(head)-len(tail))), strings.NewReader(tail))
}

type filler struct{}

var exes = bytes.Repeat([]byte("x"), 64<<10)

func (filler) Read(p []byte) (int, error) { return copy(p, exes), nil }

func overStdio(t *testing.T, c catalog) harness.Server {
	t.Helper()
	text, err := json.Marshal(c)
	harness.Check(t, err)
	return harness.Server{Command: self(t), Env: map[string]string{catalogVar: string(text)}}
}

// overHTTP answers each request with a body of unknown length: JSON, or one event.
func overHTTP(t *testing.T, contentType string) harness.Server {
	t.Helper()
	var before, after string
	if contentType == wire.EventStreamType {
		before, after = "data: ", "\n\n"
	}
	remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch answers := (&server{catalog: catalog{Tools: 1, Pages: 1}}).take(body); {
		case r.Method != http.MethodPost:
			w.WriteHeader(http.StatusMethodNotAllowed)
		case answers == nil:
			w.WriteHeader(http.StatusAccepted)
		default:
			w.Header().Set("Content-Type", contentType)
			_, _ = io.Copy(w, io.MultiReader(strings.NewReader(before), answers[0], strings.NewReader(after)))
		}
	}))
	t.Cleanup(remote.Close)
	return harness.Server{URL: remote.URL, Type: "http"}
}
