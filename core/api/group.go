package api

import (
	"fmt"
	"strings"
)

// Strategy is how a group chooses the member for a call.
type Strategy string

// The strategies.
const (
	Priority      Strategy = "priority"
	RoundRobin    Strategy = "round-robin"
	LeastInFlight Strategy = "least-in-flight"
)

// Strategies are all of them, the default first.
var Strategies = []Strategy{Priority, RoundRobin, LeastInFlight}

// Words puts a strategy as in "round robin".
func (s Strategy) Words() string {
	if s == LeastInFlight {
		return "fewest calls in flight"
	}
	return strings.ReplaceAll(string(s), "-", " ")
}

// Group is what the status of a group has beyond a server's.
type Group struct {
	Strategy Strategy `json:"strategy"`
	// Healthy counts the members in the rotation, those that sleep too.
	Healthy    int           `json:"healthy"`
	MinHealthy int           `json:"minHealthy"`
	Members    []GroupMember `json:"members"`
}

// Member is a server of a group. A Weight of 0 means 1.
type Member struct {
	Name   string `json:"name"`
	Weight int    `json:"weight,omitzero"`
}

// GroupMember is a member and how it is doing.
type GroupMember struct {
	Member
	State    State    `json:"state"`
	Rotation Rotation `json:"rotation"`
}

// Rotation says whether a member gets calls.
type Rotation string

// A member that is out gets a call only if no other could take it, and a barred one gets none.
const (
	InRotation    Rotation = "in"
	OutOfRotation Rotation = "out"
	Barred        Rotation = "barred"
)

// Words puts a rotation as in "in rotation".
func (r Rotation) Words() string {
	switch r {
	case InRotation:
		return "in rotation"
	case OutOfRotation:
		return "out of rotation"
	default:
		return "gets no calls"
	}
}

// Health puts the counts as in "2 of 3 healthy".
func (g *Group) Health() string {
	text := fmt.Sprintf("%d of %d healthy", g.Healthy, len(g.Members))
	if g.MinHealthy > 1 {
		text += fmt.Sprintf(", needs %d", g.MinHealthy)
	}
	return text
}

func (s Server) groupSummary() string {
	word := map[State]string{Cold: "Sleeping", Initializing: "Starting", Ready: "Running", Degraded: "Degraded"}[s.State]
	return word + " · " + s.Group.Health() + s.toolCount()
}

// GroupChange makes or edits a group. What it leaves out stays as it is.
type GroupChange struct {
	// Name is that of a new group, or the new name of one that exists.
	Name string `json:"name,omitempty"`
	// Members replaces all. AddMembers also sets the weight of one that is there.
	Members     []Member `json:"members,omitzero"`
	AddMembers  []Member `json:"addMembers,omitempty"`
	DropMembers []string `json:"dropMembers,omitempty"`
	Strategy    Strategy `json:"strategy,omitempty"`
	MinHealthy  *int     `json:"minHealthy,omitempty"`
	Description *string  `json:"description,omitempty"`
}
