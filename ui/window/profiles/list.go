package profiles

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"patchbay/ui/window/kit"
)

// item is one row of a list.
type item struct {
	name, detail, note string
	on                 bool
	// request is set for an item that has a switch.
	request func(on bool)
}

// switchList builds only the rows that are in sight. Space moves the selected one's switch.
type switchList struct {
	*kit.List
	items []item
}

func newSwitchList() *switchList {
	l := &switchList{}
	l.List = kit.NewList(func() int { return len(l.items) }, func() fyne.CanvasObject { return newRow() }, func(i int, object fyne.CanvasObject) {
		if i < len(l.items) {
			object.(*row).set(l.items[i])
		}
	})
	l.OnSpace = func(i int) {
		if i < len(l.items) && l.items[i].request != nil {
			l.items[i].request(!l.items[i].on)
		}
	}
	return l
}

func (l *switchList) set(items []item) {
	l.items = items
	l.Refresh()
}

type row struct {
	widget.BaseWidget
	item               item
	name, detail, note *kit.Label
	toggle             *kit.Switch
	content            *fyne.Container
}

func newRow() *row {
	r := &row{name: kit.NewLine(""), detail: kit.NewLine("").Muted().Small(), note: kit.NewText("").Muted().Small()}
	r.toggle = kit.NewSwitch(func(on bool) { r.item.request(on) })
	r.content = kit.Row(kit.Gap, kit.Grow(kit.Column(1, r.name, r.detail)), r.note, r.toggle)
	r.ExtendBaseWidget(r)
	return r
}

func (r *row) set(it item) {
	r.item = it
	r.name.SetText(it.name)
	r.detail.SetText(it.detail)
	r.note.SetText(it.note)
	tone := kit.ToneMuted
	if it.on {
		tone = kit.ToneNormal
	}
	r.name.SetTone(tone)
	r.toggle.Set(it.on)
	kit.SetVisible(r.toggle, it.request != nil)
	r.content.Layout.Layout(r.content.Objects, r.content.Size())
}

func (r *row) CreateRenderer() fyne.WidgetRenderer { return kit.Render(r, kit.Inset(6, 12, r.content)) }
