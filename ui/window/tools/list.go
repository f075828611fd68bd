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

// list builds only the rows that are in sight. A click, Space or Enter opens one.
type list struct{ widget.List }

func newList(length func() int, at func(row int) item, open func(row int)) *list {
	l := &list{}
	l.Length = length
	l.CreateItem = func() fyne.CanvasObject { return newRow() }
	l.UpdateItem = func(i int, object fyne.CanvasObject) { object.(*row).set(at(i)) }
	l.OnSelected = func(i int) {
		l.Unselect(i)
		open(i)
	}
	l.ExtendBaseWidget(l)
	return l
}

func (l *list) TypedKey(key *fyne.KeyEvent) {
	if kit.IsEnter(key) {
		key = &fyne.KeyEvent{Name: fyne.KeySpace}
	}
	l.List.TypedKey(key)
	kit.PassKey(l, key)
}

type row struct {
	widget.BaseWidget
	item               item
	name, detail, note *kit.Label
	warning            *kit.Badge
	toggle             *kit.Toggle
	content            *fyne.Container
}

func newRow() *row {
	r := &row{
		name: kit.NewLine("").Bold(), detail: kit.NewLine("").Muted().Small(), note: kit.NewText("").Muted().Small(),
		warning: kit.NewBadge("Schema", kit.ToneWarning),
	}
	r.toggle = kit.NewToggle(func(on bool) { r.item.request(on) })
	r.content = kit.Row(kit.Gap, kit.Grow(kit.Column(2, r.name, r.detail)), r.warning, r.note, r.toggle)
	r.ExtendBaseWidget(r)
	return r
}

func (r *row) set(it item) {
	r.item = it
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

func (r *row) CreateRenderer() fyne.WidgetRenderer {
	return widget.NewSimpleRenderer(kit.Pad(6, 12, 6, kit.Gap, r.content))
}
