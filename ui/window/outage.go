package window

import (
	"errors"

	"fyne.io/fyne/v2/theme"

	"patchbay/core/api/client"
	"patchbay/ui/window/kit"
)

// outagePage stands in for every pane while there is no gateway. It is blank
// until the first attempt to connect has failed.
type outagePage struct {
	content *kit.Empty
	start   *kit.Button
}

func newOutagePage(env *kit.Env) *outagePage {
	p := &outagePage{}
	p.start = kit.NewButton("Start Patchbay", theme.MediaPlayIcon(), func() {
		kit.Do(env.Tasks, p.start, env.Gateway.StartGateway, env.Report)
	}).Primary()
	p.content = kit.NewEmpty(theme.WarningIcon(), "", "", p.start)
	p.content.Hide()
	return p
}

func (p *outagePage) show(cause error) {
	title, advice := "Patchbay is not running", "Your editors cannot reach their servers until it is."
	if !errors.Is(cause, client.ErrNotRunning) && !errors.Is(cause, client.ErrStreamEnded) {
		title, advice = "Patchbay does not answer", kit.Sentence(cause.Error())+"."
	}
	p.content.Show()
	p.content.Set(title, advice+"\nThis window reconnects by itself.")
}
