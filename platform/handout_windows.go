package platform

import (
	"errors"
	"os"
	"os/exec"
)

// Handout is text that one process can read once as a file, and that is in
// neither its arguments nor its environment. Here it is in the user's own temporary folder.
type Handout struct{ path string }

// NewHandout returns what goes in a Command. Close must follow, once the process has read it.
func NewHandout(text []byte) (*Handout, error) {
	file, err := os.CreateTemp("", "patchbay-")
	if err != nil {
		return nil, err
	}
	h := &Handout{path: file.Name()}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err != nil {
		h.Close()
		return nil, err
	}
	return h, nil
}

// Path is what the process opens.
func (h *Handout) Path() string { return h.path }

// Close may be called more than once.
func (h *Handout) Close() { _ = os.Remove(h.path) }

func (*Handout) attach(*exec.Cmd) {}
