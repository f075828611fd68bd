//go:build e2e

package soak

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"patchbay/e2e/harness"
)

// remote is a mock on Streamable HTTP, in the test's own process.
type remote struct {
	*httptest.Server
	mock     mock
	sessions sync.Map
}

func startRemote(t *testing.T, name, ledgerPath string) *remote {
	t.Helper()
	ledger, err := openLedger(ledgerPath)
	harness.Check(t, err)
	r := &remote{mock: mock{name: name, ledger: ledger}}
	r.Server = httptest.NewServer(r)
	t.Cleanup(func() {
		r.Close()
		harness.Check(t, ledger.Close())
	})
	return r
}

// reboot is what a client sees of one: its connections break, and its session is unknown.
func (r *remote) reboot() {
	r.sessions.Clear()
	r.CloseClientConnections()
}

func (r *remote) ServeHTTP(w http.ResponseWriter, in *http.Request) {
	var message request
	if in.Method != http.MethodPost || json.NewDecoder(in.Body).Decode(&message) != nil {
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	switch _, known := r.sessions.Load(in.Header.Get(mcp.HeaderSessionID)); {
	case message.Method == "initialize":
		id := rand.Text()
		r.sessions.Store(id, true)
		w.Header().Set(mcp.HeaderSessionID, id)
	case !known:
		w.WriteHeader(http.StatusNotFound)
		return
	case message.ID == nil:
		w.WriteHeader(http.StatusAccepted)
		return
	}
	w.Header().Set("Content-Type", eventStream)
	r.mock.serve(in.Context(), &message, func(text string) {
		fmt.Fprintf(w, "data: %s\n\n", text)
		_ = http.NewResponseController(w).Flush() // The gateway may have hung up.
	})
}
