//go:build e2e

package soak

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// procFile returns nothing for a process that has ended.
func procFile(pid int, name string) []byte {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	return text
}

// statusField returns a number from a process's status, or 0.
func statusField(pid int, name string) (value int) {
	_, rest, _ := strings.Cut(string(procFile(pid, "status")), "\n"+name+":")
	_, _ = fmt.Sscan(rest, &value)
	return value
}

// isOurs holds for the soak's servers and their children, which all have its ledger as an argument.
func (s *soak) isOurs(pid int) bool {
	return bytes.Contains(procFile(pid, "cmdline"), []byte(s.ledger))
}

// signal passes over a process that the gateway has ended meanwhile.
func (s *soak) signal(pid int, signal syscall.Signal) error {
	if !s.isOurs(pid) {
		return nil
	}
	if err := syscall.Kill(pid, signal); !errors.Is(err, syscall.ESRCH) {
		return err
	}
	return nil
}

// processes returns the servers, their children, and all the gateway's other children, even those that wait to be reaped.
func (s *soak) processes() []int {
	return processesWhere(func(pid int) bool { return s.isOurs(pid) || statusField(pid, "PPid") == s.gateway.PID() })
}

// killLeftovers tidies up after a run that has failed.
func (s *soak) killLeftovers() {
	for _, pid := range processesWhere(s.isOurs) {
		_ = s.signal(pid, syscall.SIGKILL) // The failure is already reported.
	}
}

// dumpGoroutines ends the gateway, which prints their stacks.
func (s *soak) dumpGoroutines() {
	if !s.gateway.Exited() && syscall.Kill(s.gateway.PID(), syscall.SIGQUIT) == nil {
		s.gateway.Wait()
	}
}

func processesWhere(match func(pid int) bool) (pids []int) {
	folders, _ := filepath.Glob("/proc/[0-9]*") // The pattern is sound.
	for _, folder := range folders {
		if pid, _ := strconv.Atoi(filepath.Base(folder)); match(pid) {
			pids = append(pids, pid)
		}
	}
	return pids
}
