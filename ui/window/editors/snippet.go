package editors

import (
	"context"
	"strings"

	"patchbay/core/api"
	"patchbay/ui/window/kit"
)

// askForClient offers an entry to paste into a client that Patchbay does not know.
func (p *pane) askForClient() {
	name := kit.NewEntry("my-agent")
	field := kit.NewField("Client's name", "It gets a token of its own, and its calls show under this name.", name)
	dialog := &kit.Dialog{Title: "Connect another client", Body: field, Focus: name}
	dialog.Confirm = kit.NewButton("Show entry", nil, func() {
		p.showSnippet(strings.TrimSpace(name.Text), dialog, func(err error) { field.SetError(kit.Sentence(err.Error())) })
	}).Primary()
	p.env.Open(dialog)
}

// refuse says why an editor's file is left alone, and offers the entry to paste instead.
func (p *pane) refuse(editor api.Editor, cause error) {
	notice := kit.Failure(cause)
	notice.Detail = "Nothing was changed. Mend the file and try again, or add the entry by hand."
	notices := kit.NewNotices(notice)
	dialog := &kit.Dialog{Title: "Cannot connect " + editor.Name, Body: notices, DismissText: "Close", Width: dialogWidth}
	dialog.Confirm = kit.NewButton("Show entry", nil, func() {
		p.showSnippet(editor.ID, dialog, func(err error) { notices.SetError(err) })
	})
	p.env.Open(dialog)
}

// showSnippet takes the place of the dialog that asked for it.
func (p *pane) showSnippet(client string, asking *kit.Dialog, failed func(error)) {
	if client == "" {
		failed(&api.Error{Message: "give the client a name"})
		asking.Refresh()
		return
	}
	kit.Run(p.env.Tasks, asking.Confirm, func(ctx context.Context) (api.Snippet, error) {
		return p.env.Gateway.Snippet(ctx, client)
	}, func(snippet api.Snippet, err error) {
		if err != nil {
			failed(err)
			asking.Refresh()
			return
		}
		asking.Close()
		body := kit.Column(kit.Gap, kit.NewParagraph("Paste this into its settings. Keep the file to yourself: the entry opens your servers."),
			kit.NewCode(p.env.Tasks, snippet.HTTP))
		if snippet.HTTP != "" && snippet.Stdio != "" {
			body.Add(kit.NewParagraph("If it can only run commands, use this instead."))
		}
		body.Add(kit.NewCode(p.env.Tasks, snippet.Stdio))
		p.env.Open(&kit.Dialog{Title: "Entry for " + snippet.Client, Body: body, DismissText: "Done", Width: dialogWidth})
	})
}
