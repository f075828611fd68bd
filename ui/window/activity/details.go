package activity

import (
	"context"
	"fmt"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"patchbay/core/api"
	"patchbay/ui/window/kit"
)

// details shows the chosen call, below the table.
type details struct {
	env     *kit.Env
	content *fyne.Container
	title   *kit.Label
	facts   *kit.Facts
	// payload holds the arguments and the result, or the reason why there are none.
	payload *fyne.Container

	call api.Call
	// allowed is whether payloads were being kept when the call's was last asked for.
	allowed     bool
	stopLoading func()
}

func newDetails(env *kit.Env, closed func()) *details {
	d := &details{env: env, title: kit.NewLine("").Bold(), facts: kit.NewFacts(), payload: kit.Column(kit.Gap)}
	bar := kit.Row(kit.Gap, kit.Grow(d.title), kit.NewButton("Close", theme.CancelIcon(), closed).Quiet())
	body := kit.Pad(0, 12, kit.Gap, kit.Gap, kit.TopRow(kit.Margin, kit.Grow(d.facts), kit.Grow(d.payload)))
	d.content = kit.Above(0, kit.NewRule(), kit.Pad(4, 0, 4, kit.Gap, bar), kit.Scroll(body))
	d.content.Hide()
	return d
}

func (d *details) isOpen() bool { return d.content.Visible() }

func (d *details) close() {
	stop(&d.stopLoading)
	d.content.Hide()
}

func (d *details) open(call api.Call, allowed bool) {
	d.call, d.allowed = call, allowed
	d.title.SetText(fmt.Sprintf("Call %d", call.ID))
	var facts []kit.Fact
	for _, fact := range call.Facts() {
		facts = append(facts, kit.Fact{Name: fact.Label, Value: fact.Text})
	}
	d.facts.Set(facts...)
	d.content.Show()
	d.showPayload()
	stop(&d.stopLoading)
	fetch := func(ctx context.Context) (api.CallDetail, error) { return d.env.Gateway.CallDetail(ctx, call.ID) }
	d.stopLoading = kit.Run(d.env.Tasks, nil, fetch, d.loaded)
}

// allow takes a payload out of sight once the gateway has deleted it.
func (d *details) allow(allowed bool) {
	if d.isOpen() && allowed != d.allowed {
		d.open(d.call, allowed)
	}
}

func (d *details) loaded(detail api.CallDetail, err error) {
	note := func(text string) { d.showPayload(kit.NewParagraph(text).Muted()) }
	switch {
	case err != nil:
		d.showPayload(kit.NewNotices(kit.Failure(err)))
	case detail.Payload == nil && d.allowed:
		note("The arguments and result of this call were not kept.")
	case detail.Payload == nil:
		note("Arguments and results are not kept unless you switch that on below.")
	default:
		var objects []fyne.CanvasObject
		for _, part := range detail.Payload.Parts() {
			objects = append(objects, kit.NewLine(part.Label).Muted(), kit.NewCode(d.env.Tasks, part.Text))
		}
		d.showPayload(objects...)
	}
}

func (d *details) showPayload(objects ...fyne.CanvasObject) {
	d.payload.Objects = objects
	d.content.Refresh()
}

// splitLayout gives the lower part of its room to its second object, while that is shown.
type splitLayout struct{}

func (splitLayout) MinSize([]fyne.CanvasObject) fyne.Size { return fyne.Size{} }

func (splitLayout) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	const upperShare = 0.45
	upper, lower := size, objects[1]
	if lower.Visible() {
		upper.Height = float32(int(size.Height * upperShare))
	}
	objects[0].Resize(upper)
	lower.Move(fyne.NewPos(0, upper.Height))
	lower.Resize(size.SubtractWidthHeight(0, upper.Height))
}
