package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"patchbay/core/api"
	"patchbay/core/api/client"
	"patchbay/core/home"
)

// patience bounds a start, a stop, and the wait for an answer.
const patience = 30 * time.Second

// target is an MCP endpoint with the echo server behind it.
type target struct {
	name  string
	url   *url.URL
	token string
	pid   int // 0 if unknown
	// stop ends a target that the benchmark started.
	stop func()
	// command prepares a patchbay command in the target's home; only Patchbay has it.
	command func(args ...string) *exec.Cmd
}

func parsePeer(spec string) (*target, error) {
	var fields [4]string
	if copy(fields[:], strings.SplitN(spec, ",", len(fields))) < 2 {
		return nil, errors.New("a peer is NAME,URL[,PID[,TOKEN]]")
	}
	peer := &target{name: fields[0], token: fields[3]}
	var err error
	if peer.url, err = loopbackURL(fields[1]); err == nil && fields[2] != "" {
		peer.pid, err = strconv.Atoi(fields[2])
	}
	return peer, err
}

// loopbackURL keeps the load on this machine.
func loopbackURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil {
		return nil, err
	}
	address, err := netip.ParseAddrPort(u.Host)
	if err != nil || u.Scheme != "http" || !address.Addr().IsLoopback() {
		return nil, fmt.Errorf("%q is not of the form http://127.0.0.1:PORT/PATH", text)
	}
	return u, nil
}

// sibling returns the path of a program that was built beside this one.
func sibling(name string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	return exec.LookPath(filepath.Join(filepath.Dir(self), name))
}

func startRelay() (*target, error) {
	relay, relayErr := sibling("relay")
	echo, echoErr := sibling("echo")
	cmd := exec.Command(relay, echo)
	cmd.Stderr = os.Stderr
	stdout, err := cmd.StdoutPipe()
	if err = errors.Join(relayErr, echoErr, err); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	t := &target{name: "bare relay", pid: cmd.Process.Pid, stop: func() { reap(cmd, 0) }}
	line, err := bufio.NewReader(stdout).ReadString('\n')
	if err == nil {
		t.url, err = loopbackURL(strings.TrimSpace(line))
	}
	if err != nil {
		t.stop()
		return nil, err
	}
	return t, nil
}

// startPatchbay runs `patchbay serve` in a scratch home, with the echo server ready.
func startPatchbay(ctx context.Context, program string) (*target, error) {
	scratch, err := os.MkdirTemp("", "patchbay-bench-")
	if err != nil {
		return nil, err
	}
	dir := home.Dir(scratch)
	command := func(args ...string) *exec.Cmd {
		cmd := exec.Command(program, args...)
		cmd.Env = append(os.Environ(), home.EnvVar+"="+scratch, "HOME="+scratch, "PATCHBAY_OSV=off", "PATCHBAY_REGISTRY=off")
		return cmd
	}
	cmd := command("serve")
	cmd.Stderr = os.Stderr
	if err = writeConfig(dir); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(scratch))
	}

	admin := client.New(dir)
	t := &target{name: "Patchbay", pid: cmd.Process.Pid, command: command, stop: func() {
		_ = admin.Quit(context.Background()) // If it cannot be asked, reap kills it.
		reap(cmd, patience)
		_ = os.RemoveAll(scratch)
	}}
	if err := t.locate(ctx, admin); err != nil {
		t.stop()
		return nil, err
	}
	return t, nil
}

const (
	serverName, clientName = "bench", "bench"
	// rules are tried on every call, and stop none of the workload's.
	rules = `{"deny": ["delete_*"], "ask": ["write_*"]}`
)

func writeConfig(dir home.Dir) error {
	echo, err := sibling("echo")
	if err != nil {
		return err
	}
	command, err := json.Marshal(echo)
	if err != nil {
		return err
	}
	config := fmt.Appendf(nil, `{"listen": "127.0.0.1:0", "mcpServers": {%q: {"command": %s, "policy": %s}}}`, serverName, command, rules)
	return os.WriteFile(dir.Config(), config, 0o600)
}

// locate waits for a starting Patchbay, and fills in its URL and a client's token.
func (t *target) locate(ctx context.Context, admin *client.Client) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	status, err := admin.Status(ctx)
	for errors.Is(err, client.ErrNotRunning) && ctx.Err() == nil {
		time.Sleep(10 * time.Millisecond)
		status, err = admin.Status(ctx)
	}
	if err != nil {
		return err
	}
	if _, err := admin.Act(ctx, serverName, api.Start); err != nil {
		return err
	}
	token, err := admin.Token(ctx, clientName)
	if err != nil {
		return err
	}
	t.token = token.Token
	t.url, err = loopbackURL(status.Endpoint)
	return err
}

// reap waits for a process, and kills it once grace has passed.
func reap(cmd *exec.Cmd, grace time.Duration) {
	timer := time.AfterFunc(grace, func() { _ = cmd.Process.Kill() })
	defer timer.Stop()
	_ = cmd.Wait()
}

// residentMiB asks ps, which Windows lacks.
func residentMiB(pid int) (mib float64, known bool) {
	out, err := exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(pid)).Output()
	if err != nil {
		return 0, false
	}
	kib, err := strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
	return kib / 1024, err == nil
}
