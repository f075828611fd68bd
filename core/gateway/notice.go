package gateway

import (
	"slices"

	"patchbay/core/server"
	"patchbay/core/upstream"
	"patchbay/core/wait"
	"patchbay/core/wire"
)

// CatalogChanged has Run compare the lists with those that it last announced.
func (g *Gateway) CatalogChanged() { wait.Wake(g.changed) }

// HasOpenStream reports whether any of a client's sessions is listening.
func (g *Gateway) HasOpenStream(client string) bool {
	return slices.ContainsFunc(g.sessions.all(), func(s *session) bool { return s.client.Name == client && s.mailbox.isAttached() })
}

func (g *Gateway) announceChanges(before, after *view) {
	sessions := g.sessions.all()
	for _, kind := range server.Kinds {
		scopes := changedScopes(before, after, kind)
		if len(scopes) == 0 {
			continue
		}
		notification := wire.NewNotification(kind.Changed(), nil)
		for _, s := range sessions {
			if scopes[s.scope] && slices.Contains(s.changes, kind.Changed()) {
				s.mailbox.keep(notification)
			}
		}
	}
}

// changedScopes returns the routes on which a list is no longer what it was.
func changedScopes(before, after *view, kind server.Kind) map[string]bool {
	scopes := map[string]bool{}
	for _, members := range [][]member{before.members, after.members} {
		for _, m := range members {
			name := m.server.Name()
			was, is := before.catalogs[name].List(kind), after.catalogs[name].List(kind)
			if was != is && len(was.Items)+len(is.Items) > 0 {
				scopes[name], scopes[""] = true, true
			}
		}
	}
	return scopes
}

// Notice gives a server's message that belongs to no call to the sessions that may see it.
func (g *Gateway) Notice(from *server.Server, notice upstream.Notice) {
	if notice.Question != nil && notice.To == (upstream.Owner{}) {
		g.askPerson(from, "", notice.Question)
		return
	}
	message := relabelled(notice.Event)
	for _, s := range g.sessions.all() {
		switch {
		case !s.isAddressed(from, notice.To):
		case notice.Question != nil:
			if s.mailbox.isAttached() && notice.Question.Take() {
				g.ask(s, from, notice.Question, message, s.mailbox.post)
			}
		case message.Method == wire.ResourceUpdated:
			s.tellUpdate(from, message)
		case message.Method == wire.TaskChanged:
			if _, watched := s.watches(from, upstream.Topic{TaskID: notice.Task.ID}); watched {
				s.mailbox.post(message)
			}
		case !s.stateless() && s.wants(message):
			s.mailbox.post(message)
		}
	}
}

func (s *session) isAddressed(from *server.Server, to upstream.Owner) bool {
	return (s.scope == "" || s.scope == from.Name()) &&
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
