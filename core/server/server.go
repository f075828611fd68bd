// Package server keeps the configured servers: it starts them when they are
// needed, knows what they offer, and stops, checks and restarts them.
package server

import (
	"context"
	"sync"
	"sync/atomic"

	"patchbay/core/api"
	"patchbay/core/config"
	"patchbay/core/upstream"
	"patchbay/core/wait"
)

// Server is one entry of the config.
type Server struct {
	name string
	set  *Set
	log  *Log

	// These change under shared.mu, and are read without it.
	config  atomic.Pointer[config.Server]
	catalog atomic.Pointer[Catalog]
	offer   atomic.Pointer[offer]
	status  atomic.Pointer[api.Server]

	// checking is held from a check of the tools until its outcome is in force, and
	// is taken before shared.mu. Drift changes under both, and is read under either.
	checking sync.Mutex
	drift    *api.Drift

	// shared is the instance that all editors use.
	shared instance
	// shared.mu guards the rest.
	fingerprint string
	topics      map[upstream.Topic]int // how many sessions subscribe to each
}

func newServer(set *Set, name string) *Server {
	s := &Server{name: name, set: set, topics: map[upstream.Topic]int{}}
	s.log = newLog(set.options.Secrets, func(line api.LogLine) { set.options.Logged(name, line) })
	s.offer.Store(&offer{})
	s.shared.init(s)
	return s
}

// Name is the server's key in the config.
func (s *Server) Name() string { return s.name }

// Config is the entry in force.
func (s *Server) Config() *config.Server { return s.config.Load() }

// Status is the state that was last published.
func (s *Server) Status() api.Server { return *s.status.Load() }

// Log is what the server printed, and what Patchbay did with it.
func (s *Server) Log() *Log { return s.log }

// Catalog is what the server offers to editors, also while it sleeps. It is nil
// for a server that is off or has never started.
func (s *Server) Catalog() *Catalog {
	if s.Config().Disabled {
		return nil
	}
	return s.offer.Load().shown
}

func (s *Server) isUnlearned() bool {
	catalog := s.catalog.Load()
	return catalog == nil || catalog.StandIn
}

// Acquire starts the server for a client's call unless it is running.
func (s *Server) Acquire(ctx context.Context, client string) (*Lease, error) {
	return s.shared.acquire(ctx, client)
}

// AcquireRunning is Acquire for what must not start a server. It returns nil if none runs.
func (s *Server) AcquireRunning() *Lease {
	in := &s.shared
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.run == nil || in.run.conn == nil {
		return nil
	}
	in.run.leases++
	return &Lease{Conn: in.run.conn, run: in.run}
}

// Running returns the connection of a server that is ready, and else nil. It
// does not count as a use.
func (s *Server) Running() *upstream.Conn {
	_, conn := s.shared.ready()
	return conn
}

// AwaitCatalog waits for a start that is learning the server. It does not wait
// for a retry: that server has shown that it may keep everyone waiting.
func (s *Server) AwaitCatalog(ctx context.Context) {
	if s.catalog.Load() != nil {
		return
	}
	if r := s.shared.current(); r != nil && r.why != toRecover {
		_ = r.await(ctx) // The status tells of a failure.
	} else {
		s.shared.retryUnlearned()
	}
}

// PrepareList sets off what AwaitList would, so that several servers list side by side.
func (s *Server) PrepareList(kind Kind) {
	if r, conn := s.shared.ready(); r != nil {
		r.lister.fresh(conn, kind)
	}
}

// AwaitList is AwaitCatalog, and also waits for changes to one list that are on their way.
func (s *Server) AwaitList(ctx context.Context, kind Kind) {
	s.AwaitCatalog(ctx)
	if r, conn := s.shared.ready(); r != nil {
		r.lister.await(ctx, r.lister.fresh(conn, kind))
	}
}

// Seek lists again because a client named something unknown, waking the server
// if need be. Callers at the same time share one listing.
func (s *Server) Seek(ctx context.Context, client string, kind Kind, name string) error {
	if r, _ := s.shared.ready(); r != nil {
		r.lister.await(ctx, r.lister.seek(kind, name))
		return nil
	}
	lease, err := s.Acquire(ctx, client)
	if err == nil {
		lease.run.lister.await(ctx, lease.run.lister.pending(kind))
		lease.Release(errNoCall)
	}
	return err
}

// Start starts the server now, whatever its backoff, and waits for the outcome.
// It has a blocked server checked again.
func (s *Server) Start(ctx context.Context) error { return s.startNow(ctx, deliberately, false) }

// Restart is Stop and Start, with nothing between them.
func (s *Server) Restart(ctx context.Context) error { return s.startNow(ctx, deliberately, true) }

// Renew is Restart for the sake of new credentials. It leaves a blocked server as it is.
func (s *Server) Renew(ctx context.Context) error { return s.startNow(ctx, forPerson, true) }

func (s *Server) startNow(ctx context.Context, why occasion, afresh bool) error {
	in := &s.shared
	in.mu.Lock()
	if err := in.refusal; err != nil {
		in.mu.Unlock()
		return err
	}
	if afresh {
		in.stopLocked(api.ByUser)
	}
	r := in.startLocked(why)
	if r == nil {
		defer in.mu.Unlock()
		return s.blockageLocked()
	}
	r.clients[""] = true // So it is not put straight back to sleep as merely learned.
	in.mu.Unlock()
	return r.await(ctx)
}

// Stop ends the server's processes and waits until they are gone. Its tools
// stay listed, and the next call starts it again.
func (s *Server) Stop(ctx context.Context) error {
	in := &s.shared
	in.mu.Lock()
	in.stopLocked(api.ByUser)
	gone := in.gone
	in.mu.Unlock()
	return wait.For(ctx, gone)
}
