package editors

import (
	"context"
	"strings"

	"patchbay/core/api"
	"patchbay/core/editors/inplace"
)

// Snippet returns an entry to paste by hand, in the editor's own shape if the
// client is one that Patchbay knows. It makes the client if that is new.
func (m *Manager) Snippet(ctx context.Context, client string) (api.Snippet, error) {
	shapes := []Editor{{ID: client, Section: mcpServers, entry: typedHTTP}, {ID: client, Section: mcpServers}}
	if known, err := Lookup(client); err == nil {
		client, shapes = known.ID, []Editor{known.in(known.File(m.machine))}
	}
	snippet := api.Snippet{Client: client}
	t, err := m.target(ctx, client)
	if err != nil {
		return snippet, err
	} else if t.url == "" && shapes[0].Transport() == api.HTTP {
		return snippet, errNoPort
	}
	if t.token, err = m.clients.Token(client); err != nil {
		return snippet, err
	}
	for _, shape := range shapes {
		if shape.Transport() == api.HTTP {
			snippet.HTTP = m.render(shape, t)
		} else {
			snippet.Stdio = m.render(shape, t)
		}
	}
	return snippet, nil
}

// render writes our entry as a file that holds nothing else.
func (m *Manager) render(e Editor, t target) string {
	entry := m.entry(e, t)
	file, err := inplace.Parse(nil, e.Section)
	if err == nil {
		file, err = file.Set(EntryName, entry)
	}
	if err != nil {
		return string(entry)
	}
	return strings.TrimSpace(string(file.Bytes()))
}
