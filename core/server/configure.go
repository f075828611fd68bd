package server

import (
	"bytes"

	"patchbay/core/api"
	"patchbay/core/config"
	"patchbay/core/store"
	"patchbay/core/wait"
)

// configure puts an entry in force. The channel that it returns, if any, is
// closed when the processes that this stopped are gone.
func (s *Server) configure(cfg *config.Server, saved store.Saved) (stopped <-chan struct{}) {
	s.checking.Lock()
	defer s.checking.Unlock()
	drift, condemned := s.rejudge(cfg, saved)
	in := &s.shared
	in.mu.Lock()
	defer in.mu.Unlock()
	defer in.publishLocked()
	s.drift = drift
	old, oldFingerprint := s.config.Swap(cfg), s.fingerprint
	s.fingerprint = fingerprint(cfg)
	changed, wasRunning := s.fingerprint != oldFingerprint, in.run != nil
	s.unlearnLocked(changed)
	switch {
	case old == nil && saved.Fingerprint == s.fingerprint:
		s.restoreLocked(saved)
	case old != nil && (changed || cfg.Disabled):
		in.life.succeed()
		in.stopLocked(api.ByUser)
		stopped = in.gone
	}
	if condemned {
		s.forgetCatalogLocked()
		s.blockLocked()
		stopped = in.gone
	}
	s.resumeLocked(old, changed, wasRunning)
	return stopped
}

// resumeLocked starts the server if the entry that has replaced old asks for that.
func (s *Server) resumeLocked(old *config.Server, changed, wasRunning bool) {
	in, cfg := &s.shared, s.Config()
	in.refusal = nil
	switch {
	case cfg.Disabled:
		in.refusal = ErrDisabled
	case in.isBlockedLocked():
	case old != nil && (old.Disabled || changed && wasRunning):
		in.startLocked(forPerson)
	default:
		s.settleLocked(changed, cfg.Always && (changed || !old.Always))
	}
}

// unlearnLocked drops what was learned of a server that may now be another, and
// has the entry's own tools stand in until it is learned.
func (s *Server) unlearnLocked(changed bool) {
	if changed {
		s.shared.contact = contact{}
	}
	catalog := s.catalog.Load()
	if changed || s.isUnlearned() {
		catalog = standIn(s.Config())
	}
	s.setCatalogLocked(catalog)
}

// settleLocked does what an entry that is on asks for by itself.
func (s *Server) settleLocked(changed, becameAlways bool) {
	in := &s.shared
	unknown := changed && s.catalog.Load() == nil
	switch {
	case in.run != nil:
		wait.Wake(in.run.reconfigured)
	case !unknown && !becameAlways:
	case in.life.isDown():
		in.scheduleRetryLocked(true)
	default:
		in.startLocked(inBackground)
	}
}

// retire stops the server for good. One that is down stays so, to be remembered that way.
func (s *Server) retire(reason api.Reason, refusal error) (stopped <-chan struct{}) {
	in := &s.shared
	in.mu.Lock()
	defer in.mu.Unlock()
	in.refusal = refusal
	in.watchExpiryLocked()
	if in.cancelRetryLocked(); in.run != nil {
		in.stopLocked(reason)
	}
	s.log.close()
	return in.gone
}

// learned takes a catalog from a run, unless that has been stopped meanwhile.
func (s *Server) learned(r *run, catalog *Catalog) {
	old := s.catalog.Load()
	if old != nil && old.Lists == catalog.Lists && bytes.Equal(old.Hello.Result, catalog.Hello.Result) {
		return
	}
	encoded := catalog.encode()
	s.shared.mu.Lock()
	defer s.shared.mu.Unlock()
	if s.shared.run == r {
		s.setCatalogLocked(catalog)
		s.set.options.Memory.SaveCatalog(s.name, s.fingerprint, encoded)
		s.set.catalogChanged()
		s.shared.publishLocked()
	}
}
