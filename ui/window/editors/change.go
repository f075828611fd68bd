package editors

import (
	"context"

	"patchbay/core/api"
	"patchbay/ui/window/kit"
)

const dialogWidth = 620

// preview is a change, and whether to offer start at login with it.
type preview struct {
	api.EditorChange
	offerAutostart bool
}

func (p *pane) connect(editor api.Editor, pressed *kit.Button) {
	gateway := p.env.Gateway
	kit.Run(p.env.Tasks, pressed, func(ctx context.Context) (preview, error) {
		change, err := gateway.ConnectEditor(ctx, editor.ID, api.Connecting{Preview: true, File: editor.File})
		if err != nil || change.Transport != api.HTTP {
			return preview{EditorChange: change}, err
		}
		settings, unknown := gateway.Settings(ctx)
		return preview{change, unknown == nil && !settings.Autostart.On}, nil
	}, func(shown preview, err error) {
		if err != nil {
			p.refuse(editor, err)
			return
		}
		verb := "Connect"
		if shown.Replaces {
			verb = "Replace"
		}
		p.ask("Connect "+editor.Name, kit.NewButton(verb, nil, nil).Primary(), shown, func(ctx context.Context, autostart bool) error {
			_, err := gateway.ConnectEditor(ctx, editor.ID, api.Connecting{Replace: shown.Replaces, File: editor.File})
			if err == nil && autostart {
				err = gateway.SetAutostart(ctx, true)
			}
			return err
		})
	})
}

func (p *pane) disconnect(editor api.Editor, pressed *kit.Button) {
	gateway := p.env.Gateway
	kit.Run(p.env.Tasks, pressed, func(ctx context.Context) (api.EditorChange, error) {
		return gateway.DisconnectEditor(ctx, editor.ID, api.Disconnecting{Preview: true})
	}, func(change api.EditorChange, err error) {
		if p.env.Report(err); err != nil {
			return
		}
		p.ask("Disconnect "+editor.Name, kit.NewButton("Disconnect", nil, nil).Danger(), preview{EditorChange: change}, func(ctx context.Context, _ bool) error {
			_, err := gateway.DisconnectEditor(ctx, editor.ID, api.Disconnecting{})
			return err
		})
	})
}

// ask shows a preview, and stays open with the cause if the change then fails.
func (p *pane) ask(title string, confirm *kit.Button, shown preview, change func(ctx context.Context, autostart bool) error) {
	if len(shown.Steps) == 0 {
		p.reload()
		return
	}
	failure := kit.NewNotices()
	body := kit.Column(kit.Gap, failure)
	for _, step := range shown.Steps {
		body.Add(kit.NewParagraph(step))
	}
	body.Add(kit.NewCode(p.env.Tasks, shown.Entry))
	for _, warning := range shown.Warnings {
		body.Add(kit.NewNotices(kit.Notice{Tone: kit.ToneWarning, Detail: warning}))
	}
	autostart := kit.NewCheck("Start Patchbay at login", nil)
	if shown.offerAutostart {
		autostart.SetChecked(true)
		body.Add(kit.Column(0, autostart, kit.NewParagraph("Otherwise "+shown.Name+" finds no servers after a reboot, until you open Patchbay.").Muted().Small()))
	}
	dialog := &kit.Dialog{Title: title, Body: body, Confirm: confirm, Width: dialogWidth}
	confirm.OnTapped = func() {
		wanted := autostart.Checked
		kit.Do(p.env.Tasks, confirm, func(ctx context.Context) error { return change(ctx, wanted) }, func(err error) {
			p.reload()
			if failure.SetError(err); err != nil {
				dialog.Refresh()
				return
			}
			dialog.Close()
		})
	}
	p.env.Open(dialog)
}
