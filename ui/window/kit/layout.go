package kit

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

// Column stacks objects, each as wide as the column and as tall as its text then
// needs. Hidden ones take no room. Refresh it after showing or hiding one.
func Column(spacing float32, objects ...fyne.CanvasObject) *fyne.Container {
	return container.New(columnLayout{spacing: spacing}, objects...)
}

// Above is a Column whose last object takes all the height that is left.
func Above(spacing float32, objects ...fyne.CanvasObject) *fyne.Container {
	return container.New(columnLayout{spacing: spacing, fill: true}, objects...)
}

type columnLayout struct {
	spacing float32
	fill    bool
}

func (l columnLayout) MinSize(objects []fyne.CanvasObject) fyne.Size {
	return layout.NewCustomPaddedVBoxLayout(l.spacing).MinSize(objects)
}

func (l columnLayout) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	var top float32
	for i, object := range objects {
		if !object.Visible() {
			continue
		}
		object.Move(fyne.NewPos(0, top))
		if l.fill && i == len(objects)-1 {
			object.Resize(fyne.NewSize(size.Width, max(0, size.Height-top)))
			return
		}
		top += fit(size.Width, object) + l.spacing
	}
}

// fit sizes an object to the width and returns its height. It takes two passes,
// because a wrapping label knows its height only once it has a width.
func fit(width float32, object fyne.CanvasObject) float32 {
	for range 2 {
		object.Resize(fyne.NewSize(width, object.MinSize().Height))
	}
	return object.Size().Height
}

// Row sets objects side by side at their own sizes, centred on one line. Those
// wrapped in Grow share the width that is left.
func Row(spacing float32, objects ...fyne.CanvasObject) *fyne.Container {
	return container.New(rowLayout{spacing: spacing}, objects...)
}

// TopRow is a Row whose objects hang from its top.
func TopRow(spacing float32, objects ...fyne.CanvasObject) *fyne.Container {
	return container.New(rowLayout{spacing: spacing, top: true}, objects...)
}

// Grow marks the part of a Row that stretches. With no object it is a spacer.
func Grow(objects ...fyne.CanvasObject) *fyne.Container {
	return container.New(growLayout{}, objects...)
}

type growLayout struct{ columnLayout }

func grows(object fyne.CanvasObject) bool {
	box, ok := object.(*fyne.Container)
	return ok && box.Layout == growLayout{}
}

type rowLayout struct {
	spacing float32
	top     bool
}

func (l rowLayout) MinSize(objects []fyne.CanvasObject) fyne.Size {
	return layout.NewCustomPaddedHBoxLayout(l.spacing).MinSize(objects)
}

func (l rowLayout) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	spare, growing := size.Width+l.spacing, float32(0)
	for _, object := range objects {
		switch {
		case !object.Visible():
		case grows(object):
			spare -= l.spacing
			growing++
		default:
			spare -= object.MinSize().Width + l.spacing
		}
	}
	var left float32
	for _, object := range objects {
		if !object.Visible() {
			continue
		}
		width := object.MinSize().Width
		if grows(object) {
			width = max(0, spare/growing)
		}
		at := fyne.NewPos(left, max(0, size.Height-fit(width, object))/2)
		if l.top {
			at.Y = 0
		}
		object.Move(at)
		left += width + l.spacing
	}
}

// Beside gives side a fixed width on the left and rest the remainder, both at
// full height, with a rule between them.
func Beside(width float32, side, rest fyne.CanvasObject) *fyne.Container {
	return container.New(besideLayout{width}, side, NewRule(), rest)
}

type besideLayout struct{ width float32 }

func (l besideLayout) MinSize([]fyne.CanvasObject) fyne.Size { return fyne.NewSize(l.width, 0) }

func (l besideLayout) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	var left float32
	for i, width := range []float32{l.width, 1, max(0, size.Width-l.width-1)} {
		objects[i].Move(fyne.NewPos(left, 0))
		objects[i].Resize(fyne.NewSize(width, size.Height))
		left += width
	}
}

// Inset leaves room around an object.
func Inset(vertical, horizontal float32, object fyne.CanvasObject) *fyne.Container {
	return Pad(vertical, horizontal, vertical, horizontal, object)
}

// Pad is Inset with a value for each side, clockwise from the top.
func Pad(top, right, bottom, left float32, object fyne.CanvasObject) *fyne.Container {
	return container.New(layout.NewCustomPaddedLayout(top, bottom, left, right), object)
}

// Sized stretches content, and claims the given size whatever that asks for.
// A height of zero is content's own.
func Sized(width, height float32, content fyne.CanvasObject) *fyne.Container {
	return container.New(sizedLayout{width, height}, content)
}

type sizedLayout struct{ width, height float32 }

func (l sizedLayout) MinSize(objects []fyne.CanvasObject) fyne.Size {
	if l.height == 0 {
		return fyne.NewSize(l.width, objects[0].MinSize().Height)
	}
	return fyne.NewSize(l.width, l.height)
}

func (sizedLayout) Layout(objects []fyne.CanvasObject, size fyne.Size) { objects[0].Resize(size) }

// SetVisible shows or hides an object.
func SetVisible(object fyne.CanvasObject, visible bool) {
	switch {
	case visible == object.Visible():
	case visible:
		object.Show()
	default:
		object.Hide()
	}
}

// SetEnabled enables or disables a control.
func SetEnabled(control fyne.Disableable, enabled bool) {
	switch {
	case enabled != control.Disabled():
	case enabled:
		control.Enable()
	default:
		control.Disable()
	}
}

// Render is the renderer of a widget that is made of other objects. Fyne drops
// the renderers of what has long been out of sight, so a new one may have to
// start at the size that its widget already has.
func Render(owner fyne.Widget, content fyne.CanvasObject) fyne.WidgetRenderer {
	if !owner.Size().IsZero() {
		content.Resize(owner.Size())
	}
	return widget.NewSimpleRenderer(content)
}

// Below puts foot at the bottom, and gives rest all the height above it.
func Below(spacing float32, rest, foot fyne.CanvasObject) *fyne.Container {
	return container.NewBorder(nil, Pad(spacing-theme.Padding(), 0, 0, 0, foot), nil, nil, rest)
}
