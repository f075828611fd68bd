//go:build unix

package platform

import (
	"os"
	"os/exec"
)

// Handout is text that one process can read once as a file, and that is in
// neither its arguments nor its environment. Here it is a pipe, and reaches no disk.
type Handout struct {
	theirs, ours *os.File
	written      chan struct{}
}

// NewHandout returns what goes in a Command. Close must follow, once the process has read it.
func NewHandout(text []byte) (*Handout, error) {
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	h := &Handout{theirs: theirs, ours: ours, written: make(chan struct{})}
	go func() {
		defer close(h.written)
		_, _ = ours.Write(text) // It fails only when there is no reader left.
		_ = ours.Close()
	}()
	return h, nil
}

// Path is what the process opens.
func (*Handout) Path() string { return "/dev/fd/3" }

// Close may be called more than once.
func (h *Handout) Close() {
	_ = h.ours.Close()
	_ = h.theirs.Close()
	<-h.written
}

func (h *Handout) attach(cmd *exec.Cmd) {
	if h != nil {
		cmd.ExtraFiles = []*os.File{h.theirs}
	}
}
