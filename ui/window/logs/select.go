package logs

import (
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/widget"

	"patchbay/ui/window/kit"
)

// spot is a place between two characters: a row, and an offset into its text.
type spot struct{ row, offset int }

func (s spot) up(rows int) spot {
	if s.row < rows {
		return spot{}
	}
	return spot{s.row - rows, s.offset}
}

func (v *view) spotAt(at fyne.Position) spot {
	y := at.Y - kit.Gap + v.scroll.Offset.Y
	index := int(y / rowHeight)
	switch {
	case y < 0 || len(v.text.rows) == 0:
		return spot{}
	case index >= len(v.text.rows):
		return v.endOf(len(v.text.rows) - 1)
	}
	column := int((at.X-padding)/v.columnWidth()+0.5) - v.gutter()
	return spot{index, offsetAt(v.text.rows[index].text(), column)}
}

func (v *view) endOf(index int) spot { return spot{index, len(v.text.rows[index].text())} }

func (v *view) selection() (from, to spot) {
	if v.cursor.row < v.anchor.row || v.cursor.row == v.anchor.row && v.cursor.offset < v.anchor.offset {
		return v.cursor, v.anchor
	}
	return v.anchor, v.cursor
}

// selectedIn returns the part of a row's text that is selected.
func (v *view) selectedIn(index int) (start, end int) {
	from, to := v.selection()
	if index < from.row || index > to.row {
		return 0, 0
	}
	end = len(v.text.rows[index].text())
	if index == from.row {
		start = from.offset
	}
	if index == to.row {
		end = to.offset
	}
	return start, end
}

// SelectedText breaks only where the log's lines do, not where they wrap.
func (v *view) SelectedText() string {
	from, to := v.selection()
	if from == to {
		return ""
	}
	var text strings.Builder
	for i := from.row; i <= to.row; i++ {
		if i > from.row && v.text.rows[i].start == 0 {
			text.WriteByte('\n')
		}
		start, end := v.selectedIn(i)
		text.WriteString(v.text.rows[i].text()[start:end])
	}
	return text.String()
}

func (v *view) MouseDown(event *desktop.MouseEvent) {
	if event.Button != desktop.MouseButtonPrimary {
		return
	}
	v.cursor = v.spotAt(event.Position)
	if event.Modifier&fyne.KeyModifierShift == 0 {
		v.anchor = v.cursor
	}
	kit.TakeFocus(v)
	v.redraw()
}

func (*view) MouseUp(*desktop.MouseEvent) {}

// dragArea lies over the text, since the scroller would take drags for itself.
type dragArea struct {
	widget.BaseWidget
	view *view
}

func (*dragArea) CreateRenderer() fyne.WidgetRenderer {
	return widget.NewSimpleRenderer(&fyne.Container{})
}

// Dragged scrolls when the pointer is past an edge, and otherwise holds the log still.
func (a *dragArea) Dragged(event *fyne.DragEvent) {
	v := a.view
	v.cursor = v.spotAt(event.Position)
	v.scrollTo(v.scroll.Offset.Y + min(0, event.Position.Y) + max(0, event.Position.Y-v.Size().Height))
	v.following = false
}

// DragEnd follows again if nothing has come meanwhile.
func (a *dragArea) DragEnd() { a.view.scrollTo(a.view.scroll.Offset.Y) }

// DoubleTapped selects a word.
func (v *view) DoubleTapped(event *fyne.PointEvent) {
	if len(v.text.rows) == 0 {
		return
	}
	at := v.spotAt(event.Position)
	text := v.text.rows[at.row].text()
	v.anchor = spot{at.row, strings.LastIndexAny(text[:at.offset], " \t") + 1}
	v.cursor = spot{at.row, at.offset + strings.IndexAny(text[at.offset:]+" ", " \t")}
	v.redraw()
}

func (*view) Cursor() desktop.Cursor { return desktop.TextCursor }

func (v *view) FocusGained() {
	v.focused = true
	v.Refresh()
}

func (v *view) FocusLost() {
	v.focused = false
	v.Refresh()
}

func (*view) TypedRune(rune) {}

func (v *view) TypedKey(key *fyne.KeyEvent) {
	step, scrolls := kit.ScrollStep(key.Name, rowHeight, v.scroll.Size().Height, v.sheetHeight())
	if scrolls {
		v.scrollTo(v.scroll.Offset.Y + step)
	} else {
		kit.PassKey(v, key)
	}
}

func (v *view) TypedShortcut(shortcut fyne.Shortcut) {
	switch shortcut.(type) {
	case *fyne.ShortcutCopy:
		if text := v.SelectedText(); text != "" {
			fyne.CurrentApp().Clipboard().SetContent(text)
		}
	case *fyne.ShortcutSelectAll:
		if len(v.text.rows) > 0 {
			v.anchor, v.cursor = spot{}, v.endOf(len(v.text.rows)-1)
			v.redraw()
		}
	default:
		kit.PassShortcut(v, shortcut)
	}
}
