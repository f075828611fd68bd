//go:build e2e

package soak

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync"
)

// fate is how a call ended for its client.
type fate uint8

const (
	answered fate = iota
	denied
	// abandoned calls were under way when their client cancelled them or vanished.
	abandoned
	// failed calls got an error, and unrouted ones a 404, which the record of calls leaves out.
	failed
	unrouted
	fates
)

// books are the clients' own account of their calls.
type books struct {
	mu       sync.Mutex
	bySerial []fate
	counts   [fates]int
	byTarget map[string]int
}

func (b *books) newSerial() uint32 {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.bySerial = append(b.bySerial, failed)
	return uint32(len(b.bySerial) - 1)
}

func (b *books) enter(serial uint32, to *target, outcome fate) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.bySerial[serial] = outcome
	b.counts[outcome]++
	b.byTarget[to.name]++
}

// The rest is for when no call is under way.

func (b *books) calls() int { return len(b.bySerial) }

func (b *books) String() string {
	return fmt.Sprintf("%d calls: %d answered, %d denied by the rule, %d cancelled or left by their clients, %d failed in a fault",
		b.calls(), b.counts[answered], b.counts[denied], b.counts[abandoned], b.counts[failed]+b.counts[unrouted])
}

// audit compares the books with the servers' ledger.
func (b *books) audit(ledger []byte) error {
	runs := make([]int, b.calls())
	for serial := range slices.Chunk(ledger, 4) {
		runs[binary.LittleEndian.Uint32(serial)]++
	}
	allowed := [fates][]int{answered: {1}, denied: {0}, abandoned: {1}, failed: {0, 1}, unrouted: {0}}
	for serial, outcome := range b.bySerial {
		if !slices.Contains(allowed[outcome], runs[serial]) {
			return fmt.Errorf("call %d ran %d times, want one of %v", serial, runs[serial], allowed[outcome])
		}
	}
	return nil
}
