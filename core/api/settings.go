package api

// Autostart says whether Patchbay starts when the person logs in.
type Autostart struct {
	On bool `json:"on"`
	// Elsewhere is the program that starts, if it is not this one, as after a move.
	Elsewhere string `json:"elsewhere,omitempty"`
}
