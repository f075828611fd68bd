package api

import "time"

// RuleVerdict is what rules make of a call.
type RuleVerdict string

// The verdicts, from the mildest to the strictest.
const (
	Allow RuleVerdict = "allow"
	Ask   RuleVerdict = "ask"
	Deny  RuleVerdict = "deny"
)

// RuleVerdicts are all of them, in that order.
var RuleVerdicts = []RuleVerdict{Allow, Ask, Deny}

// RuleMode says whether rules act.
type RuleMode string

// Audit records the verdict and lets the call through.
const (
	Enforce RuleMode = "enforce"
	Audit   RuleMode = "audit"
)

// Writes stands, in the list Ask, for every tool that is not marked read-only.
const Writes = "@writes"

// SecretKinds are the kinds of credential that rules can refuse.
var SecretKinds = []string{
	"aws-keys", "github-tokens", "slack-tokens", "stripe-keys", "google-api-keys",
	"npm-tokens", "pypi-tokens", "jwt", "bearer-tokens", "pem-blocks",
}

// Rules are a "policy" of the config, spelled as there. The zero value allows everything.
type Rules struct {
	// Deny, Ask and Allow are patterns, with * and ?, on a tool's own name.
	Deny  []string `json:"deny,omitempty"`
	Ask   []string `json:"ask,omitempty"`
	Allow []string `json:"allow,omitempty"`
	// Default is Allow, and Mode is Enforce, if empty.
	Default RuleVerdict `json:"default,omitempty"`
	Mode    RuleMode    `json:"mode,omitempty"`
	// Secrets are the kinds of credential that are refused in arguments.
	Secrets []string `json:"secrets,omitempty"`
	// MaxArgumentBytes is 0 for no limit.
	MaxArgumentBytes int          `json:"maxArgumentBytes,omitempty"`
	Headers          []HeaderRule `json:"headers,omitempty"`
}

// HeaderRule judges by the argument that a tool repeats in an Mcp-Param-* header.
type HeaderRule struct {
	// Name is the header's, with or without Mcp-Param-.
	Name string `json:"name"`
	// Values are patterns, with * and ?.
	Values  []string    `json:"values"`
	Verdict RuleVerdict `json:"verdict"`
}

// Policy is the rules of the top level, or those of one server.
type Policy struct {
	Rules Rules `json:"rules"`
	// Error says why they do not parse, which closes the servers under them. Rules then
	// holds what could be read, and only a write with no Revision replaces them.
	Error string `json:"error,omitempty"`
	// Revision names what was read. A write that gives it fails with 409 if the rules have changed since.
	Revision string `json:"revision,omitempty"`
}

// Ruling is a verdict and its reason.
type Ruling struct {
	Verdict RuleVerdict `json:"verdict,omitempty"`
	// Enforced is false for a verdict of rules in audit mode.
	Enforced bool `json:"enforced"`
	// Rule reads like `deny: delete_*` or `top-level default: ask`. It is empty if no rule spoke.
	Rule string `json:"rule,omitempty"`
}

// Words puts the verdict in plain words, such as "Ask" or "Would deny".
func (r Ruling) Words() string {
	switch {
	case r.Verdict == Deny && r.Enforced:
		return "Deny"
	case r.Verdict == Ask && r.Enforced:
		return "Ask"
	case r.Verdict == Deny, r.Verdict == Ask:
		return "Would " + string(r.Verdict)
	default:
		return "Allow"
	}
}

// Verdicts are what the rules make of each tool of a server, whatever its arguments.
type Verdicts struct {
	// Known is false for a server that has never listed its tools.
	Known bool          `json:"known"`
	Tools []ToolVerdict `json:"tools"`
	// Digest is that of the top level's rules and the server's together, as activity records it.
	Digest string `json:"digest"`
	// Allowances let calls through that the rules would ask about.
	Allowances []Allowance `json:"allowances"`
}

// Allowance is what AllowHour leaves: one client's calls of one tool are not asked about.
type Allowance struct {
	Client string    `json:"client"`
	Tool   string    `json:"tool"`
	Until  time.Time `json:"until"`
}

// Words tell of it in a sentence, in local time.
func (a Allowance) Words() string {
	return PrintableLine(a.Client) + " may call " + PrintableLine(Visible(a.Tool)) + " unasked until " + a.Until.Local().Format("15:04") + "."
}

// ToolVerdict is the ruling on one tool, under its own name.
type ToolVerdict struct {
	Tool     string `json:"tool"`
	ReadOnly bool   `json:"readOnly"`
	Ruling
}
