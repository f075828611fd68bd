package api

import (
	"encoding/json"
	"time"
)

// PersonClient is the client as which the window and the commands call tools.
const PersonClient = "(patchbay)"

// Mode is what a Question asks of the person.
type Mode string

// The modes of a question.
const (
	// FormMode asks for the values that its schema describes.
	FormMode Mode = "form"
	// URLMode asks for a visit to its URL, which is http or https.
	URLMode Mode = "url"
)

// Question is a server's elicitation that no editor can take.
type Question struct {
	ID     string `json:"id"`
	Server string `json:"server"`
	// Client made the call that it is about, and is empty if that is not known.
	Client  string          `json:"client"`
	Message string          `json:"message"`
	Mode    Mode            `json:"mode"`
	Schema  json.RawMessage `json:"schema,omitempty"`
	URL     string          `json:"url,omitempty"`
	Asked   time.Time       `json:"askedAt"`
	// Deadline is when the server is told that nobody answered.
	Deadline time.Time `json:"deadline"`
}

// Verdict is what the person made of a Question.
type Verdict string

// Decline is a no, and Cancel a dismissal with no choice made.
const (
	Accept  Verdict = "accept"
	Decline Verdict = "decline"
	Cancel  Verdict = "cancel"
)

// Answer closes a Question.
type Answer struct {
	Action Verdict `json:"action"`
	// Content is the object of values with which a form is accepted.
	Content json.RawMessage `json:"content,omitempty"`
}
