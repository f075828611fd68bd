package gateway

import (
	"bytes"
	"slices"

	"patchbay/core/api"
	"patchbay/core/server"
	"patchbay/core/upstream"
	"patchbay/core/wait"
	"patchbay/core/wire"
)

// CatalogChanged has Run compare the lists with those that it last announced.
func (g *Gateway) CatalogChanged() { wait.Wake(g.changed) }

// HasOpenStream reports whether a session, or with none named any of a client's, is listening.
func (g *Gateway) HasOpenStream(who server.Identity) bool {
	return slices.ContainsFunc(g.sessions.all(), func(s *session) bool {
		return s.client.Name == who.Client && (who.Session == "" || who.Session == s.id) && s.mailbox.isAttached()
	})
}

// outlook is what every client is shown at one moment.
type outlook struct {
	bindings *bindings
	views    map[*profile]*view
}

func (g *Gateway) outlook() outlook {
	o := outlook{g.bindings.Load(), map[*profile]*view{nil: g.view(nil)}}
	for _, p := range o.bindings.byClient {
		o.views[p] = g.view(p)
	}
	return o
}

func (o outlook) of(client string) *view { return o.views[o.bindings.of(client)] }

func (g *Gateway) announceChanges(before, after outlook) {
	type step struct{ from, to *view }
	audiences := map[step][]*session{}
	for _, s := range g.sessions.all() {
		taken := step{before.of(s.client.Name), after.of(s.client.Name)}
		audiences[taken] = append(audiences[taken], s)
	}
	for taken, sessions := range audiences {
		for _, kind := range server.Kinds {
			scopes, notification := changedScopes(taken.from, taken.to, kind), wire.NewNotification(kind.Changed(), nil)
			for _, s := range sessions {
				if scopes[s.scope] && slices.Contains(s.changes, kind.Changed()) {
					s.mailbox.keep(notification)
				}
			}
		}
	}
}

// changedScopes returns the routes on which a list is no longer what it was.
func changedScopes(before, after *view, kind server.Kind) map[string]bool {
	scopes := map[string]bool{}
	// A profile's lists are made anew for each view, so only their bytes tell.
	bound := before.profile != nil || after.profile != nil
	for _, m := range slices.Concat(before.members, after.members) {
		name := m.server.Name()
		was, is := before.catalogs[name].List(kind), after.catalogs[name].List(kind)
		if was != is && len(was.Items)+len(is.Items) > 0 && (!bound || !bytes.Equal(was.Result, is.Result)) {
			scopes[name], scopes[""] = true, true
		}
	}
	switch was, is := before.profile, after.profile; {
	case was.isClosed() != is.isClosed():
		scopes[""] = true
	case kind == server.Tools && (was.searches() || is.searches()):
		scopes[""] = was.searches() != is.searches()
	}
	return scopes
}

// Notice gives a server's message that belongs to no call to the sessions that may see it.
func (g *Gateway) Notice(from *server.Server, instance server.Instance, notice upstream.Notice) {
	if notice.Question != nil && notice.To == (upstream.Owner{}) {
		g.askPerson(from, "", notice.Question)
		return
	}
	message := relabelled(notice.Event)
	for _, s := range g.sessions.all() {
		switch {
		case !s.isAddressed(from, notice.To), !g.profileOf(s.client.Name).has(from), !instance.Serves(s.identity()):
		case notice.Question != nil:
			if s.mailbox.isAttached() && notice.Question.Take() {
				g.ask(s, from, notice.Question, message, s.mailbox.post)
			}
		case message.Method == wire.ResourcesChanged:
			if slices.Contains(s.changes, message.Method) {
				s.mailbox.keep(message)
			}
		case message.Method == wire.ResourceUpdated:
			s.tellUpdate(from.Front(), instance, message)
		case message.Method == wire.TaskChanged:
			if _, watched := s.watches(instance, upstream.Topic{TaskID: notice.Task.ID}); watched {
				s.mailbox.post(message)
			}
		case !s.stateless() && s.wants(message):
			s.mailbox.post(message)
		}
	}
}

func (s *session) isAddressed(from *server.Server, to upstream.Owner) bool {
	return (s.scope == "" || s.scope == from.Front().Name() || s.scope == from.Name() && s.client.Name == api.PersonClient) &&
		(to.Client == "" || to.Client == s.owner.Client) &&
		(to.Session == 0 || to.Session == s.owner.Session)
}

// relabelled returns a request or a notification with its task under the name that the client knows.
func relabelled(event upstream.Event) wire.Message {
	if event.Task == nil {
		return event.Message
	}
	return event.Message.With("params", event.Task.Relabel(event.Message.Params))
}
