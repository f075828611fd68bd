package server

import "time"

// Usage is what all instances of a server take of the machine.
type Usage struct {
	// ReadySince is zero unless the server is ready.
	ReadySince time.Time
	// ResidentBytes is zero for a server that has no process here.
	ResidentBytes uint64
}

// Usage asks the system each time, so it is not for the call path.
func (s *Server) Usage() (usage Usage) {
	var residents []func() uint64
	s.mu.Lock()
	for in := range s.instancesLocked {
		r := in.run
		if r != nil && r.resident != nil {
			residents = append(residents, r.resident)
		}
		if in.isReadyLocked() && (usage.ReadySince.IsZero() || r.readySince.Before(usage.ReadySince)) {
			usage.ReadySince = r.readySince
		}
	}
	s.mu.Unlock()
	for _, resident := range residents {
		usage.ResidentBytes += resident()
	}
	return usage
}
