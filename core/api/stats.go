package api

import "time"

// Stats are the figures of one server. Its calls are counted from the start of
// Patchbay, or from when it was added or the record was last cleared.
type Stats struct {
	Calls int64 `json:"calls"`
	// Errors counts the calls that failed, in the server or on the way to it.
	Errors int64 `json:"errors"`
	// StartedAt is when the server became ready. It is left out unless it is running.
	StartedAt time.Time `json:"startedAt,omitzero"`
	// MemoryBytes is the resident memory of all its processes. It is zero for a
	// server that is remote or not running.
	MemoryBytes uint64 `json:"memoryBytes"`
	// Latencies are those of its latest calls, at most MaxLatencies, oldest first.
	Latencies []Latency `json:"latencies"`
}

// MaxLatencies is how many calls Stats looks back over.
const MaxLatencies = 60

// Latency is how long one call took.
type Latency struct {
	Time     time.Time `json:"time"`
	Duration Millis    `json:"durationMs"`
	Failed   bool      `json:"failed"`
}

// Millis is a length of time in milliseconds.
type Millis float64

// InMillis converts a duration, to the microsecond.
func InMillis(d time.Duration) Millis { return Millis(d.Microseconds()) / 1000 }
