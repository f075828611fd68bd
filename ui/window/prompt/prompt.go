// Package prompt puts servers' questions to the person.
package prompt

import (
	"patchbay/core/api"
	"patchbay/ui/window/kit"
)

// Prompter shows a dialog for each question that waits.
type Prompter struct{}

// New returns a Prompter.
func New(*kit.Env) *Prompter { return &Prompter{} }

// Show is called with every status, whichever pane is in sight, and with the
// zero status when the gateway goes away.
func (*Prompter) Show(api.Status) {}
