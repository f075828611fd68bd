//go:build e2e

package soak

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"log"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"
)

// The test program is also the servers and their children: `PROGRAM ROLE LEDGER NAME TRAIT...`.
const (
	serverRole = "be-server"
	idlerRole  = "be-idler"

	statelessTrait = "stateless"
	// parentTrait starts two children, of which one leaves the server's session.
	parentTrait = "parent"
)

func TestMain(m *testing.M) {
	switch args := os.Args[1:]; {
	case len(args) > 0 && args[0] == idlerRole:
		time.Sleep(time.Hour)
	case len(args) > 0 && args[0] == serverRole:
		if err := runServer(args[1], args[2], args[3:]); err != nil {
			log.Fatal(err)
		}
	default:
		m.Run()
	}
}

func runServer(ledgerPath, name string, traits []string) error {
	ledger, err := openLedger(ledgerPath)
	if err != nil {
		return err
	}
	if slices.Contains(traits, parentTrait) {
		if err := errors.Join(startIdler(ledgerPath, false), startIdler(ledgerPath, true)); err != nil {
			return err
		}
	}
	if os.Remove(doomOf(ledgerPath, name)) == nil {
		return errors.New("this start was doomed")
	}
	return serveStdio(&mock{name: name, stateless: slices.Contains(traits, statelessTrait), ledger: ledger})
}

// doomOf names a file that makes a server's next start fail.
func doomOf(ledgerPath, name string) string { return ledgerPath + ".doom-" + name }

// startIdler leaves the server's output open in the child, as wrappers do.
func startIdler(ledgerPath string, detached bool) error {
	cmd := exec.Command(os.Args[0], idlerRole, ledgerPath)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = os.Stdout, os.Stderr, &syscall.SysProcAttr{Setsid: detached}
	return cmd.Start()
}

func serveStdio(m *mock) error {
	var writing sync.Mutex
	send := func(message string) {
		writing.Lock()
		defer writing.Unlock()
		_, _ = os.Stdout.WriteString(message + "\n") // The end of stdin follows a failure.
	}
	cancels := map[string]context.CancelFunc{}
	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		r := new(request)
		if err := json.Unmarshal(lines.Bytes(), r); err != nil {
			return err
		}
		switch cancel := cancels[string(r.Params.RequestID)]; {
		case cancel != nil:
			cancel()
			delete(cancels, string(r.Params.RequestID))
		case r.ID == nil:
		case r.Params.Name == holdTool:
			var ctx context.Context
			ctx, cancels[string(r.ID)] = context.WithCancel(context.Background())
			go m.serve(ctx, r, send)
		case r.Params.Name == dawdleTool, r.Params.Name == floodTool:
			go m.serve(context.Background(), r, send)
		default:
			m.serve(context.Background(), r, send)
		}
	}
	return lines.Err()
}
