//go:build e2e

// Package editors_test has real editors read the entries that `patchbay connect` wrote.
package editors_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"patchbay/core/api"
	"patchbay/e2e/harness"
)

// quiet switches off the telemetry, update checks and downloads that variables can.
var quiet = []string{
	"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1", "DISABLE_AUTOUPDATER=1", "ENABLE_CLAUDEAI_MCP_SERVERS=false",
	"GEMINI_TELEMETRY_ENABLED=false",
	"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1",
	"npm_config_offline=true", "NO_COLOR=1",
}

// user is a person with one server in Patchbay, and one editor.
type user struct {
	*harness.Home
	t      *testing.T
	editor string
}

// connected returns a user whose editor had these files, and has just been connected.
func connected(t *testing.T, editor string, files map[string]string) user {
	t.Helper()
	u := user{harness.Serve(t, harness.Config{Servers: harness.Servers{"everything": harness.Everything(t)}}), t, editor}
	u.Env = append(u.Env, quiet...)
	for name, text := range files {
		path := filepath.Join(u.User, name)
		harness.Check(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)))
	}
	u.Run("start", "everything")
	u.Run("connect", editor, "--yes")
	if u.wasSeen() {
		t.Fatalf("%s counts as seen before it has run", editor)
	}
	return u
}

// command prepares a program from node_modules.
func (u user) command(program string, args ...string) *exec.Cmd {
	u.t.Helper()
	path := harness.Path(u.t, "e2e/editors/node_modules/"+program)
	if _, err := os.Stat(path); err != nil {
		u.t.Fatalf("%v; run `npm ci` in e2e/editors", err)
	}
	if strings.HasSuffix(path, "js") {
		path, args = harness.Node(u.t), append([]string{path}, args...)
	}
	return u.Command(harness.Context(u.t), path, args...)
}

// wantOutput runs a command, whose output must match, and which must have reached Patchbay as the editor.
func (u user) wantOutput(cmd *exec.Cmd, pattern string) {
	u.t.Helper()
	output, err := cmd.CombinedOutput()
	if err != nil || !regexp.MustCompile(pattern).Match(output) {
		u.t.Fatalf("%s: %v; want its output to match %q:\n%s", cmd, err, pattern, output)
	}
	u.wantSeen()
}

func (u user) wasSeen() bool {
	u.t.Helper()
	var all api.Editors
	harness.Check(u.t, json.Unmarshal([]byte(u.Run("editors", "--json")), &all))
	return slices.ContainsFunc(all.Editors, func(e api.Editor) bool { return e.ID == u.editor && !e.LastSeen.IsZero() })
}

func (u user) wantSeen() {
	u.t.Helper()
	harness.WaitFor(u.t, "Patchbay to have seen "+u.editor, u.wasSeen)
}

const claudeCode = "@anthropic-ai/claude-code/cli-wrapper.cjs"

func TestClaudeCode(t *testing.T) {
	u := connected(t, "claude-code", nil)
	u.wantOutput(u.command(claudeCode, "mcp", "list"), `bay: http://127\.0\.0\.1.* Connected`)
}

func TestClaudeCodeStartsPatchbayThroughTheBridge(t *testing.T) {
	u := user{harness.NewHome(t, harness.Config{}), t, "claude-code"}
	u.Env = append(u.Env, quiet...)
	u.Token(u.editor)
	add := u.command(claudeCode, "mcp", "add", "--scope", "user", "bay", "--", harness.Binary(t), "stdio", "--client", u.editor)
	harness.Check(t, add.Run())
	defer u.Try("quit")
	u.wantOutput(u.command(claudeCode, "mcp", "list"), `bay: .* stdio .* Connected`)
	u.Run("status") // Patchbay has outlived the editor.
}

func TestGeminiCLI(t *testing.T) {
	u := connected(t, "gemini", map[string]string{".gemini/settings.json": `{
  // Nothing is to leave this machine.
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "privacy": {"usageStatisticsEnabled": false}
}
`})
	u.Env = append(u.Env, "GEMINI_CLI_TRUST_WORKSPACE=true")
	u.wantOutput(u.command("@google/gemini-cli/bundle/gemini.js", "mcp", "list"), `bay: http://127\.0\.0\.1.* Connected`)
}

func TestOpenCode(t *testing.T) {
	u := connected(t, "opencode", map[string]string{".config/opencode/opencode.json": `{"autoupdate": false, "share": "disabled"}`})
	build := map[string]string{"amd64": "x64-baseline", "arm64": "arm64"}[runtime.GOARCH]
	u.wantOutput(u.command("opencode-linux-"+build+"/bin/opencode", "mcp", "list"), `✓ bay .*connected`)
}

// Codex's `mcp list` only reads its config, so this asks the server behind its app.
func TestCodex(t *testing.T) {
	u := connected(t, "codex", map[string]string{".codex/config.toml": `check_for_update_on_startup = false

[analytics]
enabled = false

[feedback]
enabled = false

[features]
apps = false
plugins = false
`})
	cmd := u.command("@openai/codex/bin/codex.js", "app-server")
	cmd.Stderr = t.Output()
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	harness.Check(t, errors.Join(inErr, outErr, cmd.Start()))
	defer func() { harness.Check(t, errors.Join(stdin.Close(), cmd.Wait())) }()
	answers := json.NewDecoder(stdout)
	ask := func(method, params string) string {
		fmt.Fprintf(stdin, `{"id":%q,"method":%[1]q,"params":%s}`+"\n", method, params)
		for {
			var answer struct {
				ID            string
				Result, Error json.RawMessage
			}
			if harness.Check(t, answers.Decode(&answer)); answer.ID == method {
				return string(answer.Result) + string(answer.Error)
			}
		}
	}
	ask("initialize", `{"clientInfo":{"name":"e2e","version":"1"}}`)
	fmt.Fprintln(stdin, `{"method":"initialized"}`)
	if servers := ask("mcpServerStatus/list", `{}`); !strings.Contains(servers, "everything__get-sum") {
		t.Errorf("Codex lacks the server's tools: %.2000s", servers)
	}
	u.wantSeen()
}

// The Inspector reads Claude Desktop's format, whose entry is the bridge.
func TestTheInspectorOverTheBridge(t *testing.T) {
	u := connected(t, "claude-desktop", nil)
	cmd := u.command("@modelcontextprotocol/inspector-cli/build/cli.js", "--cli",
		"--config", filepath.Join(u.User, ".config/Claude/claude_desktop_config.json"), "--server", "bay",
		"--method", "tools/call", "--tool-name", "everything__get-sum", "--tool-arg", "a=40", "b=2")
	cmd.Dir = filepath.Dir(cmd.Args[1]) // It looks for its own package.json from there.
	u.wantOutput(cmd, `The sum of 40 and 2 is 42`)
}
