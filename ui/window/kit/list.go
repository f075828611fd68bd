package kit

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

// List is Fyne's, in which the arrow keys move the selection itself, and whose
// selected row wears a ring while the list has the keyboard.
type List struct {
	widget.List
	// OnSpace and OnEnter, if set, get the selected row.
	OnSpace, OnEnter func(id widget.ListItemID)

	selected widget.ListItemID
	focused  bool
}

// NewList takes the arguments of widget.NewList.
func NewList(length func() int, create func() fyne.CanvasObject, update func(widget.ListItemID, fyne.CanvasObject)) *List {
	l := &List{selected: -1}
	l.Length, l.HideSeparators = length, true
	l.CreateItem = func() fyne.CanvasObject { return newListRow(l, create()) }
	l.UpdateItem = func(id widget.ListItemID, object fyne.CanvasObject) {
		row, ring := object.(*listRow), fyne.ThemeColorName("")
		if l.focused && id == l.selected {
			ring = theme.ColorNamePrimary
		}
		row.id = id
		row.ring.SetColors("", ring)
		update(id, row.content)
	}
	l.ExtendBaseWidget(l)
	return l
}

// Selected returns the selected row, or -1.
func (l *List) Selected() widget.ListItemID { return l.selected }

// Select selects a row and scrolls to it.
func (l *List) Select(id widget.ListItemID) {
	if id >= 0 && id < l.Length() {
		l.selected = id
		l.List.Select(id)
	}
}

// UnselectAll leaves no row selected.
func (l *List) UnselectAll() {
	l.selected = -1
	l.List.UnselectAll()
}

// FocusGained implements fyne.Focusable.
func (l *List) FocusGained() {
	l.focused = true
	if l.selected < 0 {
		l.Select(0)
	}
	l.Refresh()
}

// FocusLost implements fyne.Focusable.
func (l *List) FocusLost() {
	l.focused = false
	l.Refresh()
}

// TypedKey implements fyne.Focusable.
func (l *List) TypedKey(key *fyne.KeyEvent) {
	const page = 10
	steps := map[fyne.KeyName]int{
		fyne.KeyUp: -1, fyne.KeyDown: 1, fyne.KeyPageUp: -page, fyne.KeyPageDown: page, fyne.KeyHome: -l.Length(), fyne.KeyEnd: l.Length(),
	}
	onRow := l.selected >= 0 && l.selected < l.Length()
	switch step, moves := steps[key.Name]; {
	case moves:
		l.Select(min(max(0, l.selected+step), l.Length()-1))
	case onRow && key.Name == fyne.KeySpace && l.OnSpace != nil:
		l.OnSpace(l.selected)
	case onRow && IsEnter(key) && l.OnEnter != nil:
		l.OnEnter(l.selected)
	default:
		PassKey(l, key)
	}
}

// listRow takes clicks in place of Fyne's row, which would go round List.Select.
type listRow struct {
	widget.BaseWidget
	list    *List
	id      widget.ListItemID
	ring    *Panel
	content fyne.CanvasObject
}

func newListRow(list *List, content fyne.CanvasObject) *listRow {
	row := &listRow{list: list, ring: NewPanel("", 6), content: content}
	row.ExtendBaseWidget(row)
	return row
}

func (r *listRow) Tapped(*fyne.PointEvent) {
	r.list.Select(r.id)
	TakeFocus(r.list)
}

func (r *listRow) CreateRenderer() fyne.WidgetRenderer {
	return Render(r, container.NewStack(r.ring, r.content))
}

// Follow lets Down and Enter in a search field move on to the list.
func (l *List) Follow(search *Entry) {
	own := search.OnKey
	search.OnKey = func(key *fyne.KeyEvent) bool {
		if key.Name == fyne.KeyDown || IsEnter(key) {
			TakeFocus(l)
			return true
		}
		return own != nil && own(key)
	}
}
