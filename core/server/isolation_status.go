package server

import (
	"fmt"
	"slices"

	"patchbay/core/api"
)

// precedence orders the states by which of them stands for a server whose instances differ.
var precedence = []api.State{api.Ready, api.Initializing, api.Degraded, api.Dead, api.Cold}

// sumUpLocked describes an isolated server by its best instance, and warns of those that are down.
func (s *Server) sumUpLocked() api.Server {
	lead := &s.shared
	var instances []api.Instance
	for _, in := range s.private {
		if in.life.state == api.Cold {
			continue
		}
		if instances = append(instances, in.summaryLocked()); slices.Index(precedence, in.life.state) < slices.Index(precedence, lead.life.state) {
			lead = in
		}
	}
	status := lead.describeLocked()
	if status.Instances = instances; len(instances) > 1 {
		status.PID = 0
	}
	for _, each := range instances {
		if each.ID != lead.id && (each.State == api.Dead || each.State == api.Degraded) && each.Error != status.Error {
			status.Warnings = append(status.Warnings, fmt.Sprintf("Instance %s is down: %s.", each.Who(), each.Error))
		}
	}
	if s.projectless != "" && s.catalog.Load() == nil && status.Enabled {
		status.Warnings = append(status.Warnings, fmt.Sprintf(
			"Its tools are listed once an editor with a project connects, since it did not start in an empty folder: %s.", s.projectless))
	}
	return status
}

func (in *instance) summaryLocked() api.Instance {
	l := &in.life
	summary := api.Instance{
		ID: in.id, Client: in.tenant.client, Project: in.server.Clean(in.tenant.folder), State: l.state, Reason: l.reason, Since: l.since,
	}
	if in.run != nil {
		summary.PID = in.run.pid
	}
	if l.isDown() {
		summary.Error = l.failure.Message
	}
	return summary
}
