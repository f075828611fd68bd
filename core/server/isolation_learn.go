package server

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"patchbay/core/config"
	"patchbay/core/wire"
)

// enterProject gives the run its folder. With no tenant, that is an empty one for the time being.
func (r *run) enterProject() (leave func(), err error) {
	folder, leave := r.instance.tenant.folder, func() {}
	if r.config.Isolation != config.PerProject {
		return leave, nil
	}
	if folder == "" {
		if folder, err = os.MkdirTemp("", "patchbay-project-"); err != nil {
			return leave, fmt.Errorf("no empty folder could be made for it: %w", err)
		}
		leave = func() { _ = os.RemoveAll(folder) } // The system clears that place in time.
	}
	r.config = r.config.InProject(folder)
	return leave, nil
}

// needsProject reports whether a start may have failed only for lack of a real project.
// A run that must stay up, as in a test of the connection, just fails.
func (r *run) needsProject(failure *Failure) bool {
	return r.instance.isShared() && r.config.Isolation == config.PerProject && r.config.Problem == nil && !r.config.Always &&
		failure.reason == "" && !failure.needsLogin && (!failure.permanent || r.config.UsesProject())
}

// LearnFrom starts the caller's instance if the server could not be learned without a project.
func (s *Server) LearnFrom(ctx context.Context, who Caller) {
	s.mu.Lock()
	wanted := s.projectless != "" && s.catalog.Load() == nil
	s.mu.Unlock()
	if !wanted {
		return
	}
	if lease, err := s.Acquire(ctx, who); err == nil { // The status tells of a failure.
		lease.Release(errNoCall)
	}
}

// isSupersededLocked holds for a run that only learns, once a tenant's instance has started.
func (r *run) isSupersededLocked() bool {
	return r.onlyLearns() && slices.ContainsFunc(r.instance.server.private, func(in *instance) bool { return in.run != nil })
}

// withoutEmptyFolder drops the resources that lie in the folder where the server was learned, which is soon gone.
func (r *run) withoutEmptyFolder(list *List) *List {
	folder := r.config.Project()
	isInside := func(item Item) bool { return strings.Contains(item.Key, filepath.Base(folder)) }
	if folder == "" || !slices.ContainsFunc(list.Items, isInside) {
		return list
	}
	var kept []wire.Value
	for _, item := range list.Items {
		if !isInside(item) {
			kept = append(kept, item.Raw)
		}
	}
	return newList(Resources, list.Result.With(Resources.Field(), wire.Array(kept...)))
}
