package settings

import (
	"context"

	"fyne.io/fyne/v2"

	"patchbay/core/api"
	"patchbay/ui/window/kit"
)

// autostart is the row for starting at login.
type autostart struct {
	row    fyne.CanvasObject
	note   *kit.Label
	toggle *kit.Toggle
	mend   *kit.Button
}

const autostartNote = "Has your servers ready before an editor asks for them."

func newAutostart(p *pane) *autostart {
	set := func(on bool) {
		p.change(nil, func(ctx context.Context) error { return p.env.Gateway.SetAutostart(ctx, on) }, p.env.Report)
	}
	a := &autostart{note: kit.NewParagraph(autostartNote), toggle: kit.NewToggle(set), mend: kit.NewButton("Use this copy", nil, func() { set(true) })}
	a.mend.Hide()
	a.row = kit.Setting("Start at login", a.note, a.mend, a.toggle)
	return a
}

func (a *autostart) show(settings api.Settings) {
	note, tone := autostartNote, kit.ToneMuted
	switch {
	case settings.AutostartError != "":
		note, tone = kit.Sentence(settings.AutostartError), kit.ToneBad
	case settings.Autostart.Elsewhere != "":
		note, tone = "It starts another copy, or one that has moved: "+settings.Autostart.Elsewhere, kit.ToneWarning
	}
	a.note.SetText(note)
	a.note.SetTone(tone)
	a.toggle.Set(settings.Autostart.On)
	kit.SetVisible(a.mend, settings.Autostart.Elsewhere != "")
}

var themeNames = map[kit.ThemeChoice]string{kit.ThemeSystem: "Follow the system", kit.ThemeLight: "Light", kit.ThemeDark: "Dark"}

func newThemeSelect(env *kit.Env) *kit.Select {
	names := []string{themeNames[kit.ThemeSystem], themeNames[kit.ThemeLight], themeNames[kit.ThemeDark]}
	return kit.NewSelect(names, func(chosen string) {
		for choice, name := range themeNames {
			if name == chosen && choice != env.Theme() {
				env.SetTheme(choice)
			}
		}
	})
}
