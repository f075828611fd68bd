package server

import (
	"context"
	"errors"

	"patchbay/core/config"
	"patchbay/core/upstream"
)

// ErrWorkspace means that it is not known where a caller works. It is no fault of the server's.
var ErrWorkspace = errors.New("it runs in each project's folder")

// Caller is who is asking. A shared server looks only at Client.
type Caller struct {
	Identity
	// Editor may be nil for a caller that works nowhere.
	Editor Editor
}

// Identity tells one editor window from another, as far as the protocol does.
type Identity struct {
	// Token tells a client from an earlier one of its name.
	Client, Token string
	// Session is "" in the stateless era.
	Session string
	// Address is the query of the URL that it connects to.
	Address string
}

// Editor tells where a caller works.
type Editor interface {
	// Workspace may ask the editor and look at the disk. Its error matches ErrWorkspace.
	Workspace(ctx context.Context) (Workspace, error)
}

// Workspace is where an editor works.
type Workspace struct {
	// Folder comes from config.ProjectFolder. If it is "", Unknown says why.
	Folder  string
	Unknown error
	Roots   []config.Root
}

// Instance names one copy of a server. It can be compared.
type Instance struct{ in *instance }

// Serves reports whether what the instance says unasked may reach an editor.
func (i Instance) Serves(who Identity) bool {
	if i.in.isShared() {
		return !i.in.server.IsIsolated()
	}
	i.in.mu.Lock()
	defer i.in.mu.Unlock()
	return i.in.servesLocked(who)
}

// Running returns the connections of the ready instances that serve a caller. It does not count as a use.
func (s *Server) Running(who Caller) (conns []*upstream.Conn) {
	for _, r := range s.readyFor(who) {
		conns = append(conns, r.conn)
	}
	return conns
}

// readyFor returns runs whose conn is set, and so may be read without the lock.
func (s *Server) readyFor(who Caller) (runs []*run) {
	if s.group != nil {
		for _, member := range s.Members() {
			runs = append(runs, member.readyFor(who)...)
		}
		return runs
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for in := range s.instancesLocked {
		if in.isReadyLocked() && in.servesLocked(who.Identity) {
			runs = append(runs, in.run)
		}
	}
	return runs
}

// AcquireRunning is Acquire for the follow-up of a task, which must not start
// a server. It returns nil if the task's process is gone.
func (s *Server) AcquireRunning(who Caller, task *upstream.Task) *Lease {
	return s.acquireHolder(who, func(conn *upstream.Conn) bool { return conn.Task(who.Client, task.ID) == task })
}

func (s *Server) acquireHolder(who Caller, holds func(*upstream.Conn) bool) *Lease {
	for _, r := range s.readyFor(who) {
		if holds(r.conn) {
			r.instance.mu.Lock()
			r.leases++
			r.instance.mu.Unlock()
			return &Lease{Conn: r.conn, run: r}
		}
	}
	return nil
}
