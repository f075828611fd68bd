package server

import (
	"context"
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

// user is an editor that has called, or joined, a tenant's instance.
type user struct {
	Identity
	roots []config.Root
	// moved marks one that now has another project. It may still follow its tasks here.
	moved bool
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
func (in *instance) admitLocked(who Identity, workspace *Workspace) *user {
	u := in.userLocked(who)
	if u == nil {
		u = &user{Identity: who}
		in.users = append(in.users[max(0, len(in.users)+1-maxUsers):], u)
	}
	u.moved = false
	// Not every request of a stateless editor can be asked for roots.
	if workspace != nil && (who.Session != "" || workspace.Roots != nil) && !slices.Equal(u.roots, workspace.Roots) {
		u.roots = workspace.Roots
		in.renewRootsLocked()
	} else if in.roots.Load() == nil {
		in.renewRootsLocked()
	}
	return u
}

// isAttendedLocked reports whether an instance runs for an editor that is still open.
func (in *instance) isAttendedLocked() bool {
	return in.run != nil && slices.ContainsFunc(in.users, func(u *user) bool { return !u.moved && in.server.set.audience.HasOpenStream(u.Identity) })
}

// Join lets a caller see the tasks and resources of its project's instance before it has called. It starts none.
func (s *Server) Join(ctx context.Context, who Caller) {
	if s.Config().Isolation != config.PerProject || len(s.Status().Instances) == 0 {
		return
	}
	workspace, _ := s.Locate(ctx, who) // A call would say why there is none.
	if workspace == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// A session's requests end before it leaves, so none joins after that.
	if in := s.findLocked(tenantOf(config.PerProject, who.Identity, workspace.Folder)); in != nil && ctx.Err() == nil {
		in.admitLocked(who.Identity, nil)
	}
	if who.Session != "" {
		s.leaveOtherProjectsLocked(who.Identity, workspace.Folder)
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
	return func() wire.Value { return encodeRoots(*in.roots.Load()) }
}

// Moved tells an editor's instances where it now works.
func (s *Set) Moved(who Identity, workspace Workspace) {
	s.eachInstance(func(in *instance) {
		switch {
		case in.userLocked(who) == nil:
		case in.tenant.isElsewhere(workspace.Folder):
			in.partFromLocked(who)
		default:
			in.admitLocked(who, &workspace)
		}
	})
}

func (s *Server) leaveOtherProjectsLocked(who Identity, folder string) {
	for _, in := range s.private {
		if in.userLocked(who) != nil && in.tenant.isElsewhere(folder) {
			in.partFromLocked(who)
		}
	}
}

func (in *instance) partFromLocked(who Identity) { in.admitLocked(who, &Workspace{}).moved = true }

// isElsewhere holds for the tenant of another project than this.
func (t tenant) isElsewhere(folder string) bool {
	return t.folder != "" && t.folder != folder && !t.isSameFolder(tenant{folder: folder})
}

// Leave ends a session's own instances, and takes its roots from the others.
func (s *Set) Leave(who Identity) {
	s.eachInstance(func(in *instance) {
		if in.dropUsersLocked(func(u *user) bool { return u.Identity == who }) && in.tenant.session != "" {
			in.log.note("Its session has ended.")
			in.stopLocked(api.WhenIdle)
		}
	})
}

// Expel is Leave for the clients that are no longer admitted.
func (s *Set) Expel(admits func(client, token string) bool) {
	s.eachInstance(func(in *instance) {
		if t := in.tenant; t.folder != "" {
			in.dropUsersLocked(func(u *user) bool { return !admits(u.Client, u.Token) })
		} else if in.life.state != api.Cold && !admits(t.client, t.token) {
			in.log.note("Its client's access has been revoked.")
			in.stopLocked(api.WhenIdle)
		}
	})
}

func (in *instance) dropUsersLocked(match func(*user) bool) (dropped bool) {
	before := len(in.users)
	if in.users = slices.DeleteFunc(in.users, match); len(in.users) == before {
		return false
	}
	in.renewRootsLocked()
	return true
}

// eachInstance visits the tenants' instances of all servers.
func (s *Set) eachInstance(doLocked func(*instance)) {
	for _, server := range s.All() {
		if !server.IsIsolated() {
			continue
		}
		server.mu.Lock()
		for _, in := range server.private {
			doLocked(in)
		}
		server.mu.Unlock()
	}
}

func (in *instance) isLeftBy(who Identity) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	u := in.userLocked(who)
	return u != nil && u.moved
}

// OwnResources returns the resources of the caller's own instance, which nobody
// else is shown. It is nil unless exactly one is up and has listed them.
func (s *Server) OwnResources(who Caller) *List {
	if !s.IsIsolated() {
		return nil
	}
	runs := slices.DeleteFunc(s.readyFor(who), func(r *run) bool { return r.instance.isLeftBy(who.Identity) })
	if len(runs) == 1 {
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
