package tools

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"patchbay/ui/window/kit"
)

// item is one row of a list.
type item struct {
	name, detail, note string
	// keywords are searched too.
	keywords    string
	off, warned bool
	// request is set for an item that has a switch.
	request func(on bool)
}

// newList builds only the rows that are in sight. A click or Enter opens one, and Space moves its switch.
func newList(length func() int, at func(row int) item, open func(row int)) *kit.List {
	var list *kit.List
	list = kit.NewList(length, func() fyne.CanvasObject { return newRow() }, func(i int, object fyne.CanvasObject) {
		object.(*row).set(at(i), func() {
			list.Select(i)
			open(i)
		})
	})
	list.OnEnter = open
	list.OnSpace = func(i int) {
		if it := at(i); it.request != nil {
			it.request(it.off)
		}
	}
	return list
}

type row struct {
	widget.BaseWidget
	item               item
	open               func()
	name, detail, note *kit.Label
	warning            *kit.Badge
	toggle             *kit.Switch
	content            *fyne.Container
}

func newRow() *row {
	r := &row{
		name: kit.NewLine("").Bold(), detail: kit.NewLine("").Muted().Small(), note: kit.NewText("").Muted().Small(),
		warning: kit.NewBadge("Schema", kit.ToneWarning),
	}
	r.toggle = kit.NewSwitch(func(on bool) { r.item.request(on) })
	r.content = kit.Row(kit.Gap, kit.Grow(kit.Column(2, r.name, r.detail)), r.warning, r.note, r.toggle)
	r.ExtendBaseWidget(r)
	return r
}

func (r *row) set(it item, open func()) {
	r.item, r.open = it, open
	r.name.SetText(it.name)
	r.detail.SetText(it.detail)
	r.note.SetText(it.note)
	tone := kit.ToneNormal
	if it.off {
		tone = kit.ToneMuted
	}
	r.name.SetTone(tone)
	r.toggle.Set(!it.off)
	kit.SetVisible(r.toggle, it.request != nil)
	kit.SetVisible(r.warning, it.warned)
	r.content.Layout.Layout(r.content.Objects, r.content.Size())
}

func (r *row) Tapped(*fyne.PointEvent) { r.open() }

func (r *row) CreateRenderer() fyne.WidgetRenderer {
	return kit.Render(r, kit.Pad(6, 12, 6, kit.Gap, r.content))
}
