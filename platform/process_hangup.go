package platform

import (
	"syscall"
	"time"
)

// HangUp gives the first process alone a while to wind up what it has begun. On Windows it does nothing. Stop must follow.
func (p *Process) HangUp(patience time.Duration) {
	if p.cmd.Process.Signal(syscall.SIGHUP) == nil {
		p.awaitExit(patience)
	}
}
