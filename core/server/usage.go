package server

import "time"

// Usage is what a running server takes of the machine.
type Usage struct {
	// ReadySince is zero unless the server is ready.
	ReadySince time.Time
	// ResidentBytes is zero for a server that has no process here.
	ResidentBytes uint64
}

// Usage asks the system each time, so it is not for the call path.
func (s *Server) Usage() (usage Usage) {
	var resident func() uint64
	in := &s.shared
	in.mu.Lock()
	if r := in.run; r != nil {
		usage.ReadySince, resident = r.readySince, r.resident
	}
	in.mu.Unlock()
	if resident != nil {
		usage.ResidentBytes = resident()
	}
	return usage
}
