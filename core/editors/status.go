package editors

import (
	"context"
	"encoding/json"
	"os"
	"strings"

	"patchbay/core/api"
)

// List says how every known editor stands. It leaves the count of tools to the gateway.
func (m *Manager) List(ctx context.Context) (api.Editors, error) {
	all, err := readRecords(m.homeFile(recordsFile))
	if err != nil {
		return api.Editors{}, err
	}
	if exists(m.home.Trust()) {
		if err := m.clients.Reload(); err != nil {
			return api.Editors{}, err
		}
	}
	var list api.Editors
	seen := m.clients.LastSeen()
	for _, editor := range table {
		t, err := m.target(ctx, editor.ID)
		if err != nil {
			return list, err
		}
		status := job{m, editor, all, all.of(editor.ID)}.status(t)
		status.LastSeen = seen[editor.ID]
		list.Editors = append(list.Editors, status)
	}
	return list, nil
}

func (j job) status(t target) api.Editor {
	e, files := j.editor, j.files()
	status := api.Editor{
		ID: e.ID, Name: e.Name, Found: e.Found(j.machine), File: files[0], Transport: e.Transport(),
		State: api.EditorDisconnected, ToolCap: e.ToolCap, ConnectedAt: j.record.ConnectedAt, Taken: []string{},
	}
	for _, file := range files {
		status.Taken = append(status.Taken, namesOf(j.record.Files[file].Taken)...)
	}
	// Of several files with our entry, the first that needs mending is shown.
	for _, file := range files {
		if g := j.glance(file); j.isOurs(g.entry) {
			d := j.compare(e.in(file), g.entry, t)
			if !status.HasEntry() || status.State == api.EditorConnected && d.state != api.EditorConnected {
				status.Found, status.File, status.OwnServers, status.State, status.Detail = true, file, g.entries-1, d.state, d.detail
			}
		}
	}
	if status.HasEntry() {
		return status
	}
	g := j.glance(status.File)
	switch status.OwnServers = g.entries; {
	case g.err != nil && status.Found:
		status.State, status.Detail = api.EditorUnreadable, strings.TrimPrefix(refusal(status.File, g.err).Message, status.File+": ")+"."
	case g.entry != nil:
		status.Detail = "It has an entry named " + EntryName + " that is not Patchbay's."
	case !j.record.ConnectedAt.IsZero():
		status.Detail = "Patchbay's entry has been removed from its file."
	}
	return status
}

// glance is the little that a status needs of a file, which is parsed again only once it has changed.
type glance struct {
	info    os.FileInfo
	entry   json.RawMessage
	entries int
	err     error
}

func (j job) glance(path string) glance {
	j.mu.Lock()
	defer j.mu.Unlock()
	info, _ := os.Stat(path) // Reading reports what is wrong.
	if old := j.glances[path]; info != nil && old.info != nil && os.SameFile(info, old.info) &&
		info.Size() == old.info.Size() && info.ModTime().Equal(old.info.ModTime()) && info.Mode() == old.info.Mode() {
		return old
	}
	g := glance{info: info}
	now, err := read(path)
	if g.err = err; err == nil && now.exists {
		file, err := j.parse(now)
		if g.err = err; err == nil {
			g.entry, g.entries = file.Entry(EntryName), file.Len()
		}
	}
	j.glances[path] = g
	return g
}
