package entry

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"

	"patchbay/ui/window/kit"
)

// framed lays out a body between a heading and a footer. Unlike Fyne's border, it lets the footer's text wrap first.
type framed struct{}

func (framed) MinSize(objects []fyne.CanvasObject) fyne.Size {
	return fyne.NewSize(objects[2].MinSize().Width, objects[1].MinSize().Height+objects[2].MinSize().Height)
}

func (framed) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	body, heading, footer := objects[0], objects[1], objects[2]
	for _, part := range []fyne.CanvasObject{heading, footer, footer} {
		part.Resize(fyne.NewSize(size.Width, part.MinSize().Height))
	}
	top, bottom := heading.Size().Height, size.Height-footer.Size().Height
	body.Move(fyne.NewPos(0, top))
	body.Resize(fyne.NewSize(size.Width, max(0, bottom-top)))
	footer.Move(fyne.NewPos(0, bottom))
}

// opaque covers the text of fields that are scrolled away, which Fyne's software painter does not clip.
func opaque(content fyne.CanvasObject) fyne.CanvasObject {
	return container.NewStack(kit.NewPanel(theme.ColorNameBackground, 0), content)
}
