//go:build unix

package unix

import (
	"encoding/json"
	"maps"
	"os"
	"os/signal"
	"slices"
	"syscall"
)

// Both make a process the watchdog: the argument for ps to show, and the
// variable so that nobody gets one by typing the word.
const (
	watchdogArgument = "watchdog"
	watchdogVariable = "PATCHBAY_WATCHDOG"
)

// order is one line to the watchdog, with Watch, Release or Key set.
type order struct {
	Watch   *Trace `json:"watch,omitempty"`
	Release Mark   `json:"release,omitempty"`
	Key     string `json:"key,omitempty"`
	Note    []byte `json:"note,omitempty"`
}

// IsWatchdog reports whether a Watchdog started this process.
func IsWatchdog() bool {
	return len(os.Args) == 2 && os.Args[1] == watchdogArgument && os.Getenv(watchdogVariable) != ""
}

// AwaitOrphans is the watchdog's life. It returns when its parent has died,
// with the trees and notes that the parent left.
func AwaitOrphans() ([]Trace, [][]byte) {
	// Whoever signals every patchbay by name means the gateway, and this must outlast it.
	signal.Ignore(syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM)
	nameSelf("patchbay-watch")
	traces, notes := map[Mark]Trace{}, map[string][]byte{}
	for orders := json.NewDecoder(os.Stdin); ; {
		var o order
		if orders.Decode(&o) != nil {
			return slices.Collect(maps.Values(traces)), slices.Collect(maps.Values(notes))
		}
		if o.Watch != nil {
			traces[o.Watch.Mark] = *o.Watch
		}
		delete(traces, o.Release)
		setNote(notes, o.Key, o.Note)
	}
}
