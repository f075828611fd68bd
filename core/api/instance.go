package api

import (
	"cmp"
	"fmt"
	"time"
)

// Instance is one client's, session's or project's own copy of an isolated server.
type Instance struct {
	// ID counts a server's instances from 1, and stands in their lines of its log.
	ID int `json:"id"`
	// Client is set unless Project, a folder, is.
	Client  string    `json:"client,omitempty"`
	Project string    `json:"project,omitempty"`
	State   State     `json:"state"`
	Reason  Reason    `json:"reason,omitempty"`
	Since   time.Time `json:"since"`
	PID     int       `json:"pid,omitzero"`
	Error   string    `json:"error,omitempty"`
}

// Who names the instance, and whose it is.
func (i Instance) Who() string { return fmt.Sprintf("#%d %s", i.ID, cmp.Or(i.Project, i.Client)) }

// Summary is the instance in one line.
func (i Instance) Summary() string { return i.Who() + " · " + i.Doing() }

// Doing is its state and its process, in words.
func (i Instance) Doing() string {
	text := Server{Enabled: true, State: i.State, Reason: i.Reason, Error: i.Error}.Summary()
	if i.PID != 0 {
		text += fmt.Sprintf(" · process %d", i.PID)
	}
	return text
}

// Isolations are the values of Server.Isolation and Entry.Isolation, and IsolationWords says each for a person.
var (
	Isolations     = []string{"", "client", "session", "project"}
	IsolationWords = map[string]string{
		"": "One for all editors", "client": "One for each editor", "session": "One for each window or chat", "project": "One for each project folder",
	}
)
