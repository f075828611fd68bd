package settings

import (
	"context"
	"strings"

	"fyne.io/fyne/v2"

	"patchbay/core/api"
	"patchbay/ui/window/kit"
)

// address is the row for where the gateway listens.
type address struct {
	pane    *pane
	row     fyne.CanvasObject
	entry   *kit.Entry
	apply   *kit.Button
	outcome *kit.Notices
	// current is the address in use.
	current string
}

func newAddress(p *pane) *address {
	a := &address{pane: p, entry: kit.NewEntry("Host and port"), outcome: kit.NewNotices()}
	a.apply = kit.NewButton("Apply", nil, a.submit)
	a.apply.Disable()
	a.entry.OnSubmitted = func(string) { a.submit() }
	a.entry.OnChanged = func(string) { a.edited() }
	note := kit.NewParagraph("Where editors reach Patchbay, on this computer only.")
	a.row = kit.Column(kit.Gap, kit.Setting("Address", note, kit.Sized(controlWidth, 0, a.entry), a.apply), a.outcome)
	return a
}

func (a *address) typed() string { return strings.TrimSpace(a.entry.Text) }

func (a *address) differs() bool { return a.typed() != a.current && a.typed() != "" }

// show leaves alone what the person is typing.
func (a *address) show(current string) {
	untouched := a.typed() == a.current
	a.current = current
	if untouched && a.entry.Text != current {
		a.replace(current)
	}
	kit.SetEnabled(a.apply, a.differs())
}

func (a *address) replace(text string) {
	edited := a.entry.OnChanged
	a.entry.OnChanged = nil
	a.entry.SetText(text)
	a.entry.OnChanged = edited
}

func (a *address) edited() {
	kit.SetEnabled(a.apply, a.differs())
	if a.differs() {
		a.say(kit.Notice{Tone: kit.ToneWarning, Detail: "Editors keep the old address, so after a change you must connect them again."})
	} else {
		a.say()
	}
}

func (a *address) submit() {
	if !a.differs() || a.apply.Busy() {
		return
	}
	env, wanted, old := a.pane.env, a.typed(), a.current
	var now api.Settings
	a.pane.change(a.apply, func(ctx context.Context) (err error) {
		if err = env.Gateway.SetAddress(ctx, wanted); err == nil {
			now, err = env.Gateway.Settings(ctx)
		}
		return err
	}, func(err error) {
		if err != nil {
			a.say(kit.Failure(err))
			return
		}
		a.replace(now.Address)
		a.show(now.Address)
		if now.Address == old { // It was only spelt another way.
			a.say()
			return
		}
		a.say(kit.Notice{
			Tone: kit.ToneInfo, Title: "Patchbay is now at " + now.Address, Detail: "Connect your editors again.",
			Actions: []kit.Action{{Text: "Show editors", Do: func() { env.Go(api.Place{Pane: api.PaneEditors}) }}},
		})
	})
}

func (a *address) say(notices ...kit.Notice) {
	if a.outcome.Set(notices...) {
		a.pane.content.Refresh()
	}
}
