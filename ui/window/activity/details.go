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
	// side holds payload, the arguments and the result. Without them it is hidden, and note says why.
	side, payload *fyne.Container
	note          *kit.Label

	call api.Call
	// allowed is whether payloads were being kept when the call's was last asked for.
	allowed     bool
	stopLoading func()
}

func newDetails(env *kit.Env, closed func()) *details {
	d := &details{env: env, title: kit.NewLine("").Bold(), facts: kit.NewFacts(), payload: kit.Column(kit.Gap)}
	d.side, d.note = kit.Grow(d.payload), kit.NewParagraph("").Muted()
	bar := kit.Row(kit.Gap, kit.Grow(d.title), kit.NewButton("Close", theme.CancelIcon(), closed).Quiet())
	body := kit.Pad(0, 12, kit.Gap, kit.Gap, kit.TopRow(kit.Margin, kit.Grow(kit.Column(12, d.facts, d.note)), d.side))
	d.content = kit.Above(0, kit.NewRule(), kit.Pad(4, 0, 4, kit.Gap, bar), kit.Scroll(body))
	d.side.Hide()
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
	d.payload.Objects = nil
	d.note.SetText("")
	d.content.Refresh()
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
	switch {
	case err != nil:
		d.note.SetText(kit.Sentence(err.Error()))
	case detail.Payload == nil && d.allowed:
		d.note.SetText("The arguments and result of this call were not kept.")
	case detail.Payload == nil:
		d.note.SetText("Arguments and results are not kept unless you switch that on below.")
	default:
		for _, part := range detail.Payload.Parts() {
			d.payload.Objects = append(d.payload.Objects, kit.NewLine(part.Label).Muted(), kit.NewCode(d.env.Tasks, part.Text))
		}
	}
	kit.SetVisible(d.side, len(d.payload.Objects) > 0)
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
