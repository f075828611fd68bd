package platform

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// StartDetached starts a program outside our terminal, process group and working
// folder, and outside our job if that allows it. Of our files it gets only
// output. It stays our child until we exit, and Wait must follow.
func StartDetached(program string, args, env []string, output *os.File) (cmd *exec.Cmd, err error) {
	keepFilesToOurselves()
	dir, _ := os.UserHomeDir()
	if _, err := os.Stat(dir); err != nil {
		dir = ""
	}
	for _, attributes := range detachments() {
		cmd = exec.Command(program, args...)
		cmd.Dir, cmd.Env, cmd.SysProcAttr = cmp.Or(dir, filepath.Dir(program)), env, attributes
		cmd.Stdout, cmd.Stderr = output, output
		if err = cmd.Start(); err == nil {
			return cmd, nil
		}
	}
	return nil, err
}

// WithoutTerminal starts a program that neither shares our terminal nor opens one.
func WithoutTerminal() *syscall.SysProcAttr { return windowAttributes() }
