package server

import (
	"encoding/json"
	"os"
	"slices"
	"strings"

	"patchbay/core/api"
	"patchbay/core/config"
	"patchbay/core/upstream"
	"patchbay/core/wire"
)

// maxUsers bounds what an instance remembers of stateless editors, which never say that they leave.
const maxUsers = 1024

// user is an editor that has called a tenant's instance.
type user struct {
	Identity
	roots []config.Root
}

// isSameFolder is for file systems that ignore letter case.
func (t tenant) isSameFolder(other tenant) bool {
	if t.folder == "" || !strings.EqualFold(t.folder, other.folder) {
		return false
	}
	ours, _ := os.Stat(t.folder) // What cannot be read is the same as nothing.
	theirs, _ := os.Stat(other.folder)
	return os.SameFile(ours, theirs)
}

func (in *instance) userLocked(who Identity) *user {
	if i := slices.IndexFunc(in.users, func(u *user) bool { return u.Identity == who }); i >= 0 {
		return in.users[i]
	}
	return nil
}

// admitLocked takes a nil workspace for one that is as it was.
func (in *instance) admitLocked(who Identity, workspace *Workspace) {
	u := in.userLocked(who)
	if u == nil {
		u = &user{Identity: who}
		in.users = append(in.users[max(0, len(in.users)+1-maxUsers):], u)
	}
	// Not every request of a stateless editor can be asked for roots.
	if workspace != nil && (who.Session != "" || workspace.Roots != nil) && !slices.Equal(u.roots, workspace.Roots) {
		u.roots = workspace.Roots
		in.renewRootsLocked()
	} else if in.roots.Load() == nil {
		in.renewRootsLocked()
	}
}

// renewRootsLocked gathers the roots of all who use the instance, and tells it of a change.
func (in *instance) renewRootsLocked() {
	var roots []config.Root
	if in.tenant.folder != "" {
		roots = append(roots, config.FolderRoot(in.tenant.folder))
	}
	for _, u := range in.users {
		for _, root := range u.roots {
			if !slices.ContainsFunc(roots, func(held config.Root) bool { return held.URI == root.URI }) {
				roots = append(roots, root)
			}
		}
	}
	old := in.roots.Swap(&roots)
	if old != nil && !slices.Equal(*old, roots) && in.isReadyLocked() && !in.run.conn.Hello().Revision.Stateless() {
		in.run.conn.Notify(wire.NewNotification(wire.RootsChanged, nil))
	}
}

// editorsRoots returns nil for the shared instance, which must never get an editor's.
func (in *instance) editorsRoots() func() wire.Value {
	if in.isShared() {
		return nil
	}
	return func() wire.Value {
		roots, _ := json.Marshal(append([]config.Root{}, *in.roots.Load()...)) // Texts always encode.
		return roots
	}
}

// Moved tells an editor's instances where it now works. Those of a project that it has left lose its roots.
func (s *Set) Moved(who Identity, workspace Workspace) {
	s.eachUsedBy(who, func(in *instance) {
		here := tenant{isolation: config.PerProject, folder: workspace.Folder}
		if in.tenant.folder == "" || in.tenant == here || in.tenant.isSameFolder(here) {
			in.admitLocked(who, &workspace)
		} else {
			in.admitLocked(who, &Workspace{})
		}
	})
}

// Leave ends a session's own instances, and takes its roots from the others.
func (s *Set) Leave(who Identity) {
	s.eachUsedBy(who, func(in *instance) {
		in.users = slices.DeleteFunc(in.users, func(u *user) bool { return u.Identity == who })
		if in.tenant.session != "" {
			in.log.note("Its session has ended.")
			in.stopLocked(api.WhenIdle)
		}
		in.renewRootsLocked()
	})
}

func (s *Set) eachUsedBy(who Identity, doLocked func(*instance)) {
	for _, server := range s.All() {
		server.mu.Lock()
		for _, in := range server.private {
			if in.userLocked(who) != nil {
				doLocked(in)
			}
		}
		server.mu.Unlock()
	}
}

// OwnResources returns the resources of the caller's own instance, which nobody
// else is shown. It is nil unless exactly one is up and has listed them.
func (s *Server) OwnResources(who Caller) *List {
	if !s.IsIsolated() {
		return nil
	}
	if runs := s.readyFor(who); len(runs) == 1 {
		return runs[0].resources.Load()
	}
	return nil
}

// adoptOwnResources tells only the instance's own editors of a change.
func (r *run) adoptOwnResources(list *List, announced bool) {
	old := r.resources.Swap(list)
	if old == nil {
		old = r.instance.server.catalog.Load().List(Resources)
	}
	if announced || !list.sameAs(old) && len(list.Items)+len(old.Items) > 0 {
		r.tell(upstream.Notice{Event: upstream.Event{Message: wire.NewNotification(wire.ResourcesChanged, nil)}})
	}
}
