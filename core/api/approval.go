package api

import "time"

// Approval is a call that is held until the person decides. Its text comes from
// editors and servers and may hold anything.
type Approval struct {
	// ID is also the call's correlation id in activity.
	ID     string `json:"id"`
	Client string `json:"client"`
	Server string `json:"server"`
	Tool   string `json:"tool"`
	// Arguments are JSON text with its secrets masked.
	Arguments string `json:"arguments"`
	// ArgumentsCut marks arguments longer than MaxPayload bytes, which only /approvals/{id} gives whole.
	ArgumentsCut bool `json:"argumentsCut,omitempty"`
	// Rule is the one that asks, as in Ruling.
	Rule  string    `json:"rule"`
	Asked time.Time `json:"askedAt"`
	// Deadline is when the call is denied for want of an answer.
	Deadline time.Time `json:"deadline"`
}

// Approvals are those that wait, oldest first.
type Approvals struct {
	Approvals []Approval `json:"approvals"`
}

// Decision is how an Approval ends.
type Decision string

// What the person can decide.
const (
	AllowOnce Decision = "once"
	// AllowHour covers that client's calls of that tool, with any arguments.
	AllowHour Decision = "hour"
	// AllowAlways writes the tool's name into the server's list Allow.
	AllowAlways Decision = "always"
	DenyCall    Decision = "deny"
)

// How it ends without them.
const (
	Expired   Decision = "expired"
	Withdrawn Decision = "withdrawn"
)

// Deciding closes an Approval.
type Deciding struct {
	Decision Decision `json:"decision"`
}
