package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"
)

// bridgeProcess is a `patchbay stdio`, which a session uses in place of a connection.
type bridgeProcess struct {
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout *bufio.Reader
	// watchdog ends a bridge that has stopped answering.
	watchdog *time.Timer
}

// openBridge returns a session that has been through its handshake.
func openBridge(t *target) (*session, error) {
	cmd := t.command("stdio", "--client", clientName)
	cmd.Stderr = os.Stderr
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return nil, err
	}
	watchdog := time.AfterFunc(patience, func() { _ = cmd.Process.Kill() })
	s := &session{target: t, bridge: &bridgeProcess{cmd, stdin, bufio.NewReader(stdout), watchdog}}
	_, err := s.bridge.ask(s, initialize)
	if err == nil {
		_, err = io.WriteString(stdin, initialized+"\n")
	}
	if err != nil {
		s.bridge.close()
		return nil, err
	}
	return s, nil
}

func (b *bridgeProcess) ask(s *session, request string) (answer, error) {
	s.request = append(append(s.request[:0], request...), '\n')
	if _, err := b.stdin.Write(s.request); err != nil {
		return answer{}, err
	}
	line, err := b.stdout.ReadBytes('\n')
	return answer{id: s.lastID, body: line}, err
}

func (b *bridgeProcess) close() {
	b.watchdog.Stop()
	_ = b.stdin.Close()
	reap(b.cmd, patience)
}

// measureBridge returns the bridge's rows, which have figures only for Patchbay.
func measureBridge(d *driver, columns int, o options) ([]row, error) {
	added, start, memory := newRow(bridgeAdds, columns), newRow(bridgeStart, columns), newRow(bridgeMemory, columns)
	for range o.rounds {
		direct, err := d.latency(d.echo(), o.span)
		if err != nil {
			return nil, err
		}
		launched := time.Now()
		s, err := openBridge(d.sessions[0].target)
		if err != nil {
			return nil, err
		}
		start.add(patchbayColumn, time.Since(launched).Seconds()*1000)
		s.bridge.watchdog.Reset(o.span + patience)
		bridged, err := timeJob(d.echo(), s, o.span)
		if mib, known := privateMiB(s.bridge.cmd.Process.Pid); known {
			memory.add(patchbayColumn, mib)
		}
		if s.bridge.close(); err != nil {
			return nil, err
		}
		added.add(patchbayColumn, bridged-direct)
	}
	return []row{added, start, memory}, nil
}

// privateMiB leaves out the program's own pages, which a bridge shares with the gateway. Only Linux tells.
func privateMiB(pid int) (mib float64, known bool) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, figure, _ := strings.Cut(string(status), "RssAnon:")
	var kib float64
	_, err := fmt.Sscan(figure, &kib)
	return kib / 1024, err == nil
}
