package imports

import (
	"fyne.io/fyne/v2"

	"patchbay/core/api"
	"patchbay/ui/window/kit"
)

// options are the boxes above the list. Each shows only where it applies.
type options struct {
	content                                 *fyne.Container
	connect, move, autostart, native, plain *kit.Check
	editors                                 *kit.Label
	// lacksAutostart is set once the gateway has said so.
	lacksAutostart bool
}

func newOptions(changed, replan func()) *options {
	o := &options{editors: kit.NewParagraph("").Muted().Small()}
	tell := func(bool) { changed() }
	o.move = kit.NewCheck("Take the servers out of the editors, so that none runs twice", tell)
	o.autostart = kit.NewCheck("Start Patchbay at login, so that editors find it", tell)
	o.plain = kit.NewCheck("Write the keys into the config as plain text", tell)
	o.native = kit.NewCheck("Reach remote servers directly, without mcp-remote", func(bool) { replan() })
	o.connect = kit.NewCheck("Connect the editors to Patchbay", func(on bool) {
		// Either alone leaves an editor with each server twice, or with none.
		o.move.SetChecked(on)
		kit.SetVisible(o.autostart, on && o.lacksAutostart)
		changed()
	})
	o.autostart.Hide()
	o.content = kit.Column(0, o.plain, o.connect, kit.Pad(0, 0, 0, boxWidth, o.editors), o.move, o.autostart, o.native)
	return o
}

func (o *options) askAutostart(env *kit.Env, changed func()) {
	kit.Run(env.Tasks, nil, env.Gateway.Settings, func(settings api.Settings, err error) {
		o.lacksAutostart = err == nil && !settings.Autostart.On
		if o.lacksAutostart && o.connect.Checked {
			o.autostart.Show()
			changed()
		}
	})
}

func (o *options) show(plan api.ImportPlan) {
	kit.SetVisible(o.content, len(plan.Servers) > 0)
	kit.SetVisible(o.plain, plan.SecretsError != nil)
	kit.SetVisible(o.connect, len(plan.Editors) > 0)
	kit.SetVisible(o.editors, len(plan.Editors) > 0)
	kit.SetVisible(o.move, plan.CanMove() || canMoveOnceFilled(plan))
	kit.SetVisible(o.native, plan.HasWrappers())
	o.editors.SetText(plan.EditorNames() + ". Disconnect puts each file back as it was.")
}

func canMoveOnceFilled(plan api.ImportPlan) bool {
	return len(plan.With(api.ImportAdd)) > 0 && plan.Sources[0].Editor != ""
}

func (o *options) fill(request *api.ImportRequest) {
	if o.content.Visible() {
		request.Connect, request.Move = isTicked(o.connect), isTicked(o.move)
		request.Native, request.PlainSecrets = isTicked(o.native), isTicked(o.plain)
	}
}
