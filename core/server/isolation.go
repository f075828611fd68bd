package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"patchbay/core/api"
	"patchbay/core/config"
	"patchbay/core/wait"
)

// An isolated server gives each tenant an instance of its own. Its shared
// instance then takes no calls, and runs only so that the server is learned.

// tenant is whose an instance is. The shared one's is zero.
type tenant struct {
	isolation                      config.Isolation
	client, token, session, folder string
}

func tenantOf(isolation config.Isolation, who Identity, folder string) tenant {
	switch isolation {
	case config.PerProject:
		return tenant{isolation: isolation, folder: folder}
	case config.PerSession:
		return tenant{isolation: isolation, client: who.Client, token: who.Token, session: who.Session}
	default:
		return tenant{isolation: isolation, client: who.Client, token: who.Token}
	}
}

// IsIsolated reports whether editors get instances of their own.
func (s *Server) IsIsolated() bool { return s.Config().Isolation != config.Shared }

// instancesLocked yields the shared instance, and then the tenants'.
func (s *Server) instancesLocked(yield func(*instance) bool) {
	if !yield(&s.shared) {
		return
	}
	for _, in := range s.private {
		if !yield(in) {
			return
		}
	}
}

func (in *instance) servesLocked(who Identity) bool {
	switch {
	case in.isShared():
		return !in.server.IsIsolated()
	case in.tenant.isolation == config.PerProject:
		return in.userLocked(who) != nil
	default:
		return in.tenant == tenantOf(in.tenant.isolation, who, "")
	}
}

// Locate finds out where a caller works, if the server needs to know. Acquire does so by itself.
func (s *Server) Locate(ctx context.Context, who Caller) (workspace *Workspace, err error) {
	isolation := s.Config().Isolation
	if isolation == config.Shared || s.Config().Disabled {
		return nil, nil
	}
	// Asking a stateless editor costs it a round trip, so it is asked once where only roots are at stake.
	if isolation != config.PerProject && (who.Editor == nil || who.Session == "" && s.knows(who.Identity)) {
		return nil, nil
	}
	found := Workspace{Unknown: errors.New("the caller has none")}
	if who.Editor != nil {
		if found, err = who.Editor.Workspace(ctx); err != nil {
			return nil, err
		}
	}
	if isolation == config.PerProject && found.Folder == "" {
		return nil, fmt.Errorf("%w, and %w", ErrWorkspace, found.Unknown)
	}
	return &found, nil
}

func (s *Server) knows(who Identity) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.private, func(in *instance) bool { return in.run != nil && in.userLocked(who) != nil })
}

// Acquire starts the caller's instance for a call, unless it is running.
func (s *Server) Acquire(ctx context.Context, who Caller) (*Lease, error) {
	if s.group != nil {
		return s.group.acquire(ctx, who, Need{})
	}
	cfg := s.Config()
	workspace, err := s.Locate(ctx, who)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	if s.Config() != cfg { // It may now ask for another isolation.
		s.mu.Unlock()
		return s.Acquire(ctx, who)
	}
	defer s.mu.Unlock()
	in := &s.shared
	if cfg.Isolation != config.Shared {
		if in, err = s.instanceForLocked(ctx, who.Identity, workspace); err != nil {
			return nil, err
		}
	}
	return in.acquireLocked(ctx, who.Client)
}

func (s *Server) instanceForLocked(ctx context.Context, who Identity, workspace *Workspace) (*instance, error) {
	// A session's requests end before it leaves, so none can make an instance that outlives it.
	if err := cmp.Or(s.shared.refusal, context.Cause(ctx)); err != nil {
		return nil, err
	}
	if s.drift.Blocks() {
		return nil, s.blockageLocked()
	}
	var folder string
	if workspace != nil {
		folder = workspace.Folder
	}
	wanted := tenantOf(s.Config().Isolation, who, folder)
	in := s.findLocked(wanted)
	if in == nil || in.life.state == api.Cold {
		freed, err := s.makeRoomLocked()
		if err != nil {
			return nil, err
		}
		in = s.findOrAddLocked(wanted)
		in.gone = allOf(append(freed, in.gone))
	}
	if in.admitLocked(who, workspace); who.Session != "" { // A stateless editor's windows cannot be told apart.
		s.leaveOtherProjectsLocked(who, folder)
	}
	return in, nil
}

func (s *Server) findLocked(wanted tenant) *instance {
	for _, in := range s.private {
		if in.tenant == wanted || in.tenant.isSameFolder(wanted) {
			return in
		}
	}
	return nil
}

func (s *Server) findOrAddLocked(wanted tenant) *instance {
	if in := s.findLocked(wanted); in != nil {
		return in
	}
	s.lastID++
	in := &instance{tenant: wanted, id: s.lastID}
	in.init(s)
	name := wanted.client
	if wanted.folder != "" {
		name = filepath.Base(wanted.folder)
	}
	in.log = s.log.speaker(in.id, fmt.Sprintf("[#%d %s] ", in.id, api.PrintableLine(name)))
	s.private = append(s.private, in)
	return in
}

// stopAllLocked returns a channel that is closed when all processes are gone.
func (s *Server) stopAllLocked(reason api.Reason) <-chan struct{} {
	for in := range s.instancesLocked {
		in.stopLocked(reason)
	}
	return s.goneLocked()
}

func (s *Server) goneLocked() <-chan struct{} {
	var all []chan struct{}
	for in := range s.instancesLocked {
		all = append(all, in.gone)
	}
	return allOf(all)
}

func (s *Server) refuseLocked(refusal error) {
	for in := range s.instancesLocked {
		in.refusal = refusal
	}
}

// allOf returns a channel that is closed once these, at least one, are.
func allOf(all []chan struct{}) chan struct{} {
	first := all[0]
	switch all = slices.DeleteFunc(all, func(each chan struct{}) bool { return wait.IsOver(each) }); len(all) {
	case 0:
		return first
	case 1:
		return all[0]
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		for _, each := range all {
			<-each
		}
	}()
	return done
}
