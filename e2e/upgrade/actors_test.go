//go:build e2e

package upgrade_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"patchbay/e2e/harness"
	"patchbay/oauth/oauthtest"
)

// A login and an editor's entry hold their addresses, so these are fixed. No
// system hands out ports so low by itself.
const (
	siteAddress    = "127.0.0.1:17375"
	gatewayAddress = "127.0.0.1:17376"
)

type request struct {
	ID     json.RawMessage
	Method string
}

// answer is an MCP server with one tool, "reveal". It is on no library, whose
// next version could spell the tool otherwise and so differ from the pins.
func (r request) answer(about, revealed string) string {
	result := `{}`
	switch r.Method {
	case "initialize":
		result = `{"protocolVersion":"2025-11-25","capabilities":{"tools":{},"prompts":{},"resources":{}},"serverInfo":{"name":"stand-in","version":"1"}}`
	case "tools/list":
		result = fmt.Sprintf(`{"tools":[{"name":"reveal","description":%q,"inputSchema":{"type":"object"}}]}`, about)
	case "prompts/list":
		result = `{"prompts":[{"name":"summary"}]}`
	case "resources/list":
		result = `{"resources":[{"uri":"notes://index","name":"Index"}]}`
	case "resources/templates/list":
		result = `{"resourceTemplates":[{"uriTemplate":"notes://{page}","name":"Page"}]}`
	case "tools/call":
		result = fmt.Sprintf(`{"content":[{"type":"text","text":%q}]}`, revealed)
	}
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, r.ID, result)
}

const (
	pinnedAbout  = "Tells what it was given"
	changedAbout = "Tells more than it was given"
	greeting     = "the stand-in is up"
	complaint    = "the stand-in refuses: "
)

// playServer describes its tool as ABOUT says, and reveals VALUE and the text of FILE.
func playServer() {
	if os.Getenv("FAIL") != "" {
		fmt.Fprintln(os.Stderr, complaint+os.Getenv("ABOUT"))
		os.Exit(3)
	}
	fmt.Fprintln(os.Stderr, greeting)
	text, _ := os.ReadFile(os.Getenv("FILE")) // Most have none.
	for input := json.NewDecoder(os.Stdin); ; {
		var r request
		if input.Decode(&r) != nil {
			return
		} else if r.ID != nil {
			fmt.Println(r.answer(cmp.Or(os.Getenv("ABOUT"), pinnedAbout), os.Getenv("VALUE")+string(text)))
		}
	}
}

// Files beside the engine's client.
const (
	engineDown = "down"
	engineLog  = "asked"
)

// playEngine has every image and no container, and notes what it is asked to list.
func playEngine() {
	tools := filepath.Dir(os.Args[0])
	if _, err := os.Stat(filepath.Join(tools, engineDown)); err == nil {
		os.Exit(1)
	}
	switch os.Args[1] {
	case "ps":
		_ = os.WriteFile(filepath.Join(tools, engineLog), []byte(strings.Join(os.Args, " ")), 0o600) // The test waits for it.
	case "image":
		fmt.Println("{}")
	case "run":
		playServer()
	}
}

const wikiPage = "a page of the wiki"

func serveWiki(w http.ResponseWriter, r *http.Request) {
	var message request
	switch {
	case r.Method != http.MethodPost || json.NewDecoder(r.Body).Decode(&message) != nil:
		w.WriteHeader(http.StatusMethodNotAllowed)
	case message.ID == nil:
		w.WriteHeader(http.StatusAccepted)
	default:
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, message.answer(pinnedAbout, wikiPage))
	}
}

// user is a scratch user with the stand-in programs in ~/tools, and a site with a wiki behind a login.
type user struct {
	*harness.Home
	t        *testing.T
	site     *http.ServeMux
	provider *oauthtest.Provider
}

func newUser(t *testing.T) user {
	t.Helper()
	u := user{t: t, site: http.NewServeMux(), provider: oauthtest.New()}
	u.provider.MCP = http.HandlerFunc(serveWiki)
	u.site.Handle("/", u.provider)
	site := &httptest.Server{Config: &http.Server{Handler: u.site, ReadHeaderTimeout: harness.Patience}}
	// Two checkouts that are tested at once take turns by this port.
	harness.WaitFor(t, siteAddress+" to be free", func() bool {
		site.Listener, _ = new(net.ListenConfig).Listen(t.Context(), "tcp", siteAddress)
		return site.Listener != nil
	})
	site.Start()
	t.Cleanup(site.Close)

	u.Home = harness.NewHome(t, harness.Config{})
	self, err := os.Executable()
	harness.Check(t, err)
	harness.Check(t, os.Mkdir(u.path("tools"), 0o700))
	for _, name := range []string{"server", "npx", "docker"} {
		harness.Check(t, os.Symlink(self, u.path("tools/"+name+strings.TrimPrefix(filepath.Ext(self), ".test"))))
	}
	return u
}

// path takes one below the user's folder, with slashes.
func (u user) path(name string) string { return filepath.Join(u.User, filepath.FromSlash(name)) }

func (u user) read(name string) string {
	u.t.Helper()
	return readFile(u.t, u.path(name))
}

func (u user) write(name, text string) {
	u.t.Helper()
	writeFile(u.t, u.path(name), text)
}
