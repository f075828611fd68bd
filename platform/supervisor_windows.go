package platform

import (
	"os/exec"

	"patchbay/platform/windows"
)

// Supervisor has nothing to do here: Windows ends a job when its owner dies.
type Supervisor struct{}

// NewSupervisor needs no ledger, since no job outlives us.
func NewSupervisor(SupervisorOptions) *Supervisor { return &Supervisor{} }

// Close comes after every process has been stopped.
func (*Supervisor) Close() {}

// RunIfWatchdog reports false, since Windows needs no watchdog.
func RunIfWatchdog(func(note []byte)) bool { return false }

// Entrust does nothing, as there is no watchdog to take a note.
func (*Supervisor) Entrust(string, []byte) {}

// Settle has no note to take back.
func (*Supervisor) Settle(string) {}

func (*Supervisor) startTree(cmd *exec.Cmd, c Command) (ownedTree, error) {
	if windows.IsBatchFile(cmd.Path) {
		if err := windows.ThroughCmd(cmd); err != nil {
			return nil, err
		}
	}
	return windows.StartJob(cmd, c.KeepDetached)
}
