// Package inbox holds what waits for the person's answer.
package inbox

import "patchbay/core/api"

// Inbox is the open questions.
type Inbox struct{ changed func() }

// New returns an empty inbox that calls changed, with no lock held, after each change.
func New(changed func()) *Inbox { return &Inbox{changed: changed} }

// Questions are those that wait, oldest first.
func (*Inbox) Questions() []api.Question { return []api.Question{} }
