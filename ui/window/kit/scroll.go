package kit

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
)

// Scroll lets content be taller than its room, and keeps it to the room's width.
func Scroll(content fyne.CanvasObject) *fyne.Container {
	area := &scrollArea{content: content, scroll: container.NewVScroll(Sized(0, 0, content))}
	return container.New(area, area.scroll)
}

// scrollArea is the layout of a Scroll.
type scrollArea struct {
	content fyne.CanvasObject
	scroll  *container.Scroll
	// followed is the control within it that last got the keyboard.
	followed fyne.CanvasObject
}

func (*scrollArea) MinSize([]fyne.CanvasObject) fyne.Size { return fyne.Size{} }

func (a *scrollArea) Layout(_ []fyne.CanvasObject, size fyne.Size) {
	height := fit(size.Width, a.content)
	a.scroll.Resize(size)
	a.content.Resize(fyne.NewSize(size.Width, max(height, size.Height)))
}

// Shelf gives top the height that its text needs, and rest what is left. Past
// its share top scrolls, so no server's text can push rest out of sight.
// Refresh the shelf when that text changes.
func Shelf(top, rest fyne.CanvasObject) *fyne.Container {
	return container.New(shelfLayout{top}, Scroll(top), rest)
}

type shelfLayout struct{ top fyne.CanvasObject }

func (shelfLayout) MinSize([]fyne.CanvasObject) fyne.Size { return fyne.Size{} }

func (l shelfLayout) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	const topShare = 0.45
	var height float32
	if l.top.Visible() {
		height = min(fit(size.Width, l.top), size.Height*topShare)
	}
	scroll, rest := objects[0], objects[1]
	SetVisible(scroll, height > 0)
	scroll.Resize(fyne.NewSize(size.Width, height))
	rest.Move(fyne.NewPos(0, height))
	rest.Resize(size.SubtractWidthHeight(0, height))
}

// Centred puts a column, at most width wide, a little above the middle.
func Centred(width float32, content fyne.CanvasObject) *fyne.Container {
	return container.New(centredLayout{width}, content)
}

type centredLayout struct{ width float32 }

func (centredLayout) MinSize(objects []fyne.CanvasObject) fyne.Size {
	return fyne.NewSize(0, objects[0].MinSize().Height)
}

func (l centredLayout) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	width := min(l.width, size.Width)
	objects[0].Move(fyne.NewPos((size.Width-width)/2, max(0, size.Height-fit(width, objects[0]))*0.4))
}
